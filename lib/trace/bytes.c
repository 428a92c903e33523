// SPDX-License-Identifier: MIT
#include "trace/bytes.h"

#include <string.h>

bool range_take(struct byte_range *range, void *to, size_t size)
{
	if ((size_t)(range->end - range->at) < size)
		return false;
	memcpy(to, range->at, size);
	range->at += size;
	return true;
}

bool range_varint(struct byte_range *range, uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; shift < 64 && range->at < range->end; shift += 7) {
		*value |= (uint64_t)(*range->at & 0x7f) << shift;
		if (*range->at++ < 0x80)
			return true;
	}
	return false;
}

const char *range_text(struct byte_range *range)
{
	const uint8_t *text = range->at, *end = memchr(text, 0, range->end - text);

	if (!end)
		return NULL;
	range->at = end + 1;
	return (const char *)text;
}

void bytes_add_varint(byte_vector *bytes, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*vector_add(bytes) = value | 0x80;
	*vector_add(bytes) = value;
}

void bytes_add_text(byte_vector *bytes, const char *text)
{
	bytes_append(bytes, text, strlen(text) + 1);
}
