// SPDX-License-Identifier: MIT
// The GPU's rings and the display, from a frame's start until it was shown. Times are ns since then.
/* global katra */

katra.GpuTracks = class {
	static ROW = 22;
	static TOP = 20;
	static ROWS_MAX = 24;
	// By enum gpu_mark_kind.
	static KINDS = [
		{ colour: "gpu_wait", text: "the game's work" },
		{ colour: "gpu_rival", text: "another program's work" },
		{ colour: "gpu_memory", text: "memory being moved" },
		{ colour: "muted", text: "a refresh" },
		{ colour: "compositor", text: "shown" },
	];

	// It fills @panel, and hides that while a frame has nothing to show.
	constructor(panel) {
		const canvas = katra.element("canvas");

		canvas.setAttribute("role", "img");
		canvas.setAttribute("aria-label", "What the GPU and the display did during the frame.");
		panel.append(katra.element("h2", "The GPU and the display"), canvas);
		Object.assign(this, { panel, canvas, rows: [] });
		this.view = new katra.Viewport(canvas, {
			labels: 160,
			minSpan: 1000,
			draw: context => this.draw(context),
			hover: (x, y, event) => this.hover(x, y, event),
		});
	}

	show(detail) {
		const { ROW, TOP, ROWS_MAX, KINDS } = katra.GpuTracks;
		const lanes = new Map();

		this.panel.hidden = !detail?.gpu?.length;
		if (this.panel.hidden)
			return;
		this.presented = this.view.max = detail.duration;
		for (const [lane, start, duration, kind, label] of detail.gpu) {
			if (!lanes.has(lane))
				lanes.set(lane, []);
			lanes.get(lane).push({ start, duration, label, kind: KINDS[kind] });
			this.view.max = Math.max(this.view.max, start + duration);
		}
		this.rows = [...lanes].slice(0, ROWS_MAX).map(([name, marks], index) => ({ name, marks, y: TOP + index * ROW }));
		this.canvas.style.height = `${TOP + this.rows.length * ROW}px`;
		this.view.reset();
	}

	// A moment is drawn three pixels wide, and stays inside the right edge.
	extent({ start, duration }) {
		const { view } = this;
		const right = Math.min(view.toX(start + duration), view.width);
		const left = Math.max(view.toX(start), view.left);

		if (right < left)
			return null;
		return duration ? [left, Math.max(right - left, 0.75)] : [Math.min(left, view.width - 3), 3];
	}

	hover(x, y, event) {
		const row = this.rows[Math.floor((y - katra.GpuTracks.TOP) / katra.GpuTracks.ROW)];
		const mark = row?.marks.find(each => {
			const [left, width] = this.extent(each) ?? [];

			return left - 2 <= x && x <= left + width + 2;
		});

		if (mark) {
			katra.tooltip.show(event, mark.label || row.name,
				[[mark.kind.text, mark.duration ? katra.formatDuration(mark.duration) : `at ${katra.formatDuration(mark.start)}`]]);
		}
	}

	draw(context) {
		const { ROW, TOP } = katra.GpuTracks;

		katra.drawRuler(context, this.view, 9, 1e6, "ms");
		for (const row of this.rows) {
			context.fillStyle = katra.colour("text");
			katra.fitText(context, row.name, 0, row.y + ROW / 2, this.view.left - 8);
			for (const mark of row.marks) {
				const [left, width] = this.extent(mark) ?? [];

				if (!width)
					continue;
				context.fillStyle = katra.colour(mark.kind.colour);
				context.fillRect(left, row.y + 3, width > 4 ? width - 1 : width, ROW - 6);
				context.fillStyle = katra.colour("on-series");
				if (width >= 64)
					katra.fitText(context, mark.label || mark.kind.text, left + 4, row.y + ROW / 2, width - 8);
			}
		}
		const [present] = this.extent({ start: this.presented, duration: 0 }) ?? [];

		context.fillStyle = katra.colour("text");
		if (present && this.presented < this.view.max)
			context.fillRect(present, TOP, 1, this.rows.length * ROW);
	}
};
