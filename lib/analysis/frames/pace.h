/* SPDX-License-Identifier: MIT */
/*
 * The one rule for which frames are late. It sees nothing but the durations of one swapchain's
 * frames, and serves every report and the flight recorder. docs/internals/late-frames.md describes
 * it.
 *
 * A spell is several late frames in a row. A step is a change of level that lasts.
 */
#ifndef KATRA_ANALYSIS_FRAMES_PACE_H
#define KATRA_ANALYSIS_FRAMES_PACE_H

#include "analysis/frames/level.h"
#include "util/alloc.h"

/* The normal time of a frame, or of a spell, comes from this many frames on either side. */
#define CONTEXT_FRAMES 15

/* A change that goes on for this long, or for this many frames, is a step. */
#define LASTING_NS (5 * NS_PER_S)
#define LASTING_FRAMES 2048

/* A fixed rule in place of the run's own jitter. Both are 0 for none, and one for its default. */
struct fixed_rule {
	double ratio; /* a late frame takes this many times the normal one (2) ... */
	uint64_t margin_ns; /* ... and this much more (4 ms) */
};

/* Frames that keep to one side of the level, with few exceptions. */
struct stretch {
	int side; /* 1 if slower, -1 if faster; 0 while there is none */
	unsigned int score; /* it is over when this is back at 0 */
	uint64_t seen; /* the first frame not yet looked at */
	uint64_t end; /* after the last frame on its side */
	uint64_t ns;
};

/* Ready when zeroed. Frames are counted from 0. */
struct pace {
	struct fixed_rule fixed;
	bool refreshes; /* as of the latest frame */

	uint64_t added;
	uint64_t judged;
	VECTOR(uint64_t) durations; /* of the latest frames, up to `added` */

	uint64_t opening_ns; /* of the frames that came before there was a level */
	struct level level;
	uint64_t level_first;
	uint64_t level_age_ns;
	bool dropped; /* the level is slower than the one before it */
	struct stretch stretch; /* from `judged` on */
	uint64_t passing_end; /* of the last stretch that did not last */
	bool passing_fast; /* it was so long and fast that the level should not learn from it */
	uint64_t group_end; /* of the slow frames that begin at `judged` */
	unsigned int steady; /* frames in a row that were on time, until the game is under way */
};

enum ruling_kind {
	RULING_FRAMES, /* each of them stands alone; most often there is one */
	RULING_SPELL,
	RULING_STEP, /* the frames are those that proved it, and get their own rulings next */
};

struct ruling {
	enum ruling_kind kind;
	uint64_t first;
	uint64_t count;
	uint64_t normal_ns; /* of a step: the new level */
	uint64_t limit_ns; /* those that take this long are late */
	uint64_t before_ns; /* of a step: the old level */
	bool starting; /* the swapchain has not yet had a steady run of frames */
};

/* @refreshes: the frame may have waited for a display's refresh. */
void pace_add(struct pace *pace, uint64_t duration_ns, bool refreshes);

/*
 * Gives the next ruling, or false if that needs more frames: at most LASTING_FRAMES and
 * CONTEXT_FRAMES more. With @ending it makes do with those that it has.
 */
bool pace_next(struct pace *pace, bool ending, struct ruling *ruling);

/* Whether the swapchain has not yet had a steady run of frames. */
bool pace_is_starting(const struct pace *pace);

/* Of a frame that has no ruling yet, or has got it since the last pace_add(). */
uint64_t pace_duration(const struct pace *pace, uint64_t index);

/* A guess at the ruling on a frame that has none yet. @alone: it stands out from its neighbours. */
struct ruling pace_guess(const struct pace *pace, uint64_t index, bool *alone);

/* Whether a frame of this length is fit to be compared with where the normal time is @normal_ns. */
bool pace_is_normal(const struct pace *pace, uint64_t duration_ns, uint64_t normal_ns);

/* Whether so long without a frame is a freeze. It takes longer if the program may be @closing. */
bool pace_is_freeze(const struct pace *pace, uint64_t silence_ns, bool closing);

void pace_free(struct pace *pace);

#endif
