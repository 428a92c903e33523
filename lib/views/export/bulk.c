// SPDX-License-Identifier: MIT
#include "views/export/bulk.h"

#include <stdbool.h>

#include "util/alloc.h"

struct bulk *bulk_new(struct time_range range)
{
	struct bulk *bulk = xcalloc(1, sizeof(*bulk));

	bulk->range = range;
	while (bulk_step(bulk, range.to) >= BULK_STEPS)
		bulk->shift++;
	return bulk;
}

struct time_range bulk_range_around(const struct bulk *bulk, uint64_t time, uint64_t bytes)
{
	size_t first = bulk_step(bulk, time), last = first, end = bulk_step(bulk, bulk->range.to);
	uint64_t taken = bulk->steps[first], from = bulk->range.from;

	for (bool grew = true; grew;) {
		grew = first && taken + bulk->steps[first - 1] <= bytes;
		if (grew)
			taken += bulk->steps[--first];
		if (last < end && taken + bulk->steps[last + 1] <= bytes) {
			taken += bulk->steps[++last];
			grew = true;
		}
	}
	return (struct time_range){ from + ((uint64_t)first << bulk->shift),
				    last < end ? from + (((uint64_t)last + 1) << bulk->shift) - 1 :
						 bulk->range.to };
}
