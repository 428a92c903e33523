// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "record.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

#define REFRESH_NS (250 * NS_PER_MS)

void progress_init(struct progress *progress, bool quiet)
{
	*progress = (struct progress){ .live = !quiet && is_capable_terminal(STDERR_FILENO) };
}

/* A terminal that is stopped or in use by another job must not hold up the draining. */
static bool terminal_is_ours(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	fd_set writable;

	FD_ZERO(&writable);
	FD_SET(STDERR_FILENO, &writable);
	return (foreground < 0 || foreground == getpgrp()) &&
	       select(STDERR_FILENO + 1, NULL, &writable, NULL, &(struct timeval){ 0 }) > 0;
}

void progress_update(struct recording *recording)
{
	const struct recorder *recorder = &recording->recorder;
	struct progress *progress = &recording->progress;
	uint64_t now = monotonic_ns(), seconds = (now - recorder->started_ns) / NS_PER_S;
	struct winsize window = { 0 };
	char line[200], held[40];

	if (!progress->live || now < progress->shown_ns + REFRESH_NS)
		return;
	progress->shown_ns = now;
	if (!terminal_is_ours())
		return;
	if (recording->options->window_ns)
		snprintf(held, sizeof(held), "%u snapshot%s", recording->posting.snapshots,
			 recording->posting.snapshots == 1 ? "" : "s");
	else
		snprintf(held, sizeof(held), "%s", format_bytes(recorder->totals.bytes).text);
	snprintf(line, sizeof(line), "katra: %s %u:%02u  %s frames  %s events  %s lost  %s",
		 recorder->stats.state == KATRA_SESSION_PAUSED ? "paused" : "recording",
		 (unsigned int)(seconds / 60), (unsigned int)(seconds % 60),
		 format_count(watch_frames(&recording->watch)).text,
		 format_count(recorder->totals.events).text,
		 format_count(recorder->totals.lost).text, held);
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	/* The cursor goes back to the line's start, so that the game's output overwrites it. */
	fprintf(stderr, "\r%.*s\033[K\r", window.ws_col ? window.ws_col - 1 : 79, line);
	fflush(stderr);
	progress->shown = true;
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
	progress->shown = false;
}

/* So that it can be pasted into a shell. */
static void print_path(const char *path)
{
	bool plain = !path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
					"0123456789_-+./,:@%")];

	fputs(plain ? "" : "'", stderr);
	print_text(stderr, path);
	fputs(plain ? "" : "'", stderr);
}

static void suggest(const char *subcommand, const char *path, const char *purpose)
{
	fprintf(stderr, "  katra %-6s ", subcommand);
	print_path(path);
	fprintf(stderr, "   # %s\n", purpose);
}

static void explain_losses(unsigned int reasons)
{
	static const char *const remedies[] = {
		[KATRA_LOSS_FULL] =
			"to lose fewer events, record fewer groups (--events) or give a larger --lane-size",
		[KATRA_LOSS_DAMAGED] =
			"the program overwrote some of its own events; look for a stray write in it",
		[KATRA_LOSS_UNTRACKED] =
			"too many threads or requests to follow; for threads, raise /sys/module/katra/parameters/max_targets",
		[KATRA_LOSS_OFFLINE] =
			"a CPU came online after the start, and its events were only counted; record again",
	};

	for (size_t reason = 0; reason < ARRAY_SIZE(remedies); reason++)
		if (reasons & 1U << reason && remedies[reason])
			notice("%s", remedies[reason]);
}

void print_summary(const struct recording *recording, const char *written, const char *path)
{
	const struct recorder *recorder = &recording->recorder;
	const struct recorder_totals *totals = &recorder->totals;
	const struct session *session = &recording->session;

	notice("wrote %s: %s, %s frames, %s events, %s lost%s%s", written,
	       format_duration(recorder->sealed_ns - recorder->started_ns).text,
	       format_count(watch_frames(&recording->watch)).text,
	       format_count(totals->events).text, format_count(totals->lost).text,
	       session->has_module ? "" : ", ",
	       session->has_module ? "" : source_words(session->source));
	explain_losses(recorder->drain.loss_reasons);
	if (recorder->drain.stacks_lost)
		notice("%s stacks were dropped, because they came faster than they could be unwound",
		       format_count(recorder->drain.stacks_lost).text);
	follow_explain(recording);
	if (!path)
		return;
	fputs("Next:\n", stderr);
	suggest("report", path, "why frames were late");
	suggest("info", path, "what it holds");
}
