// SPDX-License-Identifier: MIT
// The two charts of a swapchain's frames. Times are in microseconds since the trace began.
/* global katra */

// A logarithmic axis, so that a loading screen does not flatten the rest.
katra.logAxis = (low, high, from, to) => {
	const place = value => from + (to - from) * Math.log(Math.max(value, low) / low) / Math.log(high / low);
	const factors = Math.abs(place(2 * low) - from) > (to > from ? 44 : 15) ? [1, 2, 5] : [1];

	place.ticks = Array.from({ length: 14 }, (_, power) => factors.map(factor => factor * 10 ** power))
		.flat().filter(value => value >= low && value <= high);
	return place;
};

katra.TICK_PIXELS = 72;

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
	for (const tick of view.ticks(katra.TICK_PIXELS))
		katra.drawTick(context, view, view.toX(tick), y, `${+(tick / scale).toFixed(6)} ${unit}`);
};

// The same for a recording's time. Past its first minute, that is in minutes and seconds.
katra.drawClock = (context, view, y) => {
	const least = katra.TICK_PIXELS / view.scale / 1e6;
	const step = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].find(each => each >= least);

	if (view.max < 60e6) {
		katra.drawRuler(context, view, y, 1e6, "s");
		return;
	}
	for (const tick of least > 0.5 && step ? view.multiples(step * 1e6) : view.ticks(katra.TICK_PIXELS))
		katra.drawTick(context, view, view.toX(tick), y, katra.words.clock(tick, 4).replace(/\.?0{0,4}$/, ""));
};

katra.Graph = class {
	// How many pixels from a hitch still select it.
	static REACH = { mouse: 5, other: 16 };

	// colours holds a colour's name for each cause; describe(index) gives a tooltip's arguments.
	constructor(canvas, { colours, describe, select }) {
		const { REACH } = katra.Graph;

		Object.assign(this, { colours, selected: -1, cause: -1 });
		this.view = new katra.Viewport(canvas, {
			labels: 56,
			draw: context => this.frames && this.draw(context),
			hover: (x, y, event) => this.pick(x) >= 0 && katra.tooltip.show(event, ...describe(this.pick(x))),
			click: (x, y, event) => {
				const index = this.pick(x, REACH[event.pointerType] ?? REACH.other);

				if (index >= 0)
					select(index);
			},
			anchor: () => this.frames.starts[this.selected] + this.frames.durations[this.selected] / 2,
		});
	}

	// Steps are times to mark. A view that was zoomed in stays where it is, if these frames are there.
	show(frames, medianUs, steps) {
		const { view } = this;
		const zoomed = this.frames && view.canZoom(1 / 2);

		Object.assign(this, { frames, steps, selected: -1,
			low: Math.max(1, Math.min(medianUs / 4, frames.fastestStretch() / 2)) });
		Object.assign(view, { min: frames.starts[0], max: frames.end(frames.count - 1), minSpan: 4 * medianUs });
		if (zoomed)
			view.show(view.start, view.end);
		else
			view.reset();
	}

	// Marks only the hitches of this cause, or with -1 all.
	filter(cause) {
		this.cause = cause;
		this.view.redraw();
	}

	isMarked(index) {
		return this.cause < 0 ? this.frames.causes[index] >= 0 : this.frames.causes[index] === this.cause;
	}

	inView(index) {
		return this.frames.end(index) > this.view.start && this.frames.starts[index] < this.view.end;
	}

	select(index) {
		const { view, frames } = this;
		const middle = frames.starts[index] + frames.durations[index] / 2;
		const half = (view.end - view.start) / 2;

		this.selected = index;
		if (!this.inView(index))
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
	pick(x, furthest = katra.Graph.REACH.mouse) {
		const { durations } = this.frames;

		for (const [reach, late] of [[1, true], [furthest, true], [0.5, false]]) {
			const [first, end] = this.between(x - reach, x + reach);
			let best = -1;

			for (let i = first; i < end; i++) {
				if ((!late || this.isMarked(i)) && (best < 0 || durations[i] > durations[best]))
					best = i;
			}
			if (best >= 0)
				return best;
		}
		return -1;
	}

	// For each pixel, the longest plain frame and the longest marked one that start in it.
	columns() {
		const { view, frames: { starts, durations } } = this;
		const [first, end] = this.between(view.left, view.width);
		const [steady, late] = [0, 1].map(() => new Int32Array(view.width + 1).fill(-1));
		const scale = view.scale;

		for (let i = first; i < end; i++) {
			const column = Math.max(0, Math.floor((starts[i] - view.start) * scale));
			const row = this.isMarked(i) ? late : steady;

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
		katra.drawClock(context, view, floor + 10);
		context.fillStyle = katra.colour("neutral");
		context.globalAlpha = this.cause < 0 ? 0.5 : 0.3;
		steady.forEach(index => context.fillRect(...bar(index, 1)));
		context.globalAlpha = 1;
		for (const index of late) {
			context.fillStyle = katra.colour(this.colours[frames.causes[index]]);
			context.fillRect(...bar(index, 2));
		}
		context.fillStyle = katra.colour("accent");
		for (const time of this.steps.filter(each => each >= view.start && each <= view.end)) {
			for (let y = 14; y < floor; y += 8)
				context.fillRect(Math.floor(view.toX(time)), y, 1, 4);
		}
		if (this.inView(this.selected)) {
			const [x, y, width] = bar(this.selected, 2);

			context.fillStyle = katra.colour("text");
			context.fill(new Path2D(`M${x + width / 2} ${y - 3}l-6 -9h12z`));
		}
	}
};

// Both axes are logarithmic: hitches are few, and long. Each edge in a bar reads true on the axis:
// the top of the colours is the number of hitches, and the top of the grey that of all frames.
katra.Histogram = class {
	constructor(canvas, colours) {
		Object.assign(this, { colours, cause: -1 });
		this.view = new katra.Viewport(canvas, {
			labels: 56,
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

	filter(cause) {
		this.cause = cause;
		this.view.redraw();
	}

	// [cause, count], the rarest first: at the bottom of the axis, few still get some height.
	hitchesIn(bin) {
		return [...bin.late.entries()].filter(([cause, count]) => count && (this.cause < 0 || cause === this.cause))
			.sort((a, b) => a[1] - b[1]);
	}

	hover(bin, event) {
		if (!bin)
			return;
		katra.tooltip.show(event, [bin.from, bin.to].map(us => katra.formatDuration(us * 1e3)).join(" to "),
			[["frames", katra.formatCount(bin.frames)],
				["hitches", katra.formatCount(bin.late.reduce((a, b) => a + b))],
				...this.hitchesIn(bin).reverse().map(([cause, count]) =>
					[katra.swatch(this.colours[cause]), katra.formatCount(count)])]);
	}

	draw(context) {
		const { view, bins } = this;
		const floor = view.height - 20;
		const toY = katra.logAxis(0.5, Math.max(2, ...bins.map(bin => bin.frames)), floor, 8);
		const toX = katra.logAxis(this.low, this.high, view.toX(0), view.toX(bins.length));

		bins.forEach((bin, index) => {
			const fill = (colour, from, to) => {
				context.fillStyle = katra.colour(colour);
				context.fillRect(view.toX(index), toY(to), view.scale - 1, toY(from) - toY(to));
			};
			let below = 0;

			context.globalAlpha = 0.5;
			fill("neutral", 0, bin.frames);
			context.globalAlpha = 1;
			for (const [cause, count] of this.hitchesIn(bin)) {
				fill(this.colours[cause], below, below + count);
				below += count;
			}
		});
		toX.ticks.forEach(tick => katra.drawTick(context, view, toX(tick), floor + 10, katra.formatTick(tick)));
		context.fillStyle = katra.colour("muted");
		context.clearRect(0, 0, view.left, view.height);
		context.textAlign = "right";
		toY.ticks.forEach(tick => context.fillText(katra.formatCount(tick), view.left - 6, toY(tick)));
	}
};
