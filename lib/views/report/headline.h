/* SPDX-License-Identifier: MIT */
/* The sentences that open a report, in the terminal and on the page. */
#ifndef KATRA_VIEWS_REPORT_HEADLINE_H
#define KATRA_VIEWS_REPORT_HEADLINE_H

#include "analysis/result.h"

/* The caller frees each. The first has a line for each sentence, and lacks its last full stop. */
char *headline_verdict(const struct analysis *analysis);

/* Whether the game crashed, and how much was start-up and loading; NULL if there is neither. */
char *headline_aside(const struct analysis *analysis);

/* Names the trace's source and what that cannot see; NULL for the module. */
const char *headline_limits(const struct analysis *analysis);

#endif
