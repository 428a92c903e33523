/* SPDX-License-Identifier: MIT */
/*
 * Texts by key, in bounded memory. A text is forgotten once others of `budget` bytes in all have
 * been added or looked up after it. It may hold any bytes, and is aligned for a struct.
 */
#ifndef KATRA_TRACE_STRINGS_H
#define KATRA_TRACE_STRINGS_H

#include "util/map.h"

struct string_table {
	size_t budget;
	size_t young_bytes;
	struct map young;
	struct map old;
};

/* Adds a piece of a text of @total bytes. A text counts once its pieces, in order, are all in. */
void string_table_add(struct string_table *table, uint64_t key, size_t total, size_t offset,
		      const char *piece, size_t length);

const char *string_table_get(struct string_table *table, uint64_t key);
void string_table_remove(struct string_table *table, uint64_t key);
void string_table_clear(struct string_table *table);

#endif
