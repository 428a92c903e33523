// SPDX-License-Identifier: MIT
/* global katra */

// A canvas whose horizontal axis can be zoomed and panned: by wheel, pinch or buttons, by dragging,
// and with W, A, S and D. Give the canvas its height in CSS. Coordinates are CSS pixels.
//
//   min, max   the ends of the axis
//   minSpan    the least of it that the view may show
//   labels     pixels at the left that are not part of the axis; fewer on a narrow canvas
//   draw       (context, viewport): paints the cleared canvas
//   hover      (x, y, event): optional; the tooltip is hidden before each call
//   click      (x, y, event): optional; without it, a tap is a hover
//   scroll     (pixels): optional; takes vertical drags of the mouse
//   anchor     (): optional; the value that keys and buttons zoom to, if that is in view
katra.Viewport = class {
	static FONT = "12px system-ui, sans-serif";
	static STEP = 1.5;
	static LABELS_SHARE = 0.35;
	// A press that moves less than this is a click. A finger is less steady than a mouse.
	static SLOP = { mouse: 4, other: 10 };
	static hovered = null;

	constructor(canvas, options) {
		Object.assign(this, { canvas, min: 0, max: 1, minSpan: 1, labels: 0 }, options);
		this.start = this.min;
		this.end = this.max;
		this.pointers = new Map();
		this.measure();
		canvas.tabIndex = 0;
		canvas.style.touchAction = "pan-y";
		canvas.addEventListener("wheel", event => this.onWheel(event), { passive: false });
		canvas.addEventListener("pointerdown", event => this.onPress(event));
		canvas.addEventListener("pointermove", event => this.onMove(event));
		canvas.addEventListener("pointerup", event => this.onRelease(event));
		canvas.addEventListener("pointercancel", event => this.pointers.delete(event.pointerId));
		canvas.addEventListener("pointerleave", event => this.onLeave(event));
		canvas.addEventListener("keydown", event => this.onKey(event, true));
		new ResizeObserver(() => this.redraw()).observe(canvas);
		matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
	}

	// While no chart has the focus, the keys go to the one under the mouse, or else to this one.
	takeKeys() {
		addEventListener("keydown", event => {
			if (!event.defaultPrevented)
				(katra.Viewport.hovered ?? this).onKey(event, false);
		});
	}

	// Buttons to zoom out, to zoom in and to show all. Their ids start with the prefix.
	buttons(prefix = "") {
		const button = (id, text, label, onclick) => {
			const node = Object.assign(katra.element("button", text), { id: prefix + id, title: label, onclick });

			node.setAttribute("aria-label", label);
			return node;
		};

		return katra.element("span.buttons",
			button("zoom-out", "\u2212", "Zoom out", () => this.zoom(1 / 2)),
			button("zoom-in", "+", "Zoom in", () => this.zoom(2)),
			button("reset", "Show all", "Show all", () => this.reset()));
	}

	// Pixels for each unit of the axis.
	get scale() {
		return Math.max(1, this.width - this.left) / (this.end - this.start || 1);
	}

	toX(value) {
		return this.left + (value - this.start) * this.scale;
	}

	toValue(x) {
		return this.start + (x - this.left) / this.scale;
	}

	clampSpan(span) {
		return Math.min(Math.max(span, this.minSpan), this.max - this.min);
	}

	show(start, end) {
		const span = this.clampSpan(end - start);

		this.start = Math.max(this.min, Math.min((start + end - span) / 2, this.max - span));
		this.end = this.start + span;
		this.redraw();
	}

	reset() {
		this.show(this.min, this.max);
	}

	// A factor above 1 zooms in. What is at x stays there.
	zoom(factor, x) {
		const anchor = this.anchor?.();
		const fixed = x !== undefined ? this.toValue(x) :
			anchor >= this.start && anchor <= this.end ? anchor : (this.start + this.end) / 2;
		const span = this.clampSpan((this.end - this.start) / factor);
		const start = fixed - (fixed - this.start) * span / (this.end - this.start || 1);

		this.show(start, start + span);
	}

	canZoom(factor) {
		const span = this.end - this.start;

		return Math.abs(this.clampSpan(span / factor) - span) > span * 1e-6;
	}

	pan(pixels) {
		this.show(this.start + pixels / this.scale, this.end + pixels / this.scale);
	}

	// Round values in view, at least this many pixels apart: powers of two for bytes.
	ticks(pixels, binary = false) {
		const least = pixels / this.scale;
		const decade = 10 ** Math.floor(Math.log10(least));
		const step = binary ? 2 ** Math.max(0, Math.ceil(Math.log2(least))) :
			decade * [1, 2, 5, 10].find(factor => decade * factor >= least);

		return this.multiples(step);
	}

	multiples(step) {
		const first = Math.ceil(this.start / step);
		const length = Math.floor(this.end / step) - first + 1;

		return Array.from({ length }, (_, index) => (first + index) * step);
	}

	// Any number of calls paint once, at the next frame.
	redraw() {
		this.pending ||= requestAnimationFrame(() => this.paint());
	}

	measure() {
		this.width = this.canvas.clientWidth;
		this.height = this.canvas.clientHeight;
		this.left = Math.min(this.labels, Math.floor(this.width * katra.Viewport.LABELS_SHARE));
	}

	paint() {
		const context = this.canvas.getContext("2d");

		this.pending = 0;
		this.measure();
		if (!this.width || !this.height)
			return;
		this.canvas.width = Math.round(this.width * devicePixelRatio);
		this.canvas.height = Math.round(this.height * devicePixelRatio);
		context.scale(devicePixelRatio, devicePixelRatio);
		context.font = katra.Viewport.FONT;
		context.textBaseline = "middle";
		this.draw(context, this);
	}

	// A turn that would change nothing is left to the browser, which scrolls.
	onWheel(event) {
		const unit = event.deltaMode ? 30 : 1;
		const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
		const factor = Math.exp(-dy * (event.ctrlKey ? 0.01 : 0.003));
		const pans = event.shiftKey || Math.abs(dx) > Math.abs(dy);

		if (event.offsetX < this.left || !(pans || event.ctrlKey || this.canZoom(factor)))
			return;
		event.preventDefault();
		katra.tooltip.hide();
		if (pans)
			this.pan(dx || dy);
		else
			this.zoom(factor, event.offsetX);
	}

	onPress(event) {
		if (event.button)
			return;
		this.pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
		this.moved = this.pointers.size > 1;
		this.canvas.setPointerCapture(event.pointerId);
	}

	onMove(event) {
		const { SLOP } = katra.Viewport;
		const last = this.pointers.get(event.pointerId);
		const other = [...this.pointers.values()].find(each => each !== last);

		katra.tooltip.hide();
		if (!last) {
			katra.Viewport.hovered = this;
			this.hover?.(event.offsetX, event.offsetY, event);
			return;
		}
		const [dx, dy] = [last.x - event.clientX, last.y - event.clientY];
		const apart = () => Math.max(1, Math.hypot(last.x - other.x, last.y - other.y));
		const before = other && apart();

		if (!this.moved && Math.hypot(dx, dy) < (SLOP[event.pointerType] ?? SLOP.other))
			return;
		this.moved = true;
		Object.assign(last, { x: event.clientX, y: event.clientY });
		// In a pinch each finger's move is a zoom around the other.
		if (other) {
			this.zoom(apart() / before, other.x - this.canvas.getBoundingClientRect().left);
			return;
		}
		this.pan(dx);
		if (event.pointerType === "mouse")
			this.scroll?.(dy);
	}

	onRelease(event) {
		if (this.pointers.delete(event.pointerId) && !this.moved)
			(this.click ?? this.hover)?.(event.offsetX, event.offsetY, event);
	}

	// A finger leaves as it is lifted, just when what it tapped is to be read.
	onLeave(event) {
		katra.Viewport.hovered = null;
		if (event.pointerType === "mouse")
			katra.tooltip.hide();
	}

	// The arrows and Home belong to the page unless the chart has the focus.
	onKey(event, focused) {
		const { STEP } = katra.Viewport;
		const key = katra.shortcut(event);
		const action = [
			[["w", "+", "="], () => this.zoom(STEP)],
			[["s", "-"], () => this.zoom(1 / STEP)],
			[["a", "arrowleft"], () => this.pan(-this.width / 8)],
			[["d", "arrowright"], () => this.pan(this.width / 8)],
			[["0", "home"], () => this.reset()],
		].find(([keys]) => keys.includes(key));

		if (!action || (!focused && key.length > 1))
			return;
		event.preventDefault();
		action[1]();
	}
};
