// SPDX-License-Identifier: MIT
#include "analysis/memory/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "util/text.h"

const char *utf16_form(const char_vector *bytes)
{
	const char *start = bytes->items;

	if (bytes->count < 2)
		return NULL;
	if (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2))
		return "UTF-16";
	/* The dump of a virtual block has no mark. JSON begins with ASCII. */
	return start[0] && !start[1] ? "UTF-16LE" : NULL;
}

int convert_to_utf8(char_vector *bytes, const char *form)
{
	iconv_t converter = iconv_open("UTF-8", form);
	size_t in_left = bytes->count, room = in_left / 2 * 3, out_left = room;
	char *in = bytes->items, *result, *out;
	int cause;

	if (converter == (iconv_t)-1)
		return ENOTSUP;
	out = result = xreallocarray(NULL, room, 1);
	cause = iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1 ? errno : 0;
	iconv_close(converter);
	free(bytes->items);
	*bytes = (char_vector){ result, room - out_left, room };
	return cause;
}

bool append_name(char_vector *to, const char *name, size_t length)
{
	bool valid = utf8_valid(name, length);

	vector_reserve(to, to->count + length * strlen("\\xNN") + 1);
	for (const char *at = name; at < name + length; at++) {
		if (!*at) /* a C string cannot hold it */
			to->count += sprintf(to->items + to->count, "\ufffd");
		else if (!valid && (unsigned char)*at >= 0x80)
			to->count += sprintf(to->items + to->count, "\\x%02x", (unsigned char)*at);
		else
			to->items[to->count++] = *at;
	}
	to->items[to->count++] = '\0';
	return valid;
}
