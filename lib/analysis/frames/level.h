/* SPDX-License-Identifier: MIT */
/* A level is the frame time that a game keeps to for a while, and how much it wavers around that.
 */
#ifndef KATRA_ANALYSIS_FRAMES_LEVEL_H
#define KATRA_ANALYSIS_FRAMES_LEVEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A few seconds of play, and enough frames to tell the edge of their jitter. */
#define LEVEL_HISTORY 256

struct level {
	uint64_t ns; /* 0 until it is started */
	uint64_t mean_ns; /* with hitches cut short; steadier where two paces are equally common */
	double jitter; /* a frame of this many times ns is well outside the wavering */
	size_t basis; /* how many frames those two come from */
	uint64_t added;
	uint64_t history[LEVEL_HISTORY];
};

/* Starts anew, from at least one frame. They do not go into the history. */
void level_start(struct level *level, const uint64_t *durations, size_t count);

/* The level follows the frames that it is given. */
void level_add(struct level *level, uint64_t duration);

/*
 * The shortest frame that is late where normal ones take @normal_ns. @refreshes says that the
 * frames may be waiting for a display's refreshes.
 */
uint64_t level_limit(const struct level *level, uint64_t normal_ns, bool refreshes);

#endif
