/* SPDX-License-Identifier: MIT */
/* Short arrays of numbers that are kept in rising order, for medians and quantiles. */
#ifndef KATRA_UTIL_SORTED_H
#define KATRA_UTIL_SORTED_H

#include <stddef.h>
#include <stdint.h>

/* @values has @count already, and room for one more. */
static inline void insert_sorted(uint64_t *values, size_t count, uint64_t value)
{
	for (; count && values[count - 1] > value; count--)
		values[count] = values[count - 1];
	values[count] = value;
}

#endif
