/* SPDX-License-Identifier: MIT */
/* Appends fields in protobuf's wire format. Inlined, a field's constant number folds into its tag.
 */
#ifndef KATRA_EXPORT_WIRE_H
#define KATRA_EXPORT_WIRE_H

#include <endian.h>
#include <string.h>

#include "util/alloc.h"

#define WIRE_VARINT_MAX ((size_t)10)

enum wire_type {
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_SIZED
};

static ALWAYS_INLINE uint8_t *wire_varint(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

/* Writes a tag, and returns room after it for a varint and @size more bytes. */
static ALWAYS_INLINE uint8_t *wire_tag(byte_vector *out, uint32_t field, enum wire_type type,
				       size_t size)
{
	vector_reserve(out, out->count + 2 * WIRE_VARINT_MAX + size);
	return wire_varint(out->items + out->count, field << 3 | type);
}

static ALWAYS_INLINE void wire_number(byte_vector *out, uint32_t field, uint64_t value)
{
	uint8_t *end = wire_varint(wire_tag(out, field, WIRE_VARINT, 0), value);

	out->count = end - out->items;
}

static ALWAYS_INLINE void wire_fixed64(byte_vector *out, uint32_t field, uint64_t value)
{
	uint64_t little = htole64(value);
	uint8_t *end = mempcpy(wire_tag(out, field, WIRE_FIXED64, 0), &little, sizeof(little));

	out->count = end - out->items;
}

static ALWAYS_INLINE void wire_bytes(byte_vector *out, uint32_t field, const void *bytes,
				     size_t size)
{
	uint8_t *at = wire_varint(wire_tag(out, field, WIRE_SIZED, size), size);

	memcpy(at, bytes, size);
	out->count = at + size - out->items;
}

/* Starts a field whose contents are what is appended until wire_close(), which takes the result. */
static ALWAYS_INLINE size_t wire_open(byte_vector *out, uint32_t field)
{
	wire_bytes(out, field, "", 0);
	return out->count;
}

/* Most lengths fit the one byte that wire_open() left. For any other, the contents move up. */
static ALWAYS_INLINE void wire_close(byte_vector *out, size_t start)
{
	size_t size = out->count - start, extra = 0;

	for (size_t rest = size >> 7; rest; rest >>= 7)
		extra++;
	if (extra) {
		vector_reserve(out, out->count + extra);
		memmove(out->items + start + extra, out->items + start, size);
		out->count += extra;
	}
	wire_varint(out->items + start - 1, size);
}

#endif
