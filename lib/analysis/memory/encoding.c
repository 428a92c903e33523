// SPDX-License-Identifier: MIT
#include "analysis/memory/encoding.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define REPLACEMENT 0xfffd
#define LONGEST_MARK 12 /* a UTF-8 mark that was converted to UTF-8 again, and then some */
#define CTRL_Z 0x1a

struct wide_form {
	unsigned int width;
	bool big_endian;
};

static void append_code(char_vector *to, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more;

	if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		code = REPLACEMENT;
	more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*vector_add(to) = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*vector_add(to) = (char)(0x80 | (code >> 6 * more & 0x3f));
}

static uint32_t unit_at(const char *bytes, struct wide_form form)
{
	uint32_t unit = 0;

	for (unsigned int i = 0; i < form.width; i++)
		unit = unit << 8 | (uint8_t)bytes[form.big_endian ? i : form.width - 1 - i];
	return unit;
}

/* A dump starts with a mark or with ASCII, and ASCII follows. */
static bool has_form(const char_vector *bytes, struct wide_form form)
{
	for (size_t i = 0; i < 2; i++) {
		uint32_t unit;

		if (bytes->count < (i + 1) * form.width)
			return false;
		unit = unit_at(bytes->items + i * form.width, form);
		if (!unit || (unit >= 0x80 && unit != 0xfeff))
			return false;
		if (!form.big_endian && bytes->count > 4 && !memcmp(bytes->items + 2, "\r\n", 3))
			return true;
	}
	return true;
}

static void narrow(char_vector *bytes, struct wide_form form)
{
	const char *at = bytes->items, *end = at + bytes->count;
	char_vector result = {};

	while (end - at >= form.width) {
		uint32_t code, low;

		/* A Windows file in text mode puts one byte of CR before the two of each LF. */
		if (!form.big_endian && end - at > form.width && !memcmp(at, "\r\n", 3))
			at++;
		code = unit_at(at, form);
		at += form.width;
		low = end - at >= form.width ? unit_at(at, form) : 0;
		if (code >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
			at += form.width;
		}
		append_code(&result, code);
	}
	free(bytes->items);
	*bytes = result;
}

/* Narrowing leaves 0xff or '?' of a mark, and each wrong conversion makes it longer. */
static size_t mark_length(const char *text)
{
	size_t length = 0;

	while (length < LONGEST_MARK && ((uint8_t)text[length] >= 0x80 || text[length] == '?'))
		length++;
	return strchr("{\" \t\r\n", text[length]) ? length : 0;
}

void decode_document(char_vector *bytes)
{
	static const struct wide_form forms[] = {
		{ 4, false }, { 4, true }, { 2, false }, { 2, true }
	};
	size_t mark;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (has_form(bytes, forms[i])) {
			narrow(bytes, forms[i]);
			break;
		}
	}
	while (bytes->count &&
	       (!bytes->items[bytes->count - 1] || bytes->items[bytes->count - 1] == CTRL_Z))
		bytes->count--;
	vector_reserve(bytes, bytes->count + 1);
	bytes->items[bytes->count] = '\0';
	mark = mark_length(bytes->items);
	bytes->count -= mark;
	memmove(bytes->items, bytes->items + mark, bytes->count + 1);
}

static uint32_t from_windows_1252(uint8_t byte)
{
	static const uint16_t from_0x80[32] = {
		0x20ac, 0x81,	0x201a, 0x192,	0x201e, 0x2026, 0x2020, 0x2021,
		0x2c6,	0x2030, 0x160,	0x2039, 0x152,	0x8d,	0x17d,	0x8f,
		0x90,	0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
		0x2dc,	0x2122, 0x161,	0x203a, 0x153,	0x9d,	0x17e,	0x178,
	};

	return byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80] : byte;
}

void append_as_utf8(char_vector *to, const char *text, size_t length)
{
	for (size_t at = 0; at < length;) {
		char sequence[5] = { text[at] };
		uint32_t code;
		int taken;

		if ((uint8_t)text[at] >= 0x80)
			memcpy(sequence, text + at, MIN(length - at, 4));
		taken = utf8_decode(sequence, &code);
		append_code(to, (taken ? code : from_windows_1252(text[at])) ?: REPLACEMENT);
		at += taken ?: 1;
	}
	*vector_add(to) = '\0';
}
