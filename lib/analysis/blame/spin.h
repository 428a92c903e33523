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

/* A loop on a bare flag looks like any work. If so, the next two give a thread to suspect, or 0. */
bool may_be_bare_loop(const struct inquiry *inquiry, const struct evidence *evidence,
		      const struct finding *finding);

/* The busiest of the others, if together their work off the path grew a quarter as much. */
uint32_t find_busier(const struct inquiry *inquiry, const struct evidence *evidence,
		     uint64_t growth_ns);

/* One that finished as the work ended. */
uint32_t find_finisher(const struct inquiry *inquiry, const struct evidence *evidence,
		       const struct finding *finding, uint64_t growth_ns);

#endif
