/* SPDX-License-Identifier: MIT */
/* The latest items of one type, in time order. Each item begins with its time, a uint64_t. */
#ifndef KATRA_ANALYSIS_GPU_RECENT_H
#define KATRA_ANALYSIS_GPU_RECENT_H

#include <stddef.h>
#include <stdint.h>

/* It is empty when zeroed. Free its `ring`. */
struct recent {
	char *ring;
	size_t item_size;
	uint64_t size; /* a power of two */
	uint64_t next;
};

/* Gives a zeroed item of @time. The others may move, and the oldest may go. */
void *recent_add(struct recent *recent, size_t item_size, uint64_t time);

/* The number of the first item that is later than @time, or `next`. */
uint64_t recent_after(const struct recent *recent, uint64_t time);

/* NULL if there is no such item, or no longer. */
static inline void *recent_at(const struct recent *recent, uint64_t number)
{
	if (number >= recent->next || recent->next - number > recent->size)
		return NULL;
	return recent->ring + (number & (recent->size - 1)) * recent->item_size;
}

/* The same, at the price of one from @budget. */
static inline void *recent_buy(const struct recent *recent, uint64_t number, uint64_t *budget)
{
	if (!*budget)
		return NULL;
	--*budget;
	return recent_at(recent, number);
}

/* Those after @start and up to @end. */
#define for_each_recent(recent, item, start, end, budget)                               \
	for (uint64_t item##_at = recent_after(recent, start);                          \
	     ((item) = recent_buy(recent, item##_at, budget)) && (item)->time <= (end); \
	     item##_at++)

/* From @end back, latest first. */
#define for_each_recent_before(recent, item, end, budget)        \
	for (uint64_t item##_at = recent_after(recent, end) - 1; \
	     ((item) = recent_buy(recent, item##_at, budget)); item##_at--)

#endif
