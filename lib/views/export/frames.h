/* SPDX-License-Identifier: MIT */
#ifndef KATRA_EXPORT_FRAMES_H
#define KATRA_EXPORT_FRAMES_H

#include "views/export/tracks.h"

/* Reads the trace to its end, and writes each swapchain's frames, hitches and critical paths. */
void export_frames(struct tracks *tracks);

#endif
