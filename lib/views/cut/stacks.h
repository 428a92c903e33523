/* SPDX-License-Identifier: MIT */
#ifndef KATRA_CUT_STACKS_H
#define KATRA_CUT_STACKS_H

#include "views/cut/mask.h"

/* Gives the stack's key in @writer, and adds its names to @symbols. @stack and @mask may be NULL.
 */
uint64_t copy_stack(const struct ktr_stack *stack, struct mask *mask, struct ktr_writer *writer,
		    struct ktr_symbols *symbols);

#endif
