// SPDX-License-Identifier: MIT
// One frame's threads, with the critical path over them. Times are ns since the frame began.
/* global katra */

katra.Threads = class {
	static ROW = 26;
	static TOP = 20;
	static ROWS_MAX = 200;
	// A thread off the path is idle if it waited for all but this share of the frame. Wine has dozens.
	static IDLE_SHARE = 0.01;
	// How solid each thread state is drawn: unknown, running, runnable, blocked.
	static SOLIDITY = [0.3, 0.65, 0.35, 0.12];

	constructor(canvas, data) {
		Object.assign(this, { canvas, data, rows: [], path: [], unfolded: false });
		this.view = new katra.Viewport(canvas, {
			labels: 160,
			minSpan: 1000,
			draw: context => this.draw(context),
			hover: (x, y, event) => this.hover(x, y, event),
		});
	}

	// The wait chain comes first, then the rest of the path, then the busiest.
	show(detail) {
		const rows = new Map();
		const rowOf = tid => rows.get(tid) ?? rows.set(tid, {
			tid, name: `${detail.names[tid] || "thread"} (${tid})`, activities: [], link: 0, onPath: 0, busy: 0,
		}).get(tid);
		const spelt = (text, field) => typeof text === "number" ? detail.activities[text][field] : text;
		let time = 0;

		this.path = detail.segments.map(([tid, duration, state, cause]) => {
			rowOf(tid).onPath += duration;
			time += duration;
			return { row: rowOf(tid), start: time - duration, duration, state, cause: this.data.causes[cause] };
		});
		for (const [tid, start, duration, state, waits, label, file = ""] of detail.activities) {
			rowOf(tid).activities.push({ start, duration, state, label: spelt(label, 5), file: spelt(file, 6) });
			rowOf(tid).busy += waits ? 0 : duration;
		}
		detail.chain.forEach(([tid], at) => {
			if (rows.has(tid))
				rowOf(tid).link ||= detail.chain.length - at;
		});
		const isIdle = row => !row.link && !row.onPath && row.busy < detail.duration * katra.Threads.IDLE_SHARE;

		this.all = [...rows.values()].sort((a, b) => b.link - a.link || b.onPath - a.onPath || b.busy - a.busy);
		this.idle = this.all.filter(isIdle).length;
		this.summed = detail.summed;
		this.view.max = detail.duration;
		this.view.reset();
		this.unfold(this.unfolded);
	}

	// Shows the idle threads too, or hides them.
	unfold(unfolded) {
		const { ROW, TOP, ROWS_MAX } = katra.Threads;

		this.unfolded = unfolded;
		this.all.forEach((row, index) => { row.y = TOP + index * ROW; });
		this.rows = this.all.slice(0, this.all.length - (unfolded ? 0 : this.idle));
		this.omitted = this.rows.splice(ROWS_MAX).length;
		this.canvas.style.height = `${TOP + this.rows.length * ROW}px`;
		this.view.redraw();
	}

	// The calls and files that a segment of the path spent its time in, the longest first.
	placesOf({ row, start, duration }) {
		const times = new Map();

		for (const each of this.summed ? [] : row.activities) {
			const overlap = Math.min(start + duration, each.start + each.duration) - Math.max(start, each.start);
			const place = katra.Threads.placeOf(each);

			if (overlap > 0 && place)
				times.set(place, (times.get(place) ?? 0) + overlap);
		}
		return [...times.keys()].sort((a, b) => times.get(b) - times.get(a));
	}

	static placeOf({ label, file }) {
		return [label, file].filter(Boolean).join(": ");
	}

	hover(x, y, event) {
		const row = this.rows[Math.floor((y - katra.Threads.TOP) / katra.Threads.ROW)];
		const time = this.view.toValue(x);
		const under = part => part.start <= time && time < part.start + part.duration;
		const activity = row?.activities.find(under);
		const segment = this.path.find(under);
		const lines = [];

		if (!row || x < this.view.left)
			return;
		if (activity) {
			lines.push([this.data.states[activity.state], katra.formatDuration(activity.duration)]);
			if (katra.Threads.placeOf(activity))
				lines.push(["in", katra.Threads.placeOf(activity)]);
		}
		if (segment?.row === row)
			lines.push(["critical path", `${segment.cause.label}, ${katra.formatDuration(segment.duration)}`]);
		katra.tooltip.show(event, row.name, lines);
	}

	// The left edge and the width of what is in view of a stretch of time, or null.
	place({ start, duration }) {
		const { view } = this;
		const x = Math.max(view.left, view.toX(start));
		const width = Math.min(view.width, view.toX(start + duration)) - x;

		return width > 0 ? [x, Math.max(width, 0.75)] : null;
	}

	label(context, text, x, row, width) {
		if (width >= 64)
			katra.fitText(context, text, x + 4, row.y + katra.Threads.ROW / 2, width - 8);
	}

	drawRow(context, row) {
		const { ROW, SOLIDITY } = katra.Threads;

		context.fillStyle = katra.colour(row.link || row.onPath ? "text" : "muted");
		katra.fitText(context, row.name, 0, row.y + ROW / 2, this.view.left - 8);
		for (const activity of row.activities) {
			const [x, width] = this.place(activity) ?? [];
			const state = this.data.states[activity.state];

			if (!width)
				continue;
			context.fillStyle = katra.colour("neutral");
			context.globalAlpha = SOLIDITY[activity.state];
			context.fillRect(x, row.y + 3, width > 4 ? width - 1 : width, ROW - 6);
			context.globalAlpha = 1;
			context.fillStyle = katra.colour(state === "blocked" ? "muted" : "text");
			this.label(context, [activity.state ? state : "", activity.label].filter(Boolean).join(": "), x, row, width);
		}
	}

	drawPath(context) {
		const { ROW } = katra.Threads;
		const line = new Path2D();

		for (const segment of this.path) {
			const [x, width] = this.place(segment) ?? [];
			const y = segment.row.y;

			if (!width)
				continue;
			context.fillStyle = katra.colour(segment.cause.name);
			context.fillRect(x, y + 3, width, ROW - 6);
			context.fillStyle = katra.colour("on-series");
			this.label(context, segment.cause.label + (width > 180 ? `, ${katra.formatDuration(segment.duration)}` : ""),
				x, segment.row, width);
			line.lineTo(x, y + ROW - 3);
			line.lineTo(x + width, y + ROW - 3);
		}
		context.strokeStyle = katra.colour("text");
		context.lineWidth = this.path.length > 200 ? 0.5 : 1.5;
		context.stroke(line);
	}

	draw(context) {
		katra.drawRuler(context, this.view, 9, 1e6, "ms");
		this.rows.forEach(row => this.drawRow(context, row));
		// Sums laid end to end would cover what the threads did at those times.
		if (!this.summed)
			this.drawPath(context);
	}
};
