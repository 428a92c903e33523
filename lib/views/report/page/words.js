// SPDX-License-Identifier: MIT
// How the report's page says things. The words for each cause come with the data, from cause.h.
/* global katra */
"use strict";

katra.words = {
	// What a player may not know in the sentence about a hitch, or in its advice. The first pattern group is the term.
	TERMS: [
		[/\b(dm-\d+)\b/, "Linux's name for a disk that is encrypted or managed by LVM. The command lsblk shows which."],
		[/\b(nvme\d+n\d+)(?:p\d+)?\b/, "Linux's name for an NVMe SSD."],
		[/\b(?:on|from) ([sv]d[a-z])\d*(?![\w./])/, "Linux's name for a disk or a USB drive. The command lsblk shows which."],
		[/\b(mmcblk\d+)(?:p\d+)?\b/, "Linux's name for an SD card, or for built-in storage of that kind."],
		[/\b(md\d+) \(/, "Linux's name for several disks that work as one (RAID)."],
		[/\b(loop\d+) \(/, "a file that is used as a disk, as by a Snap."],
		[/\b(zram\d+)\b/, "compressed memory that is used as a disk."],
		[/\b(faulted)\b/, "used data that the system first had to bring into memory. This is called a page fault."],
		[/\b(swapped-out)\b/, "moved away by the system, to make room in memory."],
		[/\b(page cache)\b/, "the copy of recently used files that Linux keeps in memory."],
		[/\b(mutex|critical section|rwlock|Windows lock)\b/, "a lock. While one part of the game holds it, the others have to wait."],
		[/\b(condition variable|futex|semaphore)\b/, "a way for one part of the game to wait for another."],
		[/\b(fence)\b/, "a signal by which the graphics card says that it is done."],
		[/\b(pipeline)\b/, "a set of shaders, the small programs with which the graphics card draws."],
		[/\b(CPU)\b/, "the processor, or one of its cores."],
		[/\b(GPU)\b/, "the graphics card."],
		[/\b(kworker|ksoftirqd|kswapd|kcompactd)/, "a background job of Linux itself."],
		[/\b(kernel)\b/, "the core of Linux, which shares out the processor, the memory and the disks."],
		[/\b(renice)\b/, "give a program a lower priority, as a system monitor can."],
		[/\b(cgroup)\b/, "a group of programs with common limits, such as a container or a service."],
		[/\bsame (prefix)\b/, "the folder that Wine or Proton uses as this game's Windows."],
		[/\b(overlay)\b/, "something that draws over the game, such as Steam's overlay or MangoHud."],
		[/\b(compositor)\b/, "the part of the desktop that puts windows on the screen."],
	],

	// Pairs of [term, meaning].
	termsIn(text) {
		return katra.words.TERMS.map(([pattern, meaning]) => [text.match(pattern)?.[1], meaning]).filter(([term]) => term);
	},

	ms(ns) {
		return `${(ns / 1e6).toFixed(1)} ms`;
	},

	fps(ns, digits = 1) {
		return `${(ns ? 1e9 / ns : 0).toFixed(digits)} fps`;
	},

	percent(part, whole) {
		const share = whole ? 100 * part / whole : 0;

		return share > 0 && share < 0.5 ? "under 1%" : `${share.toFixed(0)}%`;
	},

	counted(count, one, many = one + "s") {
		return `${katra.formatCount(count)} ${count === 1 ? one : many}`;
	},

	hitches(count) {
		return katra.words.counted(count, "hitch", "hitches");
	},

	// Microseconds as minutes and seconds, such as 12:03.50.
	clock(us, digits) {
		const seconds = Number((us / 1e6).toFixed(digits));

		return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(digits).padStart(digits + 3, "0")}`;
	},

	// A time since the recording began.
	moment(us) {
		return us < 60e6 ? `${(us / 1e6).toFixed(2)} s` : katra.words.clock(us, 2);
	},

	// The terminal's sentences count in seconds, however many.
	inMinutes(sentence) {
		return sentence.replace(/\b(\d+\.\d) s\b/g, (whole, seconds) => seconds < 60 ? whole : katra.formatDuration(seconds * 1e9));
	},

	badge(cause, text = cause.title) {
		return katra.element("span.cause", katra.swatch(cause.name), text);
	},

	culpritOf(each) {
		return [...new Set([each.function, each.culprit])].filter(Boolean).join(", ");
	},

	// The parts of the sentence for links of [tid, name, text]. Threads' names go through `mark`.
	chain(links, mark = text => katra.element("b", text)) {
		const name = ([tid, text]) => mark(`${text} (${tid})`);

		return [name(links[0]), ...links.flatMap((link, at) =>
			[at ? ", which " : " ", link[2], ...(links[at + 1] ? [" for ", name(links[at + 1])] : [])]), "."];
	},

	chainText(links) {
		return katra.words.chain(links, text => text).join("");
	},

	advice({ player, developer }) {
		return katra.element("div.advice", katra.element("p.try", katra.element("b", "What to try: "), player),
			katra.element("p.developer", katra.element("b", "For the developer: "), developer));
	},

	step({ at, before_ns: before, after_ns: after }) {
		const { moment, ms, fps } = katra.words;

		return `At ${moment(at)} the game ${after > before ? "slowed" : "sped up"} from ${fps(before, 0)} to ${fps(after, 0)} ` +
			`(${ms(before)} \u2192 ${ms(after)} a frame)`;
	},

	freeze(detail) {
		return `The game froze for ${katra.formatDuration(detail.duration)}, ${detail.freeze}`;
	},
};
