// SPDX-License-Identifier: MIT
// A flame graph of a late frame, outermost function at the top. A box's coloured part is what
// normal frames do not have.
/* global katra */

katra.Flames = class {
	static ROW = 20;

	constructor(node) {
		this.node = node;
	}

	// Each flame is [depth, name, ns, normal ns], and comes before those that it calls.
	show(flames, colour, blamed) {
		const free = [0];

		Object.assign(this, { colour, blamed });
		this.boxes = flames.map(([depth, name, ns, normal]) => {
			const start = free[depth];

			free[depth] += ns;
			free[depth + 1] = start;
			return { depth, name, ns, normal, start };
		});
		this.whole = { depth: -1, start: 0, ns: free[0] };
		this.node.style.height = `${katra.Flames.ROW * (free.length - 1)}px`;
		this.zoom(this.whole);
	}

	zoom(focus) {
		const inView = box => box.start < focus.start + focus.ns && box.start + box.ns > focus.start;

		this.focus = focus;
		this.node.replaceChildren(...this.boxes.filter(inView).map(box => this.draw(box)));
	}

	draw(box) {
		const { focus } = this;
		const node = katra.element(box.name === this.blamed ? "div.flame.blamed" : "div.flame", box.name);
		const grown = 100 * Math.max(0, 1 - box.normal / box.ns);

		Object.assign(node.style, {
			top: `${box.depth * katra.Flames.ROW}px`,
			left: `${100 * Math.max(0, box.start - focus.start) / focus.ns}%`,
			width: `${100 * Math.min(1, box.ns / focus.ns)}%`,
			background: `linear-gradient(to right, var(--${this.colour}) ${grown}%, var(--neutral) ${grown}%)`,
		});
		node.onclick = () => this.zoom(box === focus ? this.whole : box);
		node.onmousemove = event => katra.tooltip.show(event, box.name,
			[["this frame", katra.formatDuration(box.ns)], ["normal", katra.formatDuration(box.normal)]]);
		node.onmouseleave = () => katra.tooltip.hide();
		return node;
	}
};
