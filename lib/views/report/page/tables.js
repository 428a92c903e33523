// SPDX-License-Identifier: MIT
// The lists of hitches, a swapchain's statistics, and the tables at the end of the page.
/* global katra */

katra.Tables = class {
	static HITCHES_LISTED = 100;
	static ROWS_MAX = 12;

	// reveal(place) shows a frame.
	constructor(recording, { reveal }) {
		const spells = recording.spells.map(spell =>
			({ spell, cause: spell.cause, lost: spell.lost_ns, play: spell.phase === "play" }));
		const singles = recording.worst.map(detail =>
			({ detail, cause: detail.cause, lost: detail.lost, play: Boolean(detail.play) }));

		Object.assign(this, { recording, reveal, entries: [...spells, ...singles].sort((a, b) => b.lost - a.lost) });
		this.showKept();
		this.showEngine();
	}

	rowOf({ spell, detail, cause }) {
		const { badge, counted, culpritOf, ms } = katra.words;
		const why = [badge(this.recording.causes[cause]), culpritOf(spell ?? detail)];

		if (spell) {
			return [`${counted(spell.hitches, "frame")} from ${spell.frame}`,
				`${ms(spell.normal_ns + spell.lost_ns / spell.hitches)} each`, ms(spell.normal_ns), ...why];
		}
		return [String(detail.frame), `${detail.freeze ? "over " : ""}${ms(detail.still ?? detail.duration)}`, ms(detail.normal), ...why];
	}

	list(id, entries) {
		const node = katra.byId(id);
		const listed = entries.slice(0, katra.Tables.HITCHES_LISTED);
		const targets = listed.map(({ spell, detail }) => detail ?? { swapchain: spell.swapchain, frame: spell.example });

		node.replaceChildren(!listed.length ? "None." : katra.table([">frame", ">took", ">normal", "cause", "culprit"],
			listed.map(entry => this.rowOf(entry)), row => this.reveal(this.recording.placeOf(targets[row]))));
		node.querySelectorAll("tbody tr").forEach((row, at) => {
			row.dataset.frame = `${targets[at].swapchain} ${targets[at].frame}`;
		});
	}

	// A spell stands for its hitches, but not for those of another cause than its own when that is asked for.
	filter(cause) {
		const spells = this.recording.spells.filter(spell => cause < 0 || spell.cause === cause);
		const inSpell = ({ inSpell, swapchain, frame }) => inSpell && (cause < 0 || spells.some(spell =>
			spell.swapchain === swapchain && frame >= spell.frame && frame < spell.frame + spell.hitches));
		const entries = this.entries.filter(entry => (cause < 0 || entry.cause === cause) && !(entry.detail && inSpell(entry.detail)));

		this.list("worst", entries.filter(entry => entry.play));
		this.list("apart", entries.filter(entry => !entry.play));
		katra.byId("apart").parentNode.hidden = entries.every(entry => entry.play);
		katra.byId("only").replaceChildren(...cause < 0 ? [] : [": ", katra.words.badge(this.recording.causes[cause])]);
	}

	mark(place) {
		for (const row of document.querySelectorAll("tr[data-frame]"))
			row.classList.toggle("selected", row.dataset.frame === `${place.swapchain} ${this.recording.numberOf(place)}`);
	}

	showKept() {
		const { formatCount } = katra;
		const { worst, report } = this.recording;
		const drawn = worst.filter(detail => detail.segments).length;

		if (drawn < report.hitch_count) {
			katra.byId("kept").textContent = `To stay small, this page holds the threads of ${formatCount(drawn)} ` +
				`of ${formatCount(report.hitch_count)} hitches, and the wait chains of ` +
				`${worst.length < report.hitch_count ? formatCount(worst.length) : "all"}: the worst, and the worst of each cause.`;
		}
	}

	showSwapchain(swapchain) {
		const { byId, element, words: { badge, counted, fps, hitches, ms } } = katra;
		const { report, causes } = this.recording;
		const stats = report.swapchains[swapchain];
		const named = name => causes.find(cause => cause.name === name);

		byId("statistics").replaceChildren(...[
			[fps(stats.average_ns), "average"], [fps(stats.low1_ns), "1% low"],
			[fps(stats.low01_ns), "0.1% low"], [ms(stats.median_ns), "median"], [ms(stats.p99_ns), "p99"],
			[ms(stats.p999_ns), "p99.9"], [ms(stats.max_ns), "worst"],
		].map(tile => katra.tile(...tile)));
		byId("bound").textContent = "A low is the frame rate over the slowest 1% or 0.1% of the frames. 99% of the frames took no longer than p99.";
		if (stats.timed_by === "display") {
			byId("bound").append(` These are the display's times: ${counted(stats.shown, "frame")} shown, ${katra.formatCount(stats.dropped)} dropped. ` +
				`The graph has the presents', by which the game ran at ${fps(stats.presents.average_ns)}.`);
		}
		byId("normal").replaceChildren(element("p", stats.limit), stats.parts.length ?
			katra.table([">time", "cause", "thread", "in"], stats.parts.map(part =>
				[ms(part.duration_ns), badge(named(part.cause), named(part.cause).label), part.thread, part.place])) : "");
		byId("patterns").replaceChildren(...report.periodic.filter(each => each.swapchain === swapchain).slice(0, 8).map(rhythm =>
			element("p", badge(named(rhythm.cause)), `: ${hitches(rhythm.hitches)} recur every ${katra.formatDuration(rhythm.period_ns)}.`)));
	}

	showEngine() {
		const { byId, element, formatCount, formatDuration, words: { moment, percent } } = katra;
		const { report } = this.recording;
		const addTable = (title, headings, rows) => rows.length && byId("tables").append(
			element("section.panel.stacks", element("h2", title), katra.table(headings, rows.slice(0, katra.Tables.ROWS_MAX))));

		addTable("Costliest calls", ["call", ">total", ">calls", ">longest"], report.calls.filter(call => !call.waits)
			.map(call => [call.summed ? `${call.name} (${formatCount(call.summed)} of them recorded as sums)` : call.name,
				formatDuration(call.total_ns), formatCount(call.count), formatDuration(call.max_ns)]));
		addTable("Longest requests", [">request", ">took", "critical path"], report.requests.map(request =>
			[String(request.id), formatDuration(request.duration_ns), request.path.map(each => each.name).join(" \u2192 ")]));
		addTable("Epochs", ["epoch", ">at", ">frames", ">hitches"], report.epochs.map(epoch =>
			[epoch.name, moment((epoch.start_ns - report.start_ns) / 1e3), formatCount(epoch.frames), formatCount(epoch.hitches)]));
		// A new VkPipelineCache never hits, however much the driver's own cache does.
		const caches = Object.entries(report.caches).filter(([layer, use]) => use.hits || layer !== "pipeline");
		addTable("Caches", ["layer", ">hits", ">misses", ">hit rate"], caches.map(([layer, use]) =>
			[layer, formatCount(use.hits), formatCount(use.misses), percent(use.hits, use.hits + use.misses)]));
		addTable("Decompression", ["format", ">output", ">a second"], Object.entries(report.decompression).map(([format, use]) =>
			[format, katra.formatBytes(use.output_bytes), use.timed_ns ? katra.formatBytes(use.timed_bytes * 1e9 / use.timed_ns) : ""]));
		addTable("Subsystems", ["subsystem", "state"], Object.entries(report.subsystems));
	}
};
