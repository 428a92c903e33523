// SPDX-License-Identifier: MIT
#include "analysis/gpu/recent.h"

#include <string.h>

#include "util/alloc.h"

/* A step is explained five seconds after its start, and a game has some thousand jobs a second. */
#define RECENT_MAX (1U << 16)
#define RECENT_MIN (1U << 6)

void *recent_add(struct recent *recent, size_t item_size, uint64_t time)
{
	uint64_t *item;

	recent->item_size = item_size;
	if (recent->next == recent->size && recent->size < RECENT_MAX) {
		recent->size = MAX(2 * recent->size, RECENT_MIN);
		recent->ring = xreallocarray(recent->ring, recent->size, item_size);
	}
	recent->next++;
	item = memset(recent_at(recent, recent->next - 1), 0, item_size);
	*item = time;
	return item;
}

uint64_t recent_after(const struct recent *recent, uint64_t time)
{
	uint64_t low = excess(recent->next, recent->size), high = recent->next;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)recent_at(recent, middle) > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}
