// SPDX-License-Identifier: MIT
// The page's data, arranged for looking things up. A frame's times are in microseconds since the
// trace began. A place is a frame: its swapchain, and its index among that swapchain's frames.
/* global katra */

katra.Frames = class {
	// Fewer fast frames in a row than this only catch up after a hitch.
	static STRETCH = 12;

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

	// The least time that a whole stretch of frames stayed under.
	fastestStretch() {
		const { STRETCH } = katra.Frames;
		let least = Infinity;

		for (let at = 0; at + STRETCH <= this.count; at += STRETCH) {
			let longest = 0;

			for (let i = at; i < at + STRETCH; i++)
				longest = Math.max(longest, this.durations[i]);
			least = Math.min(least, longest);
		}
		return least;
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

katra.Recording = class {
	constructor(data) {
		const { report } = data;
		const runs = report.swapchains.map(() => []);
		// Gives a rank, a spell or a step the members that a detail has.
		const explained = each => ({
			...each,
			cause: data.causes.findIndex(cause => cause.name === each.cause),
			player: each.advice_player,
			developer: each.advice_developer,
			chain: each.chain?.map(link => [link.tid, link.name, link.text]),
			at: (each.start_ns - report.start_ns) / 1e3,
		});

		Object.assign(this, { data, report, causes: data.causes });
		data.runs.forEach(run => runs[run.swapchain].push(run));
		this.frames = runs.map(each => new katra.Frames(each));
		this.hitches = this.frames.flatMap((frames, swapchain) => frames.hitches.map(index =>
			({ swapchain, index, at: frames.starts[index], cause: frames.causes[index] }))).sort(katra.Recording.order);
		for (const detail of data.details)
			Object.assign(detail, { player: data.advice[detail.player], developer: data.advice[detail.developer] });
		this.details = new Map(data.details.map(detail => [`${detail.swapchain} ${detail.frame}`, detail]));
		this.worst = data.details.filter(detail => detail.late).sort((a, b) => b.lost - a.lost);
		this.freezes = this.worst.filter(detail => detail.freeze);
		this.steps = report.steps.map(step => ({ ...explained(step), place: this.placeOfStep(step) }));
		this.spells = report.spells.map(explained);
		this.triggers = report.triggers.map(explained);
		// Start-up and loading are ranked only if nothing else went wrong.
		this.duringPlay = report.phases.play.hitch_count > 0;
		this.ranking = (this.duringPlay ? report.phases.play : report).ranking.map(explained);
		this.lost = (this.duringPlay ? report.phases.play : report).lost_ns;
	}

	static order(a, b) {
		return a.at - b.at || a.swapchain - b.swapchain;
	}

	place(swapchain, index) {
		const at = this.frames[swapchain]?.starts[index];

		return at === undefined ? null : { swapchain, index, at };
	}

	// Takes anything that has a swapchain and a frame's number. Null if there is no such frame.
	placeOf({ swapchain, frame }) {
		return this.place(swapchain, this.frames[swapchain]?.numbers.indexOf(frame));
	}

	numberOf({ swapchain, index }) {
		return this.frames[swapchain].numbers[index];
	}

	detailAt(place) {
		return this.details.get(`${place.swapchain} ${this.numberOf(place)}`);
	}

	// A step is shown at its first frame that is no hitch, as a hitch has a story of its own.
	placeOfStep(step) {
		const frames = this.frames[step.swapchain];

		return this.place(step.swapchain, frames.causes.indexOf(-1, frames.numbers.findIndex(number => number >= step.frame)));
	}

	stepAt({ swapchain, index }) {
		return this.steps.find(({ place }) => place?.swapchain === swapchain && place.index === index);
	}

	// The spell that this frame is the example of.
	spellAt(place) {
		return this.spells.find(each => each.swapchain === place.swapchain && each.example === this.numberOf(place));
	}

	// Here and below, a cause of -1 is any.
	hitchesOf(cause) {
		return cause < 0 ? this.hitches : this.hitches.filter(hitch => hitch.cause === cause);
	}

	// During play, if there is one.
	worstOf(cause) {
		const all = this.worst.filter(detail => cause < 0 || detail.cause === cause);

		return all.find(detail => detail.play) ?? all[0];
	}

	// The hitch after or before a place, in any swapchain. After the last comes the first.
	neighbour(from, direction, cause) {
		const { order } = katra.Recording;
		const hitches = this.hitchesOf(cause);

		return direction > 0 ? hitches.find(hitch => order(hitch, from) > 0) ?? hitches[0] :
			hitches.findLast(hitch => order(hitch, from) < 0) ?? hitches.at(-1);
	}

	// What keeps the recording from telling the whole story.
	notes() {
		const { counted } = katra.words;
		const { report } = this;

		return [
			report.why_no_frames,
			report.source_limits,
			report.lost_events && `${counted(report.lost_events, "event was", "events were")} lost. What happened meanwhile counts as unknown.`,
			report.skipped_frames && `Not measured: ${counted(report.skipped_frames, "frame")} across a pause or a loss of events.`,
			report.skimmed_ns && `To stay cheap in so busy a game, katra only timed the frames during ${katra.formatDuration(report.skimmed_ns)} ` +
				"in which none was late. The totals of calls and requests leave that time out.",
			!report.complete && "The trace is incomplete: its end is missing.",
		].filter(Boolean);
	}

	verdict() {
		return this.report.swapchains.length ? katra.words.inMinutes(this.data.verdict) :
			`No frames among the ${katra.formatCount(this.report.events)} events of this trace`;
	}
};
