/* SPDX-License-Identifier: MIT */
/*
 * The rules that give an interval its cause. @caller is the wait further up the chain whose call
 * this thread serves, or NULL.
 */
#ifndef KATRA_ANALYSIS_PATH_CLASSIFY_H
#define KATRA_ANALYSIS_PATH_CLASSIFY_H

#include "analysis/timeline/interval.h"

/* Sets @for_caller if the cause is that of the caller's call. */
enum cause classify(const struct interval *interval, const struct interval *caller, bool in_fault,
		    bool *for_caller);

/* Whether the path goes on in the thread that ended @wait. */
bool should_follow(const struct interval *wait);

#endif
