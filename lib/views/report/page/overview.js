// SPDX-License-Identifier: MIT
// The top of the page: the verdict, then freezes, steps and causes, each with what to try.
/* global katra */

katra.Overview = class {
	// The rest of a longer list is folded, so that the graph stays near.
	static CHANGES_SHOWN = 3;
	static CAUSES_SHOWN = 3;

	// reveal(place) shows a frame, and toggle(cause) turns that cause's filter on or off.
	constructor(recording, { reveal, toggle }) {
		Object.assign(this, { recording, reveal, toggle, buttons: new Map() });
		this.showVerdict();
		this.showChanges();
		this.showRanking();
	}

	showVerdict() {
		const { byId, element, words } = katra;
		const { data, report, triggers } = this.recording;
		const length = katra.formatDuration(report.end_ns - report.start_ns);

		byId("verdict").textContent = this.recording.verdict();
		byId("aside").textContent = words.inMinutes(data.aside ?? "");
		byId("source").textContent = [document.title, data.command.slice(0, 200), length, data.machine].filter(Boolean).join(" \u00b7 ");
		byId("notes").append(...this.recording.notes().map(text => element("p", text)));
		byId("aside").before(...triggers.map(each =>
			element("p", `This snapshot was taken for frame ${each.frame}, of ${words.ms(each.duration_ns)}: `,
				...words.chain(each.chain), this.doubt(each))));
	}

	doubt({ certainty }) {
		return certainty === "certain" ? "" : katra.element("span.warning", ` This is ${certainty}.`);
	}

	// A click anywhere on it is one on its button, unless it ends a selection of text.
	finding(title, figures, what, advice, act) {
		const button = katra.element("button.title", title);
		const node = katra.element("div.finding", katra.element("div", button, katra.element("p.muted", figures)),
			katra.element("div", ...what), advice ? katra.words.advice(advice) : "");

		node.onclick = event => void ((button.contains(event.target) || getSelection().isCollapsed) && act());
		return node;
	}

	list(id, findings, most, noun) {
		const panel = katra.byId(id);
		const rest = findings.length > most + 1 ? findings.splice(most) : [];

		panel.hidden = !findings.length;
		panel.append(...findings);
		if (rest.length)
			panel.append(katra.element("details", katra.element("summary", `${rest.length} more ${noun}`), ...rest));
	}

	change(title, each, slower) {
		const { element, words } = katra;
		const cause = this.recording.causes[each.cause];

		return this.finding(title, words.badge(cause), [
			element("p", slower ? "" : "Until then: ", cause.meaning),
			element("p.muted", ...words.chain(each.chain), this.doubt(each)),
		], slower && each, () => this.reveal(each.place ?? this.recording.placeOf(each)));
	}

	// Freezes come first, and then the steps that slowed the game most.
	showChanges() {
		const { freezes, steps } = this.recording;
		const slowing = step => step.after_ns - step.before_ns;

		this.list("changes", [
			...freezes.map(each => this.change(katra.words.freeze(each), each, true)),
			...[...steps].sort((a, b) => slowing(b) - slowing(a))
				.map(each => this.change(katra.words.step(each), each, slowing(each) > 0)),
		], katra.Overview.CHANGES_SHOWN, "changes");
	}

	rank(rank) {
		const { element, words } = katra;
		const cause = this.recording.causes[rank.cause];
		const unsure = rank.unsure && cause.name !== "unknown" ? ` (${katra.formatCount(rank.unsure)} not certain)` : "";
		const node = this.finding(words.badge(cause),
			`${words.hitches(rank.hitches)}${unsure}, ${katra.formatDuration(rank.lost_ns)} lost, ${words.percent(rank.lost_ns, this.recording.lost)}`,
			[element("p", cause.meaning, " ", element("span.muted.term", `(${cause.label})`)),
				element("p.culprit", element("span.muted", "Worst culprit: "), words.culpritOf(rank))],
			rank, () => this.toggle(rank.cause));

		node.dataset.cause = cause.name;
		node.title = "Show only these hitches";
		this.buttons.set(rank.cause, node.querySelector("button"));
		return node;
	}

	showRanking() {
		const { ranking, duringPlay } = this.recording;

		katra.byId("why").textContent = duringPlay ? "Why frames were late" : "Why frames were late during start-up and loading";
		this.list("ranking", ranking.map(rank => this.rank(rank)), katra.Overview.CAUSES_SHOWN, "causes");
	}

	filter(cause) {
		this.buttons.forEach((button, each) => {
			button.setAttribute("aria-pressed", each === cause);
			button.closest(".finding").classList.toggle("chosen", each === cause);
		});
	}
};
