/* SPDX-License-Identifier: MIT */
/* A slow call is written when it has ended, so it marks intervals that are finished. */
#ifndef KATRA_ANALYSIS_TIMELINE_SLOW_H
#define KATRA_ANALYSIS_TIMELINE_SLOW_H

#include "analysis/timeline/timeline.h"

void slow_call(struct timeline *timeline, const struct ktr_event *event);

#endif
