/* SPDX-License-Identifier: MIT */
/* A frame's critical path as a list, for the views. */
#ifndef KATRA_ANALYSIS_BLAME_SEGMENTS_H
#define KATRA_ANALYSIS_BLAME_SEGMENTS_H

#include "analysis/blame/inquiry.h"

void gather_segments(const struct inquiry *inquiry, struct hitch *hitch);

#endif
