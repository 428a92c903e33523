// SPDX-License-Identifier: MIT
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

int utf8_decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	*code &= 0x7f >> length;
	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;
	return length;
}

bool utf8_valid(const char *text, size_t length)
{
	uint32_t code;

	for (size_t at = 0, taken; at < length; at += taken) {
		taken = isascii(text[at]) ? 1 : utf8_decode(text + at, &code);
		if (!taken)
			return false;
	}
	return true;
}

bool is_control_character(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

void print_text(FILE *out, const char *text)
{
	while (*text) {
		uint32_t code;
		int length = utf8_decode(text, &code);

		if (!length || is_control_character(code)) {
			fprintf(out, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		while (length--)
			putc_unlocked(*text++, out);
	}
}

struct short_text format_count(uint64_t count)
{
	struct short_text result = { "" };
	char digits[24], *to = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return result;
}

struct short_text format_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	struct short_text result;
	double value = (double)bytes;
	int unit = 0;

	for (; value >= 1024; unit++)
		value /= 1024;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit > 0, value, units[unit]);
	return result;
}

struct short_text format_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct short_text result;
	double value = (double)ns;
	int unit = 0;

	for (; value >= 1000 && unit < 3; unit++)
		value /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit > 0, value, units[unit]);
	return result;
}

static const char *parse_digits(const char *text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

bool parse_u64(const char *text, uint64_t *value)
{
	const char *end = parse_digits(text, value);

	return end && !*end;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMG";
	const char *end = parse_digits(text, bytes), *unit;

	if (!end || !*end)
		return end != NULL;
	unit = strchr(units, toupper((unsigned char)*end++));
	if (!unit || (*end && strcmp(end, "iB") != 0 && strcmp(end, "B") != 0))
		return false;
	return !__builtin_mul_overflow(*bytes, 1ULL << (10 * (unit - units + 1)), bytes);
}

bool parse_duration(const char *text, uint64_t unit_ns, uint64_t *ns)
{
	char *end;
	double value = strtod(text, &end) * (double)unit_ns;

	if (!*text || text[strspn(text, "0123456789.")] || *end || value > 3e18)
		return false;
	*ns = (uint64_t)value;
	return true;
}

char *shell_word(const char *text)
{
	byte_vector word = {};

	if (!strpbrk(text, " \t\n\"#$&'()*;<>?[\\]`{|}!~"))
		return xstrdup(text);
	bytes_append(&word, "'", 1);
	for (; *text; text++)
		bytes_append(&word, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
	bytes_append(&word, "'", sizeof("'"));
	return (char *)word.items;
}
