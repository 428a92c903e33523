// SPDX-License-Identifier: MIT
/* global katra */
"use strict";

const LABELS = 230;
const RULER = 24;
const ROW = 24;
const TOP = 12;
const SLIVER = 3;
const DIMMED = 0.2;
const FREE = 0;
const UNNAMED = "(unnamed)";
// In the order of enum mem_type. No map has both images and textures.
const TYPE_COLOURS = ["line", "neutral", "series-0", "series-3", "series-2", "series-1", "series-3",
	"series-1", "series-2"];

const { element, formatBytes, formatCount } = katra;
const byId = id => document.getElementById(id);
const data = katra.data();
const allocations = [];
// What the canvas shows from top to bottom, all of one height: {heap}, or {block, row, ranges}.
const lines = [];
const search = { active: false, matches: [], at: -1 };
let selected = null;

function loadBlock(block) {
	const rows = Array.from({ length: block.rows }, (_, row) => ({ block, row, ranges: [] }));

	block.label = data.texts[block.label];
	block.line = lines.length;
	block.ranges = block.ranges.map(([offset, size, type, row, name, usage, extra]) =>
		({ block, offset, size, end: offset + size, type, row, usage, extra,
			name: data.texts[name], match: false }));
	for (const range of block.ranges) {
		if (range.size)
			rows[range.row].ranges.push(range);
		if (range.type !== FREE)
			allocations.push(range);
	}
	rows.forEach(row => lines.push(row));
}

function load() {
	data.blocks.forEach((block, index) => {
		if (block.heap !== data.blocks[index - 1]?.heap)
			lines.push({ heap: data.heaps[block.heap] });
		loadBlock(block);
	});
}

// The index of the first range of a row that ends after the offset.
function firstAfter(ranges, offset, low = 0) {
	for (let high = ranges.length; low < high;) {
		const middle = (low + high) >> 1;

		if (ranges[middle].end > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

function hatching(context) {
	const tile = new OffscreenCanvas(6, 6).getContext("2d");

	tile.fillStyle = katra.colour("line");
	for (let i = 0; i < 6; i++)
		tile.fillRect(i, 5 - i, 1, 1);
	return context.createPattern(tile.canvas, "repeat");
}

function titleOf(range) {
	return range.type === FREE ? "Free" : range.name || `Unnamed ${data.types[range.type]}`;
}

function extentOf(range) {
	const left = Math.max(LABELS, Math.floor(view.toX(range.offset)));

	return [left, Math.max(1, Math.min(view.width, Math.floor(view.toX(range.end))) - left)];
}

function drawRange(context, range, y) {
	const [x, full] = extentOf(range);
	const width = full > SLIVER ? full - 1 : full;

	context.globalAlpha = search.active && !range.match ? DIMMED : 1;
	if (range.type !== FREE) {
		context.fillStyle = katra.colour(TYPE_COLOURS[range.type]);
		context.fillRect(x, y + 2, width, ROW - 4);
	}
	if (range.row) {
		context.fillStyle = katra.colour("bad");
		context.fillRect(x, y + ROW - 5, width, 3);
	}
	if (width > 40) {
		context.fillStyle = katra.colour(range.type === FREE ? "muted" : "on-series");
		katra.fitText(context, `${titleOf(range)}, ${formatBytes(range.size)}`, x + 4, y + ROW / 2, width - 8);
	}
	context.globalAlpha = 1;
}

// A row's slivers are gathered as pixels and drawn at once, as a rectangle for each is too slow.
const slivers = {
	start() {
		const width = Math.ceil(view.width) + SLIVER;

		if (this.image?.width !== width) {
			this.image = new ImageData(width, 1);
			this.pixels = new DataView(this.image.data.buffer);
			this.context = new OffscreenCanvas(width, 1).getContext("2d");
		}
		this.image.data.fill(0);
		this.colours = TYPE_COLOURS.map(name => parseInt(katra.colour(name).slice(1), 16) << 8);
		this.empty = true;
	},

	add(range, x, width) {
		const alpha = search.active && !range.match ? 255 * DIMMED : 255;

		for (let at = x; at < x + width; at++)
			this.pixels.setInt32(4 * at, this.colours[range.type] | alpha);
		this.empty = false;
	},

	draw(context, y) {
		if (this.empty)
			return;
		this.context.putImageData(this.image, 0, 0);
		context.imageSmoothingEnabled = false;
		context.drawImage(this.context.canvas, 0, y + 2, this.image.width, ROW - 4);
	},
};

// Of the allocations within one pixel only the first is drawn, so the cost follows the width alone.
function drawRanges(context, ranges, y) {
	slivers.start();
	for (let i = firstAfter(ranges, view.start); i < ranges.length && ranges[i].offset < view.end;) {
		const range = ranges[i++];
		const [x, width] = extentOf(range);

		if (width > SLIVER || range.row)
			drawRange(context, range, y);
		else if (range.type !== FREE)
			slivers.add(range, x, width);
		if (range.type !== FREE)
			i = firstAfter(ranges, view.toValue(x + width), i);
	}
	slivers.draw(context, y);
}

// The first row of a block shows which of its bytes the rows below share.
function sharedRanges(block) {
	const shared = [];

	for (const { row, offset, end } of block.ranges) {
		if (row && offset <= shared.at(-1)?.end)
			shared.at(-1).end = Math.max(shared.at(-1).end, end);
		else if (row)
			shared.push({ offset, end });
	}
	return shared;
}

function drawShared(context, block, y) {
	const shared = block.shared ??= sharedRanges(block);

	for (let i = firstAfter(shared, view.start); i < shared.length && shared[i].offset < view.end;) {
		const [x, width] = extentOf(shared[i]);

		context.fillStyle = katra.colour("bad");
		context.fillRect(x, y + 2, width, ROW - 4);
		context.fillStyle = katra.colour("panel");
		katra.fitText(context, "aliased", x + 4, y + ROW / 2, width - 8);
		i = firstAfter(shared, view.toValue(x + width), i + 1);
	}
}

function drawRow(context, line, y, free) {
	const { block, row, ranges } = line;

	context.fillStyle = katra.colour(row ? "bad" : "text");
	katra.fitText(context, row ? "aliased" : block.label, row ? 24 : 10, y + ROW / 2, LABELS - 78);
	if (!row) {
		const width = Math.min(view.width, view.toX(block.size)) - LABELS;

		context.fillStyle = katra.colour("muted");
		context.textAlign = "right";
		context.fillText(formatBytes(block.size), LABELS - 8, y + ROW / 2);
		context.textAlign = "left";
		context.fillStyle = free;
		context.fillRect(LABELS, y + 2, Math.max(0, width), ROW - 4);
	}
	drawRanges(context, ranges, y);
	if (!row)
		drawShared(context, block, y);
	if (search.active)
		drawRanges(context, line.matches ??= ranges.filter(range => range.match), y);
	if (selected?.block === block && selected.row === row &&
		selected.end > view.start && selected.offset < view.end) {
		const [x, width] = extentOf(selected);

		context.strokeStyle = katra.colour("text");
		context.strokeRect(x - 0.5, y + 1.5, width, ROW - 3);
	}
}

function drawHeap(context, heap, y) {
	context.save();
	context.font = "bold " + context.font;
	context.fillStyle = katra.colour("text");
	katra.fitText(context, heap.name + (heap.flags && ` (${heap.flags})`), 0, y + ROW / 2, view.width);
	context.restore();
}

// Exact, however far in: the largest unit of which the offset is a whole number.
function tickLabel(offset) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB"];
	let unit = 0;

	for (; offset && offset % 1024 === 0 && unit < units.length - 1; unit++)
		offset /= 1024;
	return `${formatCount(offset)} ${units[unit]}`;
}

function drawRuler(context) {
	context.clearRect(0, 0, view.width, RULER);
	context.fillStyle = katra.colour("muted");
	for (const offset of view.ticks(110, true)) {
		const x = Math.floor(view.toX(offset));

		context.fillRect(x, 4, 1, RULER - 6);
		context.fillText(tickLabel(offset), x + 4, RULER / 2);
	}
}

function lineAt(y) {
	return Math.floor((y - RULER + byId("scroller").scrollTop) / ROW);
}

function draw(context) {
	const top = RULER - byId("scroller").scrollTop;
	const last = Math.min(lineAt(view.height), lines.length - 1);
	const free = hatching(context);

	for (let index = lineAt(RULER); index <= last; index++) {
		if (lines[index].heap)
			drawHeap(context, lines[index].heap, top + index * ROW);
		else
			drawRow(context, lines[index], top + index * ROW, free);
	}
	drawRuler(context);
}

// What is under the pointer. A range narrower than a pixel is drawn, and found, one pixel wide.
function under(x, y) {
	const line = y < RULER ? null : lines[lineAt(y)];

	if (!line?.block || x < LABELS)
		return { block: line?.block };
	const [from, to] = [view.toValue(Math.floor(x)), view.toValue(Math.floor(x) + 1)];
	const at = firstAfter(line.ranges, from);
	const near = line.ranges.slice(at, at + 2).filter(range => range.offset < to);

	return { range: near.find(range => range.type !== FREE) ?? near[0] };
}

function exactBytes(bytes) {
	return `${formatCount(bytes)} B` + (bytes < 1024 ? "" : ` (${formatBytes(bytes)})`);
}

function aliasesOf(range) {
	const others = range.block.ranges.filter(other =>
		other !== range && other.row && other.offset < range.end && other.end > range.offset);
	const more = others.length > 4 ? ` and ${formatCount(others.length - 4)} more` : "";

	return others.slice(0, 4).map(titleOf).join(", ") + more;
}

function hover(x, y, event) {
	const { block, range } = under(x, y);
	const given = rows => rows.filter(([, value]) => value);

	if (block) {
		katra.tooltip.show(event, block.label, given([["size", exactBytes(block.size)],
			["used", exactBytes(block.used)], ["flags", data.texts[block.flags]]]));
	} else if (range) {
		katra.tooltip.show(event, titleOf(range), given([
			["size", exactBytes(range.size)],
			["offset", !range.block.dedicated && exactBytes(range.offset)],
			["type", range.type !== FREE && data.types[range.type]],
			["usage", data.texts[range.usage]],
			["data", data.texts[range.extra]],
			["in", range.block.label],
			["aliases", range.row && aliasesOf(range)],
		]));
	}
}

function reveal(range) {
	const scroller = byId("scroller");
	const y = (range.block.line + range.row) * ROW;

	selected = range;
	if (y < scroller.scrollTop || y + ROW + RULER > scroller.scrollTop + view.height)
		scroller.scrollTop = y - view.height / 2;
	view.show(range.offset - range.size / 2, range.end + range.size / 2);
	byId("chart").scrollIntoView({ block: "nearest" });
}

function click(x, y) {
	const { block, range } = under(x, y);

	if (block)
		view.show(0, block.size);
	else if (range)
		reveal(range);
}

function bytesOf(ranges) {
	return ranges.reduce((sum, range) => sum + range.size, 0);
}

function showMatches() {
	const { active, matches, at } = search;
	const hint = at < 0 ? "; Enter goes to the next" : `; showing ${formatCount(at + 1)}`;

	byId("matches").textContent = !active ? "" : !matches.length ? "No name matches" :
		`${formatCount(matches.length)} found, ${formatBytes(bytesOf(matches))}${hint}`;
}

function runSearch() {
	const wanted = byId("search").value.toLowerCase();

	search.active = wanted !== "";
	for (const range of allocations)
		range.match = search.active && (range.name || UNNAMED).toLowerCase().includes(wanted);
	search.matches = allocations.filter(range => range.match);
	search.at = -1;
	lines.forEach(line => { line.matches = null; });
	showMatches();
	view.redraw();
}

function stepSearch(event) {
	const count = search.matches.length;

	if (event.key !== "Enter" || !count)
		return;
	search.at = event.shiftKey ? (Math.max(search.at, 0) + count - 1) % count : (search.at + 1) % count;
	reveal(search.matches[search.at]);
	showMatches();
}

function groupBy(keyOf) {
	const groups = new Map();

	for (const range of allocations) {
		const key = keyOf(range);
		const group = groups.get(key) ?? { key, count: 0, bytes: 0 };

		group.count++;
		group.bytes += range.size;
		groups.set(key, group);
	}
	return [...groups.values()].sort((a, b) => b.bytes - a.bytes).slice(0, TOP);
}

function typeLabel(type, text = data.types[type]) {
	return element("span", katra.swatch(TYPE_COLOURS[type]), text);
}

function showRankings() {
	const largest = [...allocations].sort((a, b) => b.size - a.size).slice(0, TOP);
	const names = groupBy(range => range.name || UNNAMED);
	const types = groupBy(range => range.type);
	const figures = group => [formatCount(group.count), formatBytes(group.bytes)];

	byId("largest").append(katra.table(["name", ">size"],
		largest.map(range => [typeLabel(range.type, titleOf(range)), formatBytes(range.size)]),
		index => reveal(largest[index])));
	byId("by-name").append(katra.table(["name", ">allocations", ">size"],
		names.map(group => [group.key, ...figures(group)]), index => {
			byId("search").value = names[index].key;
			runSearch();
			byId("search").focus();
		}));
	byId("by-type").append(katra.table(["type", ">allocations", ">size"],
		types.map(group => [typeLabel(group.key), ...figures(group)])));
	byId("legend").append(...types.map(group => typeLabel(group.key)),
		element("span", element("span.swatch.free"), "free"),
		element("span", element("span.swatch.aliased"), "aliased"));
}

function heapRow(heap) {
	const held = heap.totals.used_bytes + heap.totals.unused_bytes;
	const known = bytes => bytes ? formatBytes(bytes) : "-";
	const share = (heap.usage_bytes ?? held) / heap.budget_bytes;
	const gauge = () => element(share > 1 ? "span.bad" : "span",
		Object.assign(element("meter"), { value: share, high: 0.9 }), `${Math.round(share * 100)}%`);

	return [heap.name, heap.flags, formatBytes(heap.totals.used_bytes), formatBytes(held),
		known(heap.usage_bytes), known(heap.budget_bytes), heap.budget_bytes ? gauge() : "-",
		known(heap.size_bytes)];
}

function showSummary() {
	const { totals, summary } = data;
	const notes = summary ? ["This dump is a summary. For a map, write it with the detailed map."] : [];

	byId("title").textContent = document.title;
	byId("origin").textContent = [data.source, data.gpu, data.moment].filter(Boolean).join(", ");
	byId("warnings").append(...[...data.warnings, ...notes].map(text => element("div", text)));
	byId("tiles").append(...[
		[formatBytes(totals.used_bytes), "used"],
		[formatBytes(totals.unused_bytes), "free"],
		[formatCount(totals.allocations), "allocations"],
		[formatCount(totals.blocks), "blocks"],
		...summary ? [] : [
			[formatCount(totals.dedicated), "dedicated"],
			[formatCount(totals.aliased), "aliased"],
			[`${Math.round(data.fragmentation * 100)}%`, "fragmented"],
		],
	].map(([value, label]) => katra.tile(value, label)));
	byId("heaps").append(katra.table(["heap", "flags", ">used", ">held", ">usage", ">budget",
		">of budget", ">size"], data.heaps.map(heapRow)));
	byId("chart").hidden = byId("rankings").hidden = !lines.length;
}

// The canvas keeps the size of the window; an empty element below it gives the scroll bar its length.
function fitHeight() {
	const whole = RULER + lines.length * ROW;
	const shown = Math.min(whole, Math.max(240, innerHeight - 260));

	byId("map").style.height = byId("scroller").style.height = shown + "px";
	byId("filler").style.height = whole - shown + "px";
}

load();
showSummary();
showRankings();
fitHeight();

const view = new katra.Viewport(byId("map"), {
	max: data.blocks.reduce((largest, block) => Math.max(largest, block.size), 1),
	minSpan: 16,
	left: LABELS,
	draw,
	hover,
	click,
	scroll: pixels => byId("scroller").scrollBy(0, pixels),
});

addEventListener("resize", fitHeight);
addEventListener("keydown", event => {
	if (event.key === "/" && event.target !== byId("search")) {
		event.preventDefault();
		byId("search").focus();
	}
});
byId("scroller").onscroll = () => view.redraw();
byId("search").oninput = runSearch;
byId("search").onkeydown = stepSearch;
byId("reset").onclick = () => view.reset();
