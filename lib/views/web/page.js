// SPDX-License-Identifier: MIT
// What every page uses. Text from the data reaches the document only as text nodes.
"use strict";

const katra = {
	data() {
		return JSON.parse(document.getElementById("katra-data").textContent);
	},

	// element("td.number", "12"): a tag with classes, and children that are nodes or text.
	element(selector, ...children) {
		const [tag, ...classes] = selector.split(".");
		const node = document.createElement(tag);

		node.classList.add(...classes);
		node.append(...children);
		return node;
	},

	byId(id) {
		return document.getElementById(id);
	},

	// The key of an event in lower case, or "" if it is being typed or is meant for the browser.
	shortcut(event) {
		const typed = event.target.matches?.("input, textarea");

		return typed || event.ctrlKey || event.metaKey || event.altKey ? "" : event.key.toLowerCase();
	},

	// Pairs of [label, value] as a definition list.
	pairs(rows) {
		return katra.element("dl", ...rows.flatMap(([label, value]) =>
			[katra.element("dt", label), katra.element("dd", value)]));
	},

	// A heading that starts with ">" makes a column of numbers. onClick gets the row's index.
	table(headings, rows, onClick) {
		const cell = (tag, column, content) =>
			katra.element(headings[column].startsWith(">") ? tag + ".number" : tag, content);
		const head = headings.map((text, column) => cell("th", column, text.replace(/^>/, "")));
		const body = katra.element("tbody");

		rows.forEach((cells, index) => {
			const row = katra.element("tr", ...cells.map((each, at) => cell("td", at, each)));

			// Inside .stacks, a narrow window shows these in place of the headings.
			row.childNodes.forEach((each, at) => { each.dataset.label = head[at].textContent; });
			if (onClick) {
				row.className = "clickable";
				row.tabIndex = 0;
				row.onclick = () => onClick(index);
				row.onkeydown = event => void (event.key === "Enter" && onClick(index));
			}
			body.append(row);
		});
		return katra.element("table", katra.element("thead", katra.element("tr", ...head)), body);
	},

	tile(value, label) {
		return katra.element("div.tile", katra.element("b", value), label);
	},

	// These two take the name of a colour in page.css, such as "series-3".
	swatch(name) {
		const node = katra.element("span.swatch");

		node.style.background = `var(--${name})`;
		return node;
	},

	colours: new Map(),

	colour(name) {
		if (!katra.colours.has(name)) {
			const style = getComputedStyle(document.documentElement);

			katra.colours.set(name, style.getPropertyValue("--" + name).trim());
		}
		return katra.colours.get(name);
	},

	formatCount(count) {
		return count.toLocaleString("en-US");
	},

	formatScaled(value, step, units) {
		let unit = 0;

		for (; Math.abs(value) >= step && unit < units.length - 1; unit++)
			value /= step;
		return `${value.toFixed(unit ? 1 : 0)} ${units[unit]}`;
	},

	formatBytes(bytes) {
		return katra.formatScaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
	},

	formatDuration(ns) {
		const seconds = Math.round(ns / 1e9);

		return ns >= 60e9 ? `${Math.floor(seconds / 60)} min ${seconds % 60} s` :
			katra.formatScaled(ns, 1000, ["ns", "\u00b5s", "ms", "s"]);
	},

	// Draws as much of the text as fits in the width, or nothing if that is hardly any.
	// Gives the width that it took.
	fitText(context, text, x, y, width) {
		if (width < 24)
			return 0;
		let shown = text.slice(0, Math.ceil(width / 3));

		for (let length = shown.length; length > 1;) {
			const excess = context.measureText(shown).width / width;

			if (excess <= 1) {
				context.fillText(shown, x, y);
				return excess * width;
			}
			length = Math.min(length - 1, Math.floor(length / excess));
			shown = text.slice(0, length) + "\u2026";
		}
		return 0;
	},

	tooltip: {
		node: null,

		// Beside the pointer of this event: a title, and rows of [label, value].
		show(event, title, rows = []) {
			this.node ??= document.body.appendChild(katra.element("div.tooltip"));
			const place = (at, size, room) =>
				Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size) + "px";
			const { clientWidth, clientHeight } = document.documentElement;

			this.node.replaceChildren(katra.element("b", title), katra.pairs(rows));
			this.node.hidden = false;
			this.node.style.left = place(event.clientX, this.node.offsetWidth, clientWidth);
			this.node.style.top = place(event.clientY, this.node.offsetHeight, clientHeight);
		},

		hide() {
			if (this.node)
				this.node.hidden = true;
		},
	},
};

// After a tap, nothing else would take the tooltip away.
for (const type of ["pointerdown", "scroll"])
	addEventListener(type, () => katra.tooltip.hide(), true);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => katra.colours.clear());
