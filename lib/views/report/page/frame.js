// SPDX-License-Identifier: MIT
// The selected frame: what happened and what to try, and then the evidence.
/* global katra */

katra.FramePanel = class {
	// A part of the path is listed if it has this share of the frame.
	static LEAST_SHARE = 1 / 200;
	static PLACES_LISTED = 3;

	constructor(recording, { threads, flames, gpuTracks }) {
		Object.assign(this, { recording, threads, flames, gpuTracks });
		katra.byId("thread-zoom").append(threads.view.buttons("threads-"));
		katra.byId("idle").onclick = () => {
			threads.unfold(!threads.unfolded);
			this.showCaveats();
		};
	}

	// A line on the frame, and the explanation that goes with it, if the page has one.
	describe(place) {
		const { ms, moment } = katra.words;
		const { recording } = this;
		const { durations, causes, normals } = recording.frames[place.swapchain];
		const detail = recording.detailAt(place);
		const normal = detail?.normal ?? normals.get(place.index) * 1e3;
		const took = ms(detail?.duration ?? durations[place.index] * 1e3);
		const how = detail?.freeze ? `never ended: a freeze of ${took}` :
			detail?.still ? `left the picture standing for ${ms(detail.still)}` : `took ${took}`;
		const step = recording.stepAt(place);

		return {
			line: `Frame ${recording.numberOf(place)}, at ${moment(place.at)}, ${how}${normal ? ` (normal ${ms(normal)})` : ""}`,
			cause: recording.causes[step ? step.cause : causes[place.index]],
			explanation: step || detail || recording.spellAt(place),
			detail,
			step,
		};
	}

	labelOf(detail) {
		const { recording } = this;

		if (!detail?.late)
			return "";
		if (detail === recording.worst[0])
			return "Worst hitch";
		if (detail === recording.worstOf(-1))
			return "Worst hitch during play";
		if (!detail.play)
			return "During start-up or loading";
		return detail === recording.worstOf(detail.cause) ? "Worst of this cause" : "";
	}

	show(place) {
		const { byId, element, words } = katra;
		const { line, cause, explanation, detail, step } = this.describe(place);
		const label = this.labelOf(detail);

		Object.assign(this, { place, detail });
		byId("frame").hidden = false;
		byId("heading").replaceChildren(label && element("span.label", label), label && " ", `${line}: `,
			cause ? words.badge(cause) : "not late");
		byId("meaning").replaceChildren(step ? `${words.step(step)}. ${step.after_ns > step.before_ns ? "From then on" : "Until then"}: ` : "",
			cause?.meaning ?? "");
		this.showAdvice(cause, explanation, step);
		this.showChain(explanation, detail);
		this.showEvidence(detail);
		this.showCaveats();
	}

	// A hitch whose explanation was not kept borrows the advice of its cause's worst.
	showAdvice(cause, explanation, step) {
		const { recording } = this;
		const advice = cause && (explanation ?? recording.worstOf(recording.causes.indexOf(cause)));
		const node = katra.byId("advice");

		node.replaceChildren(advice && !(step && step.after_ns < step.before_ns) ? katra.words.advice(advice) : "");
		if (advice && !explanation)
			node.append(katra.element("p.muted", "This is the advice for the worst hitch of this cause."));
	}

	showChain(explanation, detail) {
		const { byId, element, words } = katra;
		const doubts = explanation === detail ? this.recording.data.doubts.filter((_, bit) => detail?.doubts >> bit & 1) : [];
		const advice = byId("advice").querySelector(".try")?.textContent ?? "";
		const terms = words.termsIn(`${explanation ? words.chainText(explanation.chain) : ""} ${advice}`);

		byId("chain").replaceChildren(...explanation ? words.chain(explanation.chain) : []);
		if (explanation && explanation.certainty !== "certain")
			byId("chain").append(element("span.warning", ` This is ${explanation.certainty}${doubts.length ? ": " : ""}${doubts.join("; ")}.`));
		byId("terms").replaceChildren(terms.length ? katra.pairs(terms) : "");
	}

	showEvidence(detail) {
		const { byId } = katra;

		byId("timeline").hidden = byId("steps").hidden = !detail?.segments;
		if (detail?.segments) {
			this.threads.show(detail);
			this.showPath(detail);
		}
		byId("costs").replaceChildren(...detail ? ["Where the time went (the critical path):", ...this.costsOf(detail)] : []);
		this.gpuTracks.show(detail);
		byId("code").hidden = !detail?.flames?.length;
		if (detail?.flames?.length)
			this.flames.show(detail.flames, this.recording.causes[detail.cause].name, detail.function);
	}

	costsOf(detail) {
		const { badge, ms } = katra.words;

		return this.recording.causes.map((cause, at) => ({ cause, ns: detail.causes[at], normal: detail.normalCauses[at] }))
			.filter(cost => cost.ns >= detail.duration * katra.FramePanel.LEAST_SHARE).sort((a, b) => b.ns - a.ns)
			.map(({ cause, ns, normal }) => badge(cause, `${cause.label} ${ms(ns)} (normal ${ms(normal)})`));
	}

	showPath(detail) {
		const { LEAST_SHARE, PLACES_LISTED } = katra.FramePanel;
		const { badge, counted, ms } = katra.words;
		const { path } = this.threads;
		const long = path.filter(segment => segment.duration >= detail.duration * LEAST_SHARE);
		const places = segment => {
			const all = this.threads.placesOf(segment);
			const more = all.splice(PLACES_LISTED).length;

			return all.join(", ") + (more ? ` and ${katra.formatCount(more)} more` : "");
		};

		katra.byId("path").replaceChildren(katra.table([">at", ">for", "cause", "state", "thread", "call or file"], long.map(segment =>
			[detail.summed ? "" : ms(segment.start), katra.formatDuration(segment.duration), badge(segment.cause, segment.cause.label),
				this.recording.data.states[segment.state], segment.row.name, places(segment)])));
		if (long.length < path.length)
			katra.byId("path").append(katra.element("p.muted", `and ${counted(path.length - long.length, "shorter segment")}`));
	}

	showCaveats() {
		const { byId, words: { counted } } = katra;
		const { detail, threads, recording } = this;
		const { maxActivities } = recording.data;
		const command = `katra report --frame ${recording.numberOf(this.place)} --html OUT FILE`;

		if (!detail?.segments) {
			byId("caveats").textContent = `This page does not hold this frame's threads. For a page that does: ${command}`;
			return;
		}
		byId("idle").hidden = !threads.idle;
		byId("idle").textContent = `${threads.unfolded ? "Hide" : "Show"} ${counted(threads.idle, "idle thread")}`;
		byId("caveats").textContent = [
			detail.summed && `The critical path was kept only as sums by cause, so it is not drawn. Try: ${command}`,
			detail.activities.length >= maxActivities &&
				`Off the path, only the ${katra.formatCount(maxActivities)} longest stretches are drawn.`,
			threads.omitted && `${counted(threads.omitted, "quieter thread is", "quieter threads are")} left out.`,
		].filter(Boolean).join(" ");
	}
};
