/* SPDX-License-Identifier: MIT */
/* Says what limits a swapchain's frame rate, from what its normal frames spend their time on. */
#ifndef KATRA_ANALYSIS_FRAMES_BOUND_H
#define KATRA_ANALYSIS_FRAMES_BOUND_H

#include "analysis/result.h"

/* Sets its bound and its limit. */
void find_bound(struct swapchain *swapchain, bool scheduler);

#endif
