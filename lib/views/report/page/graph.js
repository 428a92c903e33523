// SPDX-License-Identifier: MIT
// A swapchain's frames, and their two charts. Times are in microseconds since the trace began.
/* global katra */
"use strict";

katra.Frames = class {
	constructor(runs) {
		const count = runs.reduce((sum, run) => sum + run.durations.length, 0);
		let at = 0;

		this.count = count;
		this.numbers = new Float64Array(count);
		this.starts = new Float64Array(count);
		this.durations = new Float64Array(count);
		this.causes = new Int8Array(count).fill(-1);
		this.normals = new Map();
		for (const run of runs) {
			let time = run.start;

			for (const [offset, cause, normal] of run.late) {
				this.causes[at + offset] = cause;
				this.normals.set(at + offset, normal);
			}
			run.durations.forEach((duration, offset) => {
				this.numbers[at] = run.number + offset;
				this.starts[at] = time;
				this.durations[at++] = duration;
				time += duration;
			});
		}
		this.hitches = [...this.normals.keys()];
	}

	end(index) {
		return this.starts[index] + this.durations[index];
	}

	// The first frame that ends after this time, or count.
	find(time) {
		let [low, high] = [0, this.count];

		while (low < high) {
			const middle = (low + high) >> 1;

			if (this.end(middle) <= time)
				low = middle + 1;
			else
				high = middle;
		}
		return low;
	}
};

// A logarithmic axis, so that a loading screen does not flatten the rest.
katra.logAxis = (low, high, from, to) => {
	const place = value => from + (to - from) * Math.log(Math.max(value, low) / low) / Math.log(high / low);
	const factors = Math.abs(place(2 * low) - from) > (to > from ? 44 : 15) ? [1, 2, 5] : [1];

	place.ticks = Array.from({ length: 14 }, (_, power) => factors.map(factor => factor * 10 ** power))
		.flat().filter(value => value >= low && value <= high);
	return place;
};

katra.formatTick = us => us >= 1e6 ? `${us / 1e6} s` : `${us / 1e3} ms`;

katra.drawTick = (context, view, x, y, text) => {
	context.fillStyle = katra.colour("muted");
	context.textAlign = "left";
	context.fillRect(Math.round(x), y - 8, 1, 12);
	if (x + 4 + context.measureText(text).width <= view.width)
		context.fillText(text, x + 4, y);
};

// Labels the horizontal axis of a viewport, whose values are `scale` to the unit.
katra.drawRuler = (context, view, y, scale, unit) => {
	for (const tick of view.ticks(90))
		katra.drawTick(context, view, view.toX(tick), y, `${+(tick / scale).toFixed(6)} ${unit}`);
};

katra.Graph = class {
	// colours holds a colour's name for each cause; describe(index) gives a tooltip's arguments.
	constructor(canvas, { colours, describe, select }) {
		Object.assign(this, { colours, selected: -1 });
		this.view = new katra.Viewport(canvas, {
			left: 56,
			draw: context => this.frames && this.draw(context),
			hover: (x, y, event) => this.pick(x) >= 0 && katra.tooltip.show(event, ...describe(this.pick(x))),
			click: x => this.pick(x) >= 0 && select(this.pick(x)),
		});
	}

	show(frames, medianUs) {
		Object.assign(this, { frames, selected: -1, low: Math.max(1, medianUs / 4) });
		Object.assign(this.view, { min: frames.starts[0], max: frames.end(frames.count - 1), minSpan: 4 * medianUs });
		this.view.reset();
	}

	select(index) {
		const { view, frames } = this;
		const middle = frames.starts[index] + frames.durations[index] / 2;
		const half = (view.end - view.start) / 2;

		this.selected = index;
		if (frames.end(index) < view.start || frames.starts[index] > view.end)
			view.show(middle - half, middle + half);
		view.redraw();
	}

	// The frames that touch these pixels, as [first, past the last].
	between(left, right) {
		const { view, frames } = this;
		const last = frames.find(view.toValue(right));

		return [frames.find(view.toValue(Math.max(left, view.left))),
			frames.starts[last] <= view.toValue(right) ? last + 1 : last];
	}

	// The worst hitch near a pixel, or else the longest frame under it, or -1.
	pick(x) {
		const { durations, causes } = this.frames;

		for (const [reach, late] of [[1, true], [5, true], [0.5, false]]) {
			const [first, end] = this.between(x - reach, x + reach);
			let best = -1;

			for (let i = first; i < end; i++) {
				if ((!late || causes[i] >= 0) && (best < 0 || durations[i] > durations[best]))
					best = i;
			}
			if (best >= 0)
				return best;
		}
		return -1;
	}

	// For each pixel, the longest steady frame and the longest hitch that start in it.
	columns() {
		const { view, frames: { starts, durations, causes } } = this;
		const [first, end] = this.between(view.left, view.width);
		const [steady, late] = [0, 1].map(() => new Int32Array(view.width + 1).fill(-1));
		const scale = view.scale;

		for (let i = first; i < end; i++) {
			const column = Math.max(0, Math.floor((starts[i] - view.start) * scale));
			const row = causes[i] < 0 ? steady : late;

			if (row[column] < 0 || durations[i] > durations[row[column]])
				row[column] = i;
		}
		return [steady, late].map(row => [...row].filter(index => index >= 0));
	}

	draw(context) {
		const { view, frames } = this;
		const [steady, late] = this.columns();
		const longest = Math.max(8 * this.low, ...[...steady, ...late].map(i => frames.durations[i]));
		const floor = view.height - 20;
		const toY = katra.logAxis(this.low, longest, floor, 14);
		const bar = (index, least) => {
			const x = Math.max(view.left, Math.floor(view.toX(frames.starts[index])));
			const width = Math.min(view.width, Math.floor(view.toX(frames.end(index)))) - x;
			const y = Math.min(toY(frames.durations[index]), floor - 1);

			return [x, y, Math.max(least, width > 4 ? width - 1 : width), floor - y];
		};

		context.textAlign = "right";
		for (const tick of toY.ticks) {
			context.fillStyle = katra.colour("line");
			context.fillRect(view.left, Math.round(toY(tick)), view.width, 1);
			context.fillStyle = katra.colour("muted");
			context.fillText(katra.formatTick(tick), view.left - 6, toY(tick));
		}
		katra.drawRuler(context, view, floor + 10, 1e6, "s");
		context.fillStyle = katra.colour("neutral");
		context.globalAlpha = 0.5;
		steady.forEach(index => context.fillRect(...bar(index, 1)));
		context.globalAlpha = 1;
		for (const index of late) {
			context.fillStyle = katra.colour(this.colours[frames.causes[index]]);
			context.fillRect(...bar(index, 2));
		}
		if (frames.end(this.selected) > view.start && frames.starts[this.selected] < view.end) {
			const [x, y, width] = bar(this.selected, 2);

			context.fillStyle = katra.colour("text");
			context.fill(new Path2D(`M${x + width / 2} ${y - 3}l-6 -9h12z`));
		}
	}
};

// Both axes are logarithmic: hitches are few, and long.
katra.Histogram = class {
	constructor(canvas, colours) {
		this.colours = colours;
		this.view = new katra.Viewport(canvas, {
			left: 56,
			minSpan: 8,
			draw: context => this.bins && this.draw(context),
			hover: (x, y, event) => this.hover(this.bins[Math.floor(this.view.toValue(x))], event),
		});
	}

	show(frames) {
		const count = 64;
		const low = Math.max(1, frames.durations.reduce((a, b) => Math.min(a, b))) / 1.5;
		const high = Math.max(1, frames.durations.reduce((a, b) => Math.max(a, b))) * 1.5;
		const toBin = katra.logAxis(low, high, 0, count);
		const edge = bin => low * (high / low) ** (bin / count);

		Object.assign(this, { low, high });
		this.bins = Array.from({ length: count }, (_, bin) =>
			({ from: edge(bin), to: edge(bin + 1), frames: 0, late: this.colours.map(() => 0) }));
		frames.durations.forEach((duration, index) => {
			const bin = this.bins[Math.floor(toBin(duration))];

			bin.frames++;
			if (frames.causes[index] >= 0)
				bin.late[frames.causes[index]]++;
		});
		this.view.max = count;
		this.view.reset();
	}

	hover(bin, event) {
		if (!bin)
			return;
		katra.tooltip.show(event, [bin.from, bin.to].map(us => katra.formatDuration(us * 1e3)).join(" to "),
			[["frames", katra.formatCount(bin.frames)],
				["hitches", katra.formatCount(bin.late.reduce((a, b) => a + b))]]);
	}

	draw(context) {
		const { view, bins } = this;
		const floor = view.height - 20;
		const toY = katra.logAxis(0.5, Math.max(2, ...bins.map(bin => bin.frames)), floor, 8);
		const toX = katra.logAxis(this.low, this.high, view.toX(0), view.toX(bins.length));

		bins.forEach((bin, index) => {
			const height = floor - toY(bin.frames);
			let y = floor - height;

			context.fillStyle = katra.colour("neutral");
			context.fillRect(view.toX(index), y, view.scale - 1, height);
			bin.late.forEach((count, cause) => {
				const share = count && height * count / bin.frames;

				context.fillStyle = katra.colour(this.colours[cause]);
				context.fillRect(view.toX(index), y, view.scale - 1, share);
				y += share;
			});
		});
		toX.ticks.forEach(tick => katra.drawTick(context, view, toX(tick), floor + 10, katra.formatTick(tick)));
		context.fillStyle = katra.colour("muted");
		context.clearRect(0, 0, view.left, view.height);
		context.textAlign = "right";
		toY.ticks.forEach(tick => context.fillText(katra.formatCount(tick), view.left - 6, toY(tick)));
	}
};
