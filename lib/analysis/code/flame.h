/* SPDX-License-Identifier: MIT */
/* Merges stacks into a tree, outermost function first, for the page's flame graph. */
#ifndef KATRA_ANALYSIS_CODE_FLAME_H
#define KATRA_ANALYSIS_CODE_FLAME_H

#include "analysis/code/weights.h"

void gather_flames(const weight_vector *weights, struct code *code);

#endif
