/* SPDX-License-Identifier: MIT */
/* How the bytes of an export are spread over its time, to find a range of a given size. */
#ifndef KATRA_EXPORT_BULK_H
#define KATRA_EXPORT_BULK_H

#include "util/macros.h"

/* Steps of 67 ms for an hour. */
#define BULK_STEPS 65536

/* Both ends are included. */
struct time_range {
	uint64_t from, to;
};

struct bulk {
	struct time_range range;
	unsigned int shift; /* a step is 2^shift ns */
	uint64_t total;
	uint64_t steps[BULK_STEPS];
};

/* In memory to free. */
struct bulk *bulk_new(struct time_range range);

/* A time outside the range counts as its nearer end. */
static inline size_t bulk_step(const struct bulk *bulk, uint64_t time)
{
	return excess(MIN(time, bulk->range.to), bulk->range.from) >> bulk->shift;
}

static inline void bulk_add(struct bulk *bulk, uint64_t time, size_t bytes)
{
	bulk->steps[bulk_step(bulk, time)] += bytes;
	bulk->total += bytes;
}

/* A range around @time that holds nearly @bytes, and more only if its one step does. */
struct time_range bulk_range_around(const struct bulk *bulk, uint64_t time, uint64_t bytes);

#endif
