/* SPDX-License-Identifier: MIT */
/* Puts names into a trace that is about to be finished, within limits that suit a recorder. */
#ifndef KATRA_CODE_SYMBOLS_KEEP_H
#define KATRA_CODE_SYMBOLS_KEEP_H

#include "code/symbols/held.h"
#include "trace/file.h"
#include "trace/symbols.h"

/* What an address's names usually take in a file, with room to spare. */
#define NAME_BYTES_PER_ADDRESS 40

/* What is left undone, a report on the same machine can still do. */
#define KEEP_NAMING_NS (5 * NS_PER_S)
#define KEEP_NAMER_MEMORY (48U << 20)

struct keeping {
	struct held_files *held; /* may be NULL */
	uint64_t room; /* the bytes that the file may grow by */
	bool in_background; /* the game still runs */
	void (*tell)(const char *text); /* may be NULL */
};

void keep_names(struct ktr_file *file, struct ktr_symbols *addresses,
		const struct keeping *keeping);

/* Adds the addresses that a chunk's stacks have. */
void addresses_of_chunk(struct ktr_symbols *addresses, const struct ktr_chunk *chunk);

#endif
