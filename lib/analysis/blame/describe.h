/* SPDX-License-Identifier: MIT */
/* Puts a wait chain into words. Each sets the hitch's chain, detail and culprit. */
#ifndef KATRA_ANALYSIS_BLAME_DESCRIBE_H
#define KATRA_ANALYSIS_BLAME_DESCRIBE_H

#include "analysis/code/finding.h"

void describe(const struct timeline *timeline, const struct evidence *evidence,
	      const struct finding *finding, struct hitch *hitch);

/* @text is said of the presenting thread. */
void describe_plainly(const struct timeline *timeline, const char *text, struct hitch *hitch);

#endif
