/* SPDX-License-Identifier: MIT */
/* What is particular to each cause: its objects, its sentence and its doubts. */
#ifndef KATRA_ANALYSIS_BLAME_CAUSES_H
#define KATRA_ANALYSIS_BLAME_CAUSES_H

#include "analysis/blame/sentence.h"

struct cause_rule {
	/* Tells the culprit's objects apart: files, pipelines, calls. NULL if it has only one. */
	uint64_t (*object)(const struct interval *blamed);
	bool adds_objects; /* its sentence accounts for the time of all the objects */

	/* These get evidence whose first share has an interval. The second may be NULL. */
	void (*say)(struct sentence *sentence, const struct evidence *evidence);
	uint32_t (*doubts)(const struct evidence *evidence);

	const char *noun; /* for one object, if the sentence names only the first */
	bool names_code; /* its sentence names the function itself */
	bool says_origin; /* its sentence says itself where the call came from */
	bool from_outside; /* it strikes a thread wherever that is, so no function is at fault */
};

const struct cause_rule *cause_rule(enum cause cause);

#endif
