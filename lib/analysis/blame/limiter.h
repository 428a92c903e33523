/* SPDX-License-Identifier: MIT */
/*
 * perf shows a frame limiter that no shim sees as a wait of no known kind. Only in an overdue frame
 * does the recorder learn that it is a sleep, and there it would pass for a new one.
 */
#ifndef KATRA_ANALYSIS_BLAME_LIMITER_H
#define KATRA_ANALYSIS_BLAME_LIMITER_H

#include "analysis/blame/inquiry.h"

/* The frame's wait that normal frames make too, though nothing describes it there; or NULL. */
const struct interval *find_unseen_limiter(const struct inquiry *inquiry);

#endif
