// SPDX-License-Identifier: MIT
/* global katra */

// A canvas whose horizontal axis can be zoomed and panned: by wheel or pinch, by dragging, and
// with W, A, S and D. Give the canvas its height in CSS. Coordinates are CSS pixels.
//
//   min, max   the ends of the axis
//   minSpan    the least of it that the view may show
//   left       pixels at the left that are not part of the axis, for labels
//   draw       (context, viewport): paints the cleared canvas
//   hover      (x, y, event): optional; the tooltip is hidden before each call
//   click      (x, y, event): optional
//   scroll     (pixels): optional; takes vertical drags, and the wheel over the labels
katra.Viewport = class {
	constructor(canvas, options) {
		Object.assign(this, { canvas, min: 0, max: 1, minSpan: 1, left: 0 }, options);
		this.start = this.min;
		this.end = this.max;
		this.measure();
		canvas.tabIndex = 0;
		canvas.style.touchAction = this.scroll ? "none" : "pan-y";
		canvas.addEventListener("wheel", event => this.onWheel(event), { passive: false });
		canvas.addEventListener("pointerdown", event => this.onPress(event));
		canvas.addEventListener("pointermove", event => this.onMove(event));
		canvas.addEventListener("pointerup", event => this.onRelease(event));
		canvas.addEventListener("pointercancel", () => { this.drag = null; });
		canvas.addEventListener("pointerleave", () => katra.tooltip.hide());
		canvas.addEventListener("keydown", event => this.onKey(event));
		new ResizeObserver(() => this.redraw()).observe(canvas);
		matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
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
	zoom(factor, x = (this.left + this.width) / 2) {
		const fixed = this.toValue(x);
		const span = this.clampSpan((this.end - this.start) / factor);
		const start = fixed - (fixed - this.start) * span / (this.end - this.start || 1);

		this.show(start, start + span);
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
		context.font = "12px system-ui, sans-serif";
		context.textBaseline = "middle";
		this.draw(context, this);
	}

	onWheel(event) {
		const unit = event.deltaMode ? 30 : 1;
		const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];

		if (event.offsetX < this.left && !this.scroll)
			return;
		event.preventDefault();
		katra.tooltip.hide();
		if (event.offsetX < this.left)
			this.scroll(dy);
		else if (event.shiftKey || Math.abs(dx) > Math.abs(dy))
			this.pan(dx || dy);
		else
			this.zoom(Math.exp(-dy * (event.ctrlKey ? 0.01 : 0.003)), event.offsetX);
	}

	onPress(event) {
		if (event.button)
			return;
		this.drag = { x: event.clientX, y: event.clientY, moved: false };
		this.canvas.setPointerCapture(event.pointerId);
	}

	onMove(event) {
		katra.tooltip.hide();
		if (!this.drag) {
			this.hover?.(event.offsetX, event.offsetY, event);
			return;
		}
		const [dx, dy] = [this.drag.x - event.clientX, this.drag.y - event.clientY];

		if (!this.drag.moved && Math.hypot(dx, dy) < 4)
			return;
		this.drag = { x: event.clientX, y: event.clientY, moved: true };
		this.pan(dx);
		this.scroll?.(dy);
	}

	onRelease(event) {
		if (this.drag && !this.drag.moved)
			this.click?.(event.offsetX, event.offsetY, event);
		this.drag = null;
	}

	onKey(event) {
		const step = this.width / 8;
		const action = [
			[["w", "+", "="], () => this.zoom(1.5)],
			[["s", "-"], () => this.zoom(1 / 1.5)],
			[["a", "arrowleft"], () => this.pan(-step)],
			[["d", "arrowright"], () => this.pan(step)],
			[["0", "home"], () => this.reset()],
		].find(([keys]) => keys.includes(event.key.toLowerCase()));

		if (!action || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		action[1]();
	}
};
