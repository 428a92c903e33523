/* SPDX-License-Identifier: MIT */
/* What every thread did during a frame, on the critical path or off it. */
#ifndef KATRA_ANALYSIS_BLAME_ACTIVITIES_H
#define KATRA_ANALYSIS_BLAME_ACTIVITIES_H

#include "analysis/path/walk.h"

/* Keeps the @most longest. */
void gather_activities(struct timeline *timeline, const struct walked_frame *frame, size_t most,
		       struct hitch *hitch);

#endif
