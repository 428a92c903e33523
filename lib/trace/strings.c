// SPDX-License-Identifier: MIT
#include "trace/strings.h"

#include <stdlib.h>
#include <string.h>

#include <katra/payloads.h>

#include "util/alloc.h"

/* What the allocator and the map spend on each. */
#define OVERHEAD 96

struct string {
	uint16_t total;
	uint16_t filled;
	_Alignas(uint64_t) char text[];
};

static void make_young(struct string_table *table, uint64_t key, struct string *string)
{
	if (table->young_bytes > table->budget) {
		map_clear(&table->old, free);
		table->old = table->young;
		table->young = (struct map){ 0 };
		table->young_bytes = 0;
	}
	map_put(&table->young, key, string);
	table->young_bytes += string->total + OVERHEAD;
}

static struct string *find(struct string_table *table, uint64_t key)
{
	struct string *string = map_get(&table->young, key);

	if (!string) {
		string = map_remove(&table->old, key);
		if (string)
			make_young(table, key, string);
	}
	return string;
}

void string_table_add(struct string_table *table, uint64_t key, size_t total, size_t offset,
		      const char *piece, size_t length)
{
	struct string *string;

	if (total > KATRA_STRING_MAX || offset + length > total)
		return;
	string = find(table, key);
	if (!string) {
		string = xcalloc(1, sizeof(*string) + total + 1);
		string->total = total;
		make_young(table, key, string);
	}
	/* Several writers may be sending the same text at once. */
	if (string->total == total && offset <= string->filled &&
	    offset + length > string->filled) {
		memcpy(string->text + offset, piece, length);
		string->filled = offset + length;
	}
}

const char *string_table_get(struct string_table *table, uint64_t key)
{
	const struct string *string = find(table, key);

	return string && string->filled == string->total ? string->text : NULL;
}

void string_table_remove(struct string_table *table, uint64_t key)
{
	free(map_remove(&table->young, key) ?: map_remove(&table->old, key));
}

void string_table_clear(struct string_table *table)
{
	map_clear(&table->young, free);
	map_clear(&table->old, free);
	table->young_bytes = 0;
}
