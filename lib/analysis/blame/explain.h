/* SPDX-License-Identifier: MIT */
/* The blame stage's way in: says what grew in a frame, in whose hands, and how sure that is. */
#ifndef KATRA_ANALYSIS_BLAME_EXPLAIN_H
#define KATRA_ANALYSIS_BLAME_EXPLAIN_H

#include "analysis/blame/inquiry.h"

/* Fills in all of @hitch but its activities. */
void explain(const struct inquiry *inquiry, struct hitch *hitch);

#endif
