/* SPDX-License-Identifier: MIT */
/* Reading and writing the fields of a chunk. Each range_*() fails rather than pass the end. */
#ifndef KATRA_TRACE_BYTES_H
#define KATRA_TRACE_BYTES_H

#include <stdbool.h>
#include <stdint.h>

#include "util/alloc.h"

struct byte_range {
	const uint8_t *at;
	const uint8_t *end;
};

bool range_take(struct byte_range *range, void *to, size_t size);
bool range_varint(struct byte_range *range, uint64_t *value);

/* A text that a zero byte ends. It points into the range. */
const char *range_text(struct byte_range *range);

void bytes_add_varint(byte_vector *bytes, uint64_t value);
void bytes_add_text(byte_vector *bytes, const char *text);

#endif
