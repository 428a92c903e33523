/* SPDX-License-Identifier: MIT */
/*
 * Tells a stray sleep from the frame limiter's. The limiter sleeps less when a frame is slow, so
 * the sum of the two can look normal.
 */
#ifndef KATRA_ANALYSIS_BLAME_STRAY_H
#define KATRA_ANALYSIS_BLAME_STRAY_H

#include "analysis/blame/inquiry.h"

/* The time that the frame slept where normal frames never do. They sleep for @normal_ns. */
uint64_t stray_sleep_ns(const struct inquiry *inquiry, uint64_t normal_ns);

#endif
