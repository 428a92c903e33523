// SPDX-License-Identifier: MIT
// What ties the page's parts together: the selected frame, the filter, and the address that holds both.
/* global katra */

const { byId, element, words } = katra;
const data = katra.data();
const recording = new katra.Recording(data);
const colours = data.causes.map(cause => cause.name);
const graph = new katra.Graph(byId("graph"), { colours, describe, select: index => go(recording.place(swapchain, index)) });
const histogram = new katra.Histogram(byId("histogram"), colours);
const threads = new katra.Threads(byId("threads"), data);
const gpuTracks = new katra.GpuTracks(byId("gpu"));
const panel = new katra.FramePanel(recording, { threads, gpuTracks, flames: new katra.Flames(byId("flames")) });
const overview = new katra.Overview(recording, { reveal, toggle });
const tables = new katra.Tables(recording, { reveal });
let swapchain = -1;
let selected = null;
let filter = -1;

function describe(index) {
	const { numbers, starts, durations, causes, normals } = graph.frames;
	const detail = recording.detailAt({ swapchain, index });
	const rows = [["at", words.moment(starts[index])], ["took", words.ms(durations[index] * 1e3)]];

	if (causes[index] >= 0)
		rows.push(["normal", words.ms(normals.get(index) * 1e3)], ["cause", words.badge(data.causes[causes[index]])]);
	if (detail)
		rows.push(["culprit", words.culpritOf(detail)]);
	return [`Frame ${numbers[index]}`, rows];
}

function showSwapchain(index) {
	if (index === swapchain)
		return;
	swapchain = index;
	selected = null;
	byId("swapchain").value = index;
	byId("frame").hidden = true;
	graph.show(recording.frames[index], data.report.swapchains[index].median_ns / 1e3,
		recording.steps.filter(each => each.swapchain === index).map(each => each.at));
	histogram.show(recording.frames[index]);
	tables.showSwapchain(index);
}

function showPosition() {
	const hitches = recording.hitchesOf(filter);
	const at = hitches.findIndex(hitch => hitch.swapchain === selected?.swapchain && hitch.index === selected.index);

	byId("position").textContent = at < 0 ? words.hitches(hitches.length) :
		`hitch ${katra.formatCount(at + 1)} of ${katra.formatCount(hitches.length)}`;
	byId("previous").disabled = byId("next").disabled = !hitches.length;
}

function setFilter(cause) {
	filter = cause;
	for (const part of [graph, histogram, overview, tables])
		part.filter(cause);
	for (const button of byId("legend").children)
		button.setAttribute("aria-pressed", button.dataset.cause === colours[cause]);
	byId("unfilter").hidden = cause < 0;
	if (selected)
		tables.mark(selected);
	showPosition();
}

function select(place) {
	showSwapchain(place.swapchain);
	selected = place;
	graph.select(place.index);
	panel.show(place);
	tables.mark(place);
	byId("no-frame").textContent = "";
	showPosition();
}

// The address gets only numbers and the page's own names, never a text from the trace.
function writeAddress() {
	const fields = [selected && `frame=${recording.numberOf(selected)}`, swapchain > 0 && `swapchain=${swapchain}`,
		filter >= 0 && `cause=${colours[filter]}`];

	try {
		history.replaceState(null, "", `#${fields.filter(Boolean).join("&")}`);
	} catch {
		// A browser refuses when a key is held down for long, and in a sandboxed preview.
	}
}

// Whether the address names anything that is here.
function readAddress() {
	const fields = new URLSearchParams(location.hash.slice(1));
	const number = name => /^\d+$/.test(fields.get(name)) ? Number(fields.get(name)) : undefined;
	const cause = colours.indexOf(fields.get("cause"));
	const place = recording.placeOf({ swapchain: number("swapchain") ?? 0, frame: number("frame") });

	setFilter(recording.hitchesOf(cause).length ? cause : -1);
	if (place)
		select(place);
	else if (recording.frames[number("swapchain")]?.count)
		showSwapchain(number("swapchain"));
	else if (filter >= 0)
		select(firstPlace());
	else
		return false;
	byId("chart").scrollIntoView();
	return true;
}

// For all that the reader selects.
function go(place) {
	if (!place)
		return;
	select(place);
	writeAddress();
}

function reveal(place) {
	go(place);
	byId("chart").scrollIntoView();
}

// The worst hitch that the filter lets through, or else the first.
function firstPlace() {
	const worst = recording.worstOf(filter);

	return (worst && recording.placeOf(worst)) ?? recording.hitchesOf(filter)[0];
}

function toggle(cause) {
	setFilter(cause === filter ? -1 : cause);
	if (filter >= 0) {
		select(firstPlace());
		byId("chart").scrollIntoView({ block: "nearest" });
	}
	writeAddress();
}

// Steps from the selection while that is in view, and else from the edge of what is.
function step(direction) {
	const edge = direction > 0 ? { at: graph.view.start, swapchain: -1 } : { at: graph.view.end, swapchain: -1 };

	go(recording.neighbour(selected && graph.inView(selected.index) ? selected : edge, direction, filter));
}

// A frame's number, in this swapchain if it has one, or a time such as 12:30 or 75.5 s.
function findPlace(text) {
	const time = text.match(/^(?:(\d+):(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?) ?s)$/);
	const frame = /^\d[\d,]*$/.test(text) ? Number(text.replaceAll(",", "")) : NaN;

	if (time)
		return recording.place(swapchain, graph.frames.find((60 * (time[1] ?? 0) + Number(time[2] ?? time[3])) * 1e6));
	return [swapchain, ...recording.frames.keys()].map(each => recording.placeOf({ swapchain: each, frame })).find(Boolean);
}

function goToFrame(event) {
	const place = findPlace(byId("number").value.trim());
	const { numbers } = graph.frames;

	event.preventDefault();
	go(place);
	if (place) {
		byId("graph").focus({ preventScroll: true });
		return;
	}
	byId("no-frame").textContent = `There is no such frame here. Give a number from ${numbers[0]} to ${numbers.at(-1)}, ` +
		`or a time up to ${words.moment(graph.view.max)}.`;
}

function onKey(event) {
	const key = katra.shortcut(event);

	if (key === "n" || key === "p")
		step(key === "n" ? 1 : -1);
	else if (key === "g")
		byId("number").select();
	else if (key === "escape" && filter >= 0)
		toggle(filter);
	else
		return;
	event.preventDefault();
}

function showControls() {
	const chooser = byId("swapchain");
	const present = new Set(recording.hitches.map(hitch => hitch.cause));

	chooser.append(...data.report.swapchains.map((each, index) => Object.assign(
		new Option(`${index}: ${each.process || "process"} (${each.pid}), ${words.counted(each.frames, "frame")}`, index),
		{ disabled: !recording.frames[index].count })));
	chooser.hidden = chooser.length < 2;
	chooser.onchange = () => {
		showSwapchain(Number(chooser.value));
		showPosition();
		writeAddress();
	};
	byId("legend").append(...[...present].sort((a, b) => a - b).map(cause => {
		const button = element("button", words.badge(data.causes[cause]));

		button.dataset.cause = colours[cause];
		button.onclick = () => toggle(cause);
		return button;
	}));
	byId("zoom").append(graph.view.buttons());
	byId("previous").onclick = () => step(-1);
	byId("next").onclick = () => step(1);
	byId("unfilter").onclick = () => toggle(filter);
	byId("go").onsubmit = goToFrame;
	graph.view.takeKeys();
	addEventListener("keydown", onKey);
	addEventListener("hashchange", readAddress);
}

function showFrames() {
	const chosen = data.details.find(detail => detail.frame === data.chosen);
	const counts = recording.frames.map(frames => frames.count);

	byId("frames").hidden = false;
	showControls();
	if (readAddress())
		return;
	const place = (chosen && recording.placeOf(chosen)) ?? firstPlace();

	if (place)
		select(place);
	else
		showSwapchain(counts.indexOf(Math.max(...counts)));
}

new katra.Summary(recording, () => selected && panel.describe(selected));
if (recording.frames.some(frames => frames.count))
	showFrames();
