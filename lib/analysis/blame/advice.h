/* SPDX-License-Identifier: MIT */
/* Chooses a hitch's advice by its evidence. */
#ifndef KATRA_ANALYSIS_BLAME_ADVICE_H
#define KATRA_ANALYSIS_BLAME_ADVICE_H

#include "analysis/code/finding.h"

/* The hitch has its cause, code and doubts. @evidence is NULL if there is none. */
struct advice advise(const struct timeline *timeline, const struct evidence *evidence,
		     const struct finding *finding, const struct hitch *hitch);

#endif
