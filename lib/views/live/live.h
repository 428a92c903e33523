/* SPDX-License-Identifier: MIT */
/* Views of an analysis that is still going on. Each is given the hitches as they are settled. */
#ifndef KATRA_VIEWS_LIVE_LIVE_H
#define KATRA_VIEWS_LIVE_LIVE_H

#include <stdio.h>

#include "analysis/result.h"

/* More than a terminal has room for. */
#define RECENT_MAX 64

/* A hitch, or a spell with its worst hitch. */
struct mishap {
	uint64_t start_ns;
	uint64_t hitches;
	struct hitch worst;
};

/* The running ranking and the latest hitches. It is empty when zeroed. */
struct standings {
	uint64_t frames;
	struct tally tally;
	uint64_t mishaps; /* so far */
	struct mishap recent[RECENT_MAX]; /* a ring */
};

/* @hitch is NULL unless the frame is late. */
void standings_add(struct standings *standings, const struct frame *frame,
		   const struct hitch *hitch);
void standings_free(struct standings *standings);

/* The totals, and then a line for each of the first @causes. */
void print_standings(FILE *out, const struct standings *standings, size_t causes);

/* Two lines, for one of the last RECENT_MAX. Its time is counted from @origin_ns. */
void print_mishap(FILE *out, const struct standings *standings, uint64_t index, uint64_t origin_ns);

/* Draws a terminal of @rows anew: the ranking, and under it the latest hitches that fit. */
void draw_standings(FILE *out, const struct standings *standings, uint64_t origin_ns,
		    unsigned int rows);

#endif
