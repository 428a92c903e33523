/* SPDX-License-Identifier: MIT */
/*
 * Running is not proof of work: a thread can wait for another by spinning, yielding or polling. No
 * wakeup then links the two, so the link is inferred from who finished just as the loop ended.
 */
#ifndef KATRA_ANALYSIS_BLAME_SPIN_H
#define KATRA_ANALYSIS_BLAME_SPIN_H

#include "analysis/code/finding.h"

/*
 * Looks for a loop that took most of what a late frame lost. If there is one, @wait stands for it,
 * with a waker if the thread that it waited for was found.
 */
bool find_spin(const struct inquiry *inquiry, struct interval *wait);

/* A loop on a bare flag looks like any work. Returns a thread that finished as that ended, or 0. */
uint32_t find_finisher(const struct inquiry *inquiry, const struct evidence *evidence,
		       const struct finding *finding, uint64_t growth_ns);

#endif
