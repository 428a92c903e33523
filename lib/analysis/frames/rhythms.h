/* SPDX-License-Identifier: MIT */
/* Finds hitches that recur at a fixed period. */
#ifndef KATRA_ANALYSIS_FRAMES_RHYTHMS_H
#define KATRA_ANALYSIS_FRAMES_RHYTHMS_H

#include "analysis/result.h"

void find_rhythms(struct analysis *analysis);

#endif
