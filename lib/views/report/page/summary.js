// SPDX-License-Identifier: MIT
// The report in a few lines, to paste into a bug report. It leaves out the command line, which can
// hold a password.
/* global katra */

katra.Summary = class {
	static LISTED = 5;

	// selected() gives the panel's description of the selected frame, or nothing.
	constructor(recording, selected) {
		Object.assign(this, { recording, selected });
		katra.byId("copy").onclick = () => this.copy();
	}

	lines() {
		const { words } = katra;
		const { LISTED } = katra.Summary;
		const { data, report, causes, freezes, steps, ranking, lost } = this.recording;
		const why = each => `  ${causes[each.cause].label}, ${each.certainty}: ${words.chainText(each.chain)}`;
		const frame = this.selected();

		return [
			...`katra: ${this.recording.verdict()}.`.split("\n"),
			data.aside ? words.inMinutes(data.aside) : null,
			data.machine ? `Machine: ${data.machine}` : null,
			...report.swapchains.slice(0, LISTED).map(each => `${each.process || "process"} (${each.api}): ` +
				`${words.fps(each.average_ns)} average, ${words.fps(each.low1_ns)} 1% low, worst frame ${words.ms(each.max_ns)}`),
			...freezes.slice(0, LISTED).flatMap(each => ["", words.freeze(each), why(each)]),
			...steps.slice(0, LISTED).flatMap(each => ["", words.step(each), why(each)]),
			...ranking.slice(0, LISTED).flatMap(rank => ["",
				`${causes[rank.cause].title} (${causes[rank.cause].label}): ${words.hitches(rank.hitches)}` +
					`${rank.unsure ? ` (${katra.formatCount(rank.unsure)} not certain)` : ""}, ` +
					`${katra.formatDuration(rank.lost_ns)} lost, ${words.percent(rank.lost_ns, lost)}`,
				`  Worst culprit: ${words.culpritOf(rank)}`, `  For the developer: ${rank.developer}`]),
			...frame?.explanation ? ["", frame.line, why(frame.explanation)] : [],
			...this.recording.notes().flatMap(note => ["", note]),
		].filter(line => line !== null);
	}

	// Bug trackers read Markdown. No name can end a fence that is longer than its own backticks,
	// and none starts a line of its own or turns the text around.
	text() {
		const body = this.lines().map(line => line.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "\ufffd")).join("\n");
		const fence = "`".repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map(run => run.length)) + 1);

		return `${fence}\n${body}\n${fence}\n`;
	}

	// The text is shown too, so that nobody sends names unseen.
	async copy() {
		const [box, status] = [katra.byId("summary"), katra.byId("copied")];

		box.value = this.text();
		box.parentNode.hidden = false;
		try {
			await navigator.clipboard.writeText(box.value);
			status.textContent = "Copied. It names files and programs, so read it before you send it.";
		} catch {
			box.focus();
			box.select();
			status.textContent = "The browser did not let the page copy. The text is selected: copy it yourself.";
		}
	}
};
