/* SPDX-License-Identifier: MIT */
/* Explains a lasting change in frame time, as if its slower frames were hitches. */
#ifndef KATRA_ANALYSIS_FRAMES_STEPS_H
#define KATRA_ANALYSIS_FRAMES_STEPS_H

#include "analysis/frames/track.h"

void add_step(struct frames *frames, struct track *track, const struct ruling *ruling);

#endif
