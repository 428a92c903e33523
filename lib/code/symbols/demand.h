/* SPDX-License-Identifier: MIT */
/*
 * Names a dictionary's addresses only once a stack with one of them is asked for, which happens
 * for late frames. Each time it names all of that module's that the dictionary has gained.
 */
#ifndef KATRA_CODE_SYMBOLS_DEMAND_H
#define KATRA_CODE_SYMBOLS_DEMAND_H

#include "code/symbols/held.h"
#include "trace/dictionary.h"

struct demand {
	struct held_files *held; /* the caller's; may be NULL */
	uint32_t pid; /* unless it is 0, files are also looked for under this process's root */

	struct dictionary *dictionary;
	struct ktr_symbols asked;
	uint64_t started_ns;
	uint64_t spent_ns;
};

/* @demand must not move afterwards. */
void demand_start(struct demand *demand, struct dictionary *dictionary);
void demand_free(struct demand *demand);

#endif
