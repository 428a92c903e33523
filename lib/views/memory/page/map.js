// SPDX-License-Identifier: MIT
/* global katra */
"use strict";

const LABELS_LEAST = 230;
const SIZE_LABEL = 78;
// On a canvas narrower than this, a row's label is a caption above it.
const NARROW = 640;
const CAPTION = 16;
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

const { byId, element, formatBytes, formatCount } = katra;
const data = katra.data();
const allocations = [];
// What the canvas shows from top to bottom, all of one height: {heap}, or {block, row, ranges}.
const lines = [];
const search = { active: false, matches: [], at: -1 };
// A line is `pitch` high, of which its caption takes the top.
const layout = { caption: 0, pitch: ROW };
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
	const left = Math.max(view.left, Math.floor(view.toX(range.offset)));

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

// A label that is too long loses the end of its pool's name, and keeps the block's number.
function drawLabel(context, { block, row }, y) {
	const right = layout.caption ? view.width : view.left - 8;
	const x = layout.caption ? 0 : row ? 24 : 10;
	const cut = Math.max(0, block.label.lastIndexOf(", "));
	const [pool, number] = [block.label.slice(0, cut), block.label.slice(cut)];
	const room = right - x - SIZE_LABEL + 8;

	context.fillStyle = katra.colour(row ? "bad" : "text");
	if (row) {
		context.fillText("aliased", x, y);
		return;
	}
	const taken = katra.fitText(context, pool, x, y, room - context.measureText(number).width);

	katra.fitText(context, number, x + taken, y, room - taken + 1);
	context.fillStyle = katra.colour("muted");
	context.textAlign = "right";
	context.fillText(formatBytes(block.size), right, y);
	context.textAlign = "left";
}

function drawRow(context, line, y, free) {
	const { block, row, ranges } = line;

	drawLabel(context, line, layout.caption ? y - CAPTION / 2 + 2 : y + ROW / 2);
	if (!row) {
		context.fillStyle = free;
		context.fillRect(view.left, y + 2, Math.max(0, Math.min(view.width, view.toX(block.size)) - view.left), ROW - 4);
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
	return Math.floor((y - RULER + byId("scroller").scrollTop) / layout.pitch);
}

function draw(context) {
	const top = RULER + layout.caption - byId("scroller").scrollTop;
	const last = Math.min(lineAt(view.height), lines.length - 1);
	const free = hatching(context);

	for (let index = lineAt(RULER); index <= last; index++) {
		if (lines[index].heap)
			drawHeap(context, lines[index].heap, top + index * layout.pitch);
		else
			drawRow(context, lines[index], top + index * layout.pitch, free);
	}
	drawRuler(context);
}

// What is under the pointer. A range narrower than a pixel is drawn, and found, one pixel wide.
function under(x, y) {
	const line = y < RULER ? null : lines[lineAt(y)];
	const inCaption = (y - RULER + byId("scroller").scrollTop) % layout.pitch < layout.caption;

	if (!line?.block || x < view.left || inCaption)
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

// A title, and rows of [label, value].
function describe({ block, range }) {
	const given = rows => rows.filter(([, value]) => value);

	if (block) {
		return [block.label, given([["size", exactBytes(block.size)], ["used", exactBytes(block.used)],
			["flags", data.texts[block.flags]]])];
	}
	return [titleOf(range), given([
		["size", exactBytes(range.size)],
		["offset", !range.block.dedicated && exactBytes(range.offset)],
		["type", range.type !== FREE && data.types[range.type]],
		["usage", data.texts[range.usage]],
		["data", data.texts[range.extra]],
		["in", range.block.label],
		["aliases", range.row && aliasesOf(range)],
	])];
}

function hover(x, y, event) {
	const found = under(x, y);

	if (found.block || found.range)
		katra.tooltip.show(event, ...describe(found));
}

function select(found) {
	const [title, rows] = describe(found);

	selected = found.range ?? null;
	byId("details").hidden = false;
	byId("details").replaceChildren(element("b", title), katra.pairs(rows));
	view.redraw();
}

function scrollToLine(index) {
	const scroller = byId("scroller");
	const y = index * layout.pitch;

	if (y < scroller.scrollTop || y + layout.pitch + RULER > scroller.scrollTop + view.height)
		scroller.scrollTop = y - view.height / 2;
	byId("chart").scrollIntoView({ block: "nearest" });
}

function reveal(range) {
	select({ range });
	view.show(range.offset - range.size / 2, range.end + range.size / 2);
	scrollToLine(range.block.line + range.row);
}

function click(x, y) {
	const { block, range } = under(x, y);

	if (block) {
		select({ block });
		view.show(0, block.size);
	} else if (range) {
		reveal(range);
	}
}

// The range beside the selected one, or the one at its offset in the next row that has any.
function neighbour(across, down) {
	const from = selected ? selected.block.line + selected.row : -1;

	if (selected && across)
		return lines[from].ranges[lines[from].ranges.indexOf(selected) + across];
	const step = selected ? down : 1;

	for (let index = from + step; lines[index]; index += step) {
		const { ranges } = lines[index];

		if (ranges?.length)
			return ranges[firstAfter(ranges, selected?.offset ?? 0)] ?? ranges.at(-1);
	}
	return undefined;
}

// The arrows move the selection, and keep the zoom. Enter zooms to it.
function onMapKey(event) {
	const key = katra.shortcut(event);
	const move = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] }[key];
	const range = move && neighbour(...move);

	if (key === "enter" && selected)
		reveal(selected);
	if (!move)
		return;
	event.preventDefault();
	event.stopPropagation();
	if (!range)
		return;
	select({ range });
	if (range.end <= view.start || range.offset >= view.end)
		view.pan(view.toX((range.offset + range.end) / 2) - (view.left + view.width) / 2);
	scrollToLine(range.block.line + range.row);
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

// A text in double quotes is a whole name, exactly. Any other is a part of what the page calls it.
function matcher(text) {
	const part = text.toLowerCase();

	try {
		const name = text.startsWith('"') && JSON.parse(text);

		if (name)
			return range => (range.name || UNNAMED) === name;
	} catch {
		// A quote that is not closed is a letter like any other.
	}
	return range => titleOf(range).toLowerCase().includes(part) || (!range.name && UNNAMED.includes(part));
}

function runSearch() {
	const text = byId("search").value.trim();
	const matches = matcher(text);

	search.active = text !== "";
	for (const range of allocations)
		range.match = search.active && matches(range);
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
			byId("search").value = JSON.stringify(names[index].key);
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
		[formatBytes(totals.used_bytes + totals.unused_bytes), "held"],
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

function labelsWidth() {
	const context = new OffscreenCanvas(1, 1).getContext("2d");
	const longest = data.blocks.reduce((most, { label }) => label.length > most.length ? label : most, "");

	context.font = katra.Viewport.FONT;
	return Math.max(LABELS_LEAST, Math.ceil(context.measureText(longest).width) + SIZE_LABEL + 12);
}

// The canvas keeps the size of the window; an empty element below it gives the scroll bar its length.
function fit() {
	layout.caption = byId("scroller").offsetWidth < NARROW ? CAPTION : 0;
	layout.pitch = ROW + layout.caption;
	const whole = RULER + lines.length * layout.pitch;
	const shown = Math.min(whole, Math.max(240, innerHeight - 340));

	byId("map").style.height = byId("scroller").style.height = shown + "px";
	byId("filler").style.height = whole - shown + "px";
	view.labels = layout.caption ? 0 : labelsWidth();
	view.measure();
	view.redraw();
}

load();
showSummary();
showRankings();

const view = new katra.Viewport(byId("map"), {
	max: data.blocks.reduce((largest, block) => Math.max(largest, block.size), 1),
	minSpan: 16,
	draw,
	hover,
	click,
	scroll: pixels => byId("scroller").scrollBy(0, pixels),
	anchor: () => selected ? (selected.offset + selected.end) / 2 : undefined,
});

fit();
view.takeKeys();
addEventListener("resize", fit);
addEventListener("keydown", event => {
	const key = katra.shortcut(event);

	if (key === "/") {
		event.preventDefault();
		byId("search").focus();
	} else if (key === "arrowleft" || key === "arrowright") {
		// Up and down scroll the page until the map has the focus.
		byId("map").focus({ preventScroll: true });
		onMapKey(event);
	}
});
byId("scroller").addEventListener("keydown", onMapKey, true);
byId("scroller").onscroll = () => view.redraw();
byId("search").oninput = runSearch;
byId("search").onkeydown = stepSearch;
byId("zoom").append(view.buttons());
