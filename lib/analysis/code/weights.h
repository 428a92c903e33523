/* SPDX-License-Identifier: MIT */
/* The stacks that one cause has on a late frame's path, beside those of the normal frames. */
#ifndef KATRA_ANALYSIS_CODE_WEIGHTS_H
#define KATRA_ANALYSIS_CODE_WEIGHTS_H

#include "analysis/blame/inquiry.h"
#include "analysis/code/known.h"

struct weight {
	const struct ktr_stack *stack; /* valid until the next event */
	uint32_t tid; /* a thread that had it in the late frame, or 0 */
	double ns;
	double normal_ns; /* in the average normal frame */
	uint64_t samples; /* in the late frame */
	bool exact; /* it is a wait's, whose time was measured and not sampled */
};

/* In the order in which they were met. Free its `items`. */
typedef VECTOR(struct weight) weight_vector;

static inline double weight_growth(const struct weight *weight)
{
	return weight->ns - weight->normal_ns;
}

/* Takes the stacks of the thread @tid, or with 0 those that any thread had on a CPU. */
weight_vector weigh_stacks(const struct inquiry *inquiry, const struct walked_frame *frame,
			   enum cause cause, uint32_t tid);

/*
 * Equal for frames in one function. Without a name that is all that one file runs itself, or one
 * place from which it calls.
 */
uint64_t function_id(const struct ktr_stack *stack, size_t index);

#endif
