/* SPDX-License-Identifier: MIT */
#ifndef KATRA_EXPORT_FRAMES_H
#define KATRA_EXPORT_FRAMES_H

#include "views/export/tracks.h"

/*
 * Reads the trace to its end, and writes each swapchain's frames, hitches and critical paths.
 * Returns the middle of the hitch that lost the most time, of those that are shown; or 0.
 */
uint64_t export_frames(struct tracks *tracks);

#endif
