/* SPDX-License-Identifier: MIT */
/* Finds the function that grew most. The one that always takes most of a frame is innocent. */
#ifndef KATRA_ANALYSIS_CODE_GROWTH_H
#define KATRA_ANALYSIS_CODE_GROWTH_H

#include "analysis/code/weights.h"

struct suspect {
	const struct ktr_stack *stack; /* NULL if nothing grew */
	size_t first; /* the frames inside this one vary, or did not grow */
	size_t lead; /* the function to name: the game's own, if any grew */
	double ns; /* in that function and all that it calls */
	double growth_ns;
	uint64_t samples;
	bool exact;
};

struct suspect find_suspect(const weight_vector *weights);

/* The game's innermost function in the stack, or else the innermost frame that is not libc's. */
size_t own_frame(const struct ktr_stack *stack);

#endif
