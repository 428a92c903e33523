// SPDX-License-Identifier: MIT
// The report's words and tables, and what ties its charts together.
/* global katra */

const { element, formatCount, formatDuration } = katra;
const data = katra.data();
const report = data.report;
const byId = id => document.getElementById(id);
const ms = ns => `${(ns / 1e6).toFixed(1)} ms`;
const seconds = ns => `${((ns - report.start_ns) / 1e9).toFixed(2)} s`;
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(0)}%`;
const counted = (count, one, many = one + "s") => `${formatCount(count)} ${count === 1 ? one : many}`;
const causeNamed = name => data.causes.find(cause => cause.name === name);
const badge = (cause, text = cause.label) => element("span.cause", katra.swatch(cause.name), text);
const culpritOf = each => [...new Set([each.function, each.culprit])].filter(Boolean).join(", ");
const adviceOf = each => [element("small", element("b", "Player: "), each.advice_player),
	element("small", element("b", "Developer: "), each.advice_developer)];
const lostBy = detail => detail.duration - detail.normal;

const details = new Map(data.details.map(detail => [`${detail.swapchain} ${detail.frame}`, detail]));
const worst = data.details.filter(detail => detail.late).sort((a, b) => lostBy(b) - lostBy(a));
const spellOf = spell => ({ spell, lost: spell.lost_ns, play: spell.phase === "play" });
const entries = [...report.spells.map(spellOf),
	...worst.filter(detail => !detail.inSpell).map(detail => ({ detail, lost: lostBy(detail), play: Boolean(detail.play) }))]
	.sort((a, b) => b.lost - a.lost);
const colours = data.causes.map(cause => cause.name);
const graph = new katra.Graph(byId("graph"), { colours, describe, select });
const histogram = new katra.Histogram(byId("histogram"), colours);
const threads = new katra.Threads(byId("threads"), data);
const flames = new katra.Flames(byId("flames"));
const gpuTracks = new katra.GpuTracks(byId("gpu"));
let swapchain = -1;

function detailOf(index) {
	return details.get(`${swapchain} ${graph.frames.numbers[index]}`);
}

function describe(index) {
	const { numbers, durations, causes, normals } = graph.frames;
	const rows = [["took", ms(durations[index] * 1e3)]];

	if (causes[index] >= 0)
		rows.push(["normal", ms(normals.get(index) * 1e3)], ["cause", badge(data.causes[causes[index]])]);
	if (detailOf(index))
		rows.push(["culprit", culpritOf(detailOf(index))]);
	return [`Frame ${numbers[index]}`, rows];
}

function chainOf({ chain }) {
	const name = ([tid, text]) => element("b", `${text} (${tid})`);

	return [name(chain[0]), ...chain.flatMap((link, at) =>
		[at ? ", which " : " ", link[2], ...(chain[at + 1] ? [" for ", name(chain[at + 1])] : [])]), "."];
}

function caveatsOf(detail, number) {
	const command = `katra report --frame ${number} --html OUT FILE`;

	if (!detail?.segments)
		return `This page does not hold this frame's threads. For a page that does: ${command}`;
	return [
		detail.summed && `The critical path was kept only as sums by cause, so it is not drawn. Try: ${command}`,
		detail.activities.length >= data.maxActivities &&
			`Off the path, only the ${formatCount(data.maxActivities)} longest stretches are drawn.`,
		threads.omitted && `${counted(threads.omitted, "quieter thread is", "quieter threads are")} left out.`,
	].filter(Boolean).join(" ");
}

function showExplanation(detail) {
	const doubts = data.doubts.filter((_, bit) => detail.doubts >> bit & 1);
	const costs = data.causes.map((cause, at) => ({ cause, ns: detail.causes[at], normal: detail.normalCauses[at] }));

	byId("chain").append(...chainOf(detail));
	if (doubts.length)
		byId("chain").append(element("span.warning", ` This is ${detail.certainty}: ${doubts.join("; ")}.`));
	byId("costs").append("Critical path:", ...costs.filter(cost => cost.ns >= detail.duration / 200)
		.sort((a, b) => b.ns - a.ns)
		.map(({ cause, ns, normal }) => badge(cause, `${cause.label} ${ms(ns)} (normal ${ms(normal)})`)));
}

function showPath(detail) {
	const long = threads.path.filter(segment => segment.duration >= detail.duration / 200);

	byId("path").replaceChildren(katra.table([">at", ">for", "cause", "state", "thread"], long.map(segment =>
		[detail.summed ? "" : ms(segment.start), formatDuration(segment.duration), badge(segment.cause),
			data.states[segment.state], segment.row.name])));
	if (long.length < threads.path.length)
		byId("path").append(element("p.muted", `and ${counted(threads.path.length - long.length, "shorter segment")}`));
}

function select(index) {
	const { numbers, starts, durations, causes, normals } = graph.frames;
	const detail = detailOf(index);
	const normal = detail?.normal ?? normals.get(index) * 1e3;

	graph.select(index);
	byId("frame").hidden = false;
	byId("heading").replaceChildren(
		`Frame ${numbers[index]}, at ${(starts[index] / 1e6).toFixed(2)} s, ${detail?.freeze ? "never ended: a freeze of" : "took"} `,
		ms(detail?.duration ?? durations[index] * 1e3), normal ? ` (normal ${ms(normal)}): ` : ": ",
		causes[index] < 0 ? "not late" : badge(data.causes[causes[index]]),
		detail?.late ? ` +${ms(detail.growth)}` : "");
	byId("chain").replaceChildren();
	byId("costs").replaceChildren();
	byId("lanes").hidden = byId("steps").hidden = !detail?.segments;
	if (detail)
		showExplanation(detail);
	if (detail?.segments) {
		threads.show(detail);
		showPath(detail);
	}
	gpuTracks.show(detail);
	byId("code").hidden = !detail?.flames?.length;
	if (detail?.flames?.length)
		flames.show(detail.flames, colours[detail.cause], detail.function);
	byId("caveats").textContent = caveatsOf(detail, numbers[index]);
	for (const row of document.querySelectorAll("tr[data-frame]"))
		row.classList.toggle("selected", row.dataset.frame === `${swapchain} ${numbers[index]}`);
}

// Takes anything that has a swapchain and a frame.
function selectDetail(detail) {
	showSwapchain(detail.swapchain);
	select(Math.max(0, graph.frames.numbers.indexOf(detail.frame)));
}

function reveal(detail) {
	if (!detail)
		return;
	selectDetail(detail);
	byId("frame").scrollIntoView({ block: "nearest" });
}

function step(direction) {
	const { hitches } = graph.frames;
	const index = direction > 0 ? hitches.find(at => at > graph.selected) ?? hitches[0] :
		hitches.findLast(at => at < graph.selected) ?? hitches.at(-1);

	if (index !== undefined)
		select(index);
}

function showStatistics(stats) {
	const fps = ns => `${(ns ? 1e9 / ns : 0).toFixed(1)} fps`;

	byId("statistics").replaceChildren(...[
		[fps(stats.average_ns), "average"], [fps(stats.low1_ns), "1% low"],
		[fps(stats.low01_ns), "0.1% low"], [ms(stats.median_ns), "median"], [ms(stats.p99_ns), "p99"],
		[ms(stats.p999_ns), "p99.9"], [ms(stats.max_ns), "worst"],
	].map(tile => katra.tile(...tile)));
	byId("bound").textContent = "A low is the frame rate over the slowest 1% or 0.1% of the frames.";
	if (stats.timed_by === "display") {
		byId("bound").append(` These are the display's times: ${counted(stats.shown, "frame")} shown, ${formatCount(stats.dropped)} dropped. ` +
			`The graph has the presents', by which the game ran at ${fps(stats.presents.average_ns)}.`);
	}
	byId("normal").replaceChildren(element("p", stats.limit), stats.parts.length ?
		katra.table([">time", "cause", "thread", "in"], stats.parts.map(part =>
			[ms(part.duration_ns), badge(causeNamed(part.cause)), part.thread, part.place])) : "");
}

function showPatterns() {
	const here = list => list.filter(each => each.swapchain === swapchain).slice(0, 8);

	byId("patterns").replaceChildren(
		...here(report.periodic).map(rhythm => element("p", badge(causeNamed(rhythm.cause)),
			`: ${counted(rhythm.hitches, "hitch", "hitches")} recur every ${formatDuration(rhythm.period_ns)}.`)));
}

function explanationOf(example) {
	return element("span", ...chainOf({ chain: example.chain.map(link => [link.tid, link.name, link.text]) }),
		example.certainty === "certain" ? "" : element("span.warning", ` This is ${example.certainty}.`));
}

function showChanges() {
	const rows = report.steps.map(each => {
		const slower = each.after_ns > each.before_ns;

		return [seconds(each.start_ns), `${ms(each.before_ns)} \u2192 ${ms(each.after_ns)}`, badge(causeNamed(each.cause)),
			element("span", slower ? "" : "Until then, ", explanationOf(each), ...slower ? adviceOf(each) : [])];
	});

	byId("changes").hidden = !rows.length;
	byId("changes").append(katra.table([">at", "the frame time stepped", "cause", "what changed"], rows,
		row => reveal(report.steps[row])));
	for (const each of report.triggers) {
		byId("aside").before(element("p", `This snapshot was taken for frame ${each.frame}, of ${ms(each.duration_ns)}: `,
			explanationOf(each)));
	}
}

function showSwapchain(index) {
	if (index === swapchain)
		return;
	const frames = new katra.Frames(data.runs.filter(run => run.swapchain === index));

	swapchain = index;
	byId("swapchain").value = index;
	byId("frame").hidden = true;
	byId("previous").disabled = byId("next").disabled = !frames.hitches.length;
	byId("legend").replaceChildren(...data.causes.filter((_, cause) => frames.causes.includes(cause))
		.map(cause => badge(cause)));
	graph.show(frames, report.steps.filter(each => each.swapchain === index)
		.reduce((least, each) => Math.min(least, each.before_ns, each.after_ns), report.swapchains[index].median_ns) / 1e3);
	histogram.show(frames);
	showStatistics(report.swapchains[index]);
	showPatterns();
}

function showVerdict() {
	const length = formatDuration(report.end_ns - report.start_ns);

	byId("verdict").textContent = report.swapchains.length ? data.verdict :
		`No frames among the ${formatCount(report.events)} events of this trace`;
	byId("aside").textContent = data.aside ?? "";
	byId("source").textContent = [document.title, data.command.slice(0, 200), length, data.machine].filter(Boolean).join(" \u00b7 ");
	byId("notes").append(...[
		report.why_no_frames,
		report.source_limits,
		report.lost_events && `${counted(report.lost_events, "event was", "events were")} lost. What happened meanwhile counts as unknown.`,
		report.skipped_frames && `Not measured: ${counted(report.skipped_frames, "frame")} across a pause or a loss of events.`,
		!report.complete && "The trace is incomplete: its end is missing.",
	].filter(Boolean).map(text => element("p", text)));
}

function showRanking() {
	const { play } = report.phases;
	const rows = play.ranking.map(rank => [
		badge(causeNamed(rank.cause)), formatDuration(rank.lost_ns), percent(rank.lost_ns, play.lost_ns),
		formatCount(rank.hitches) + (rank.unsure && rank.cause !== "unknown" ? ` (${formatCount(rank.unsure)} not certain)` : ""),
		element("span", culpritOf(rank), ...adviceOf(rank)),
	]);

	byId("ranking").hidden = !rows.length;
	byId("ranking").append(katra.table(["cause", ">lost", ">share", ">hitches", "worst culprit, and what to do"], rows,
		row => reveal(worst.find(detail => detail.play && colours[detail.cause] === play.ranking[row].cause))));
}

function rowOf({ spell, detail }) {
	if (spell) {
		return [`${counted(spell.hitches, "frame")} from ${spell.frame}`, `${ms(spell.normal_ns + spell.lost_ns / spell.hitches)} each`,
			ms(spell.normal_ns), badge(causeNamed(spell.cause)), culpritOf(spell)];
	}
	return [String(detail.frame), `${detail.freeze ? "over " : ""}${ms(detail.duration)}`, ms(detail.normal),
		badge(data.causes[detail.cause]), culpritOf(detail)];
}

function listHitches(id, play) {
	const listed = entries.filter(entry => entry.play === play).slice(0, 100);
	const targets = listed.map(({ spell, detail }) => detail ?? { swapchain: spell.swapchain, frame: spell.example });

	byId(id).append(listed.length ?
		katra.table([">frame", ">took", ">normal", "cause", "culprit"], listed.map(rowOf), row => reveal(targets[row])) : "None.");
	byId(id).querySelectorAll("tbody tr").forEach((row, at) => {
		row.dataset.frame = `${targets[at].swapchain} ${targets[at].frame}`;
	});
	return listed.length;
}

function showWorst() {
	const drawn = worst.filter(detail => detail.segments).length;

	listHitches("worst", true);
	byId("apart").parentNode.hidden = !listHitches("apart", false);
	if (drawn < report.hitch_count) {
		byId("kept").textContent = `To stay small, this page holds the threads of the worst ${formatCount(drawn)} ` +
			`of ${formatCount(report.hitch_count)} hitches, and the wait chains of ` +
			`${worst.length < report.hitch_count ? "the worst " + formatCount(worst.length) : "all"}.`;
	}
}

function addTable(title, headings, rows) {
	if (rows.length)
		byId("tables").append(element("section.panel", element("h2", title), katra.table(headings, rows.slice(0, 12))));
}

function showTables() {
	addTable("Costliest calls", ["call", ">total", ">calls", ">longest"], report.calls.filter(call => !call.waits)
		.map(call => [call.name, formatDuration(call.total_ns), formatCount(call.count), formatDuration(call.max_ns)]));
	addTable("Longest requests", [">request", ">took", "critical path"], report.requests.map(request =>
		[String(request.id), formatDuration(request.duration_ns), request.path.map(each => each.name).join(" \u2192 ")]));
	addTable("Epochs", ["epoch", ">at", ">frames", ">hitches"], report.epochs.map(epoch =>
		[epoch.name, seconds(epoch.start_ns), formatCount(epoch.frames), formatCount(epoch.hitches)]));
	// A new VkPipelineCache never hits, however much the driver's own cache does.
	const caches = Object.entries(report.caches).filter(([layer, use]) => use.hits || layer !== "pipeline");
	addTable("Caches", ["layer", ">hits", ">misses", ">hit rate"], caches.map(([layer, use]) =>
		[layer, formatCount(use.hits), formatCount(use.misses), percent(use.hits, use.hits + use.misses)]));
	addTable("Decompression", ["format", ">output", ">a second"], Object.entries(report.decompression).map(([format, use]) =>
		[format, katra.formatBytes(use.output_bytes), use.timed_ns ? katra.formatBytes(use.timed_bytes * 1e9 / use.timed_ns) : ""]));
	addTable("Subsystems", ["subsystem", "state"], Object.entries(report.subsystems));
}

function showFrames() {
	const chooser = byId("swapchain");
	const most = Math.max(...report.swapchains.map(each => each.frames));

	byId("frames").hidden = false;
	chooser.append(...report.swapchains.map((each, index) =>
		new Option(`${index}: ${each.process || "process"} (${each.pid}), ${counted(each.frames, "frame")}`, index)));
	chooser.hidden = report.swapchains.length < 2;
	chooser.onchange = () => showSwapchain(Number(chooser.value));
	byId("previous").onclick = () => step(-1);
	byId("next").onclick = () => step(1);
	byId("whole").onclick = () => graph.view.reset();
	addEventListener("keydown", event => {
		const direction = { n: 1, p: -1 }[event.key.toLowerCase()];

		if (direction && !event.ctrlKey && !event.metaKey && !event.altKey)
			step(direction);
	});
	showRanking();
	showChanges();
	showWorst();
	if (data.details.length)
		selectDetail(data.details.find(detail => detail.play || detail.frame === data.chosen) ?? data.details[0]);
	else
		showSwapchain(report.swapchains.findIndex(each => each.frames === most));
}

showVerdict();
showTables();
if (report.swapchains.length)
	showFrames();
