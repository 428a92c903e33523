// SPDX-License-Identifier: MIT
#include "util/json.h"

#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <stdarg.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "util/alloc.h"
#include "util/text.h"

#define REPLACEMENT_CHARACTER 0xfffd

/* Holds a sign, a point and the 20 digits of any 64-bit number. */
#define INTEGER_SIZE 24

/*
 * yajl escapes only what JSON demands. A '<' could still end a page's script, and a control
 * character could command a terminal. yajl splits a text only at ASCII, so sequences arrive whole.
 */
static NOINLINE void print_string_part(FILE *out, const char *text, const char *end)
{
	while (text < end) {
		uint32_t code;
		int length;

		if (likely((unsigned char)*text < 0x7f && *text != '<')) {
			putc_unlocked(*text++, out);
			continue;
		}
		length = utf8_decode(text, &code);
		if (!length || code == '<' || is_control_character(code))
			fprintf(out, "\\u%04x", length ? code : REPLACEMENT_CHARACTER);
		else
			fwrite_unlocked(text, 1, length, out);
		text += length ?: 1;
	}
}

static NOINLINE void print_token(struct json_writer *json, const char *text, size_t length)
{
	bool separator = length == 1 && (*text == ',' || *text == ':');

	if (json->break_due && !separator) {
		putc_unlocked('\n', json->out);
		json->break_due = false;
	}
	while (length--)
		putc_unlocked(*text++, json->out);
	if (separator && json->style == JSON_SPACED && !json->break_due)
		putc_unlocked(' ', json->out);
}

/* yajl hands over each quote, comma and colon by itself. Its own layout is all or nothing. */
static void print_piece(void *context, const char *text, size_t length)
{
	struct json_writer *json = context;
	bool quote = length == 1 && *text == '"';

	json->in_string ^= quote;
	if (json->in_string && !quote)
		print_string_part(json->out, text, text + length);
	else if (length == 1 && !json->break_due && (quote || json->style == JSON_COMPACT))
		putc_unlocked(*text, json->out);
	else
		print_token(json, text, length);
}

/* Only a caller's mistake fails, such as a member without a key. */
static void check(yajl_gen_status status)
{
	assert(status == yajl_gen_status_ok);
}

static void put_string(struct json_writer *json, const char *text)
{
	check(yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text)));
}

static yajl_gen after_key(struct json_writer *json, const char *key)
{
	if (key)
		put_string(json, key);
	return json->generator;
}

void json_begin_document(struct json_writer *json, FILE *out, enum json_style style)
{
	*json = (struct json_writer){ yajl_gen_alloc(NULL), out, style };
	if (!json->generator)
		out_of_memory();
	yajl_gen_config(json->generator, yajl_gen_print_callback, print_piece, json);
	json_begin_object(json, NULL);
}

void json_end_document(struct json_writer *json)
{
	json_end_object(json);
	putc_unlocked('\n', json->out);
	yajl_gen_free(json->generator);
}

void json_begin_object(struct json_writer *json, const char *key)
{
	check(yajl_gen_map_open(after_key(json, key)));
}

void json_end_object(struct json_writer *json)
{
	check(yajl_gen_map_close(json->generator));
}

void json_begin_array(struct json_writer *json, const char *key)
{
	check(yajl_gen_array_open(after_key(json, key)));
}

void json_end_array(struct json_writer *json)
{
	check(yajl_gen_array_close(json->generator));
}

void json_put_null(struct json_writer *json, const char *key)
{
	check(yajl_gen_null(after_key(json, key)));
}

void json_put_bool(struct json_writer *json, const char *key, bool value)
{
	check(yajl_gen_bool(after_key(json, key), value));
}

/* yajl's integers are signed, and sprintf() would take most of an export's time. */
static void put_decimal(struct json_writer *json, const char *key, bool negative,
			uint64_t magnitude, int decimals)
{
	char digits[INTEGER_SIZE], *end = digits + sizeof(digits), *at = end;

	if (decimals) {
		for (; decimals--; magnitude /= 10)
			*--at = (char)('0' + magnitude % 10);
		*--at = '.';
	}
	do {
		*--at = (char)('0' + magnitude % 10);
	} while (magnitude /= 10);
	if (negative)
		*--at = '-';
	check(yajl_gen_number(after_key(json, key), at, end - at));
}

void json_put_uint(struct json_writer *json, const char *key, uint64_t value)
{
	put_decimal(json, key, false, value, 0);
}

void json_put_int(struct json_writer *json, const char *key, int64_t value)
{
	put_decimal(json, key, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

void json_put_thousandths(struct json_writer *json, const char *key, uint64_t value)
{
	put_decimal(json, key, false, value, 3);
}

void json_put_number(struct json_writer *json, const char *key, const char *format, ...)
{
	char digits[DBL_MAX_10_EXP + INTEGER_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(digits, sizeof(digits), format, args);
	va_end(args);
	if (isdigit((unsigned char)digits[*digits == '-']))
		check(yajl_gen_number(after_key(json, key), digits, strlen(digits)));
	else
		json_put_null(json, key);
}

void json_put_text(struct json_writer *json, const char *key, const char *text)
{
	if (!text) {
		json_put_null(json, key);
		return;
	}
	after_key(json, key);
	put_string(json, text);
}

FILE *json_put_verbatim(struct json_writer *json, const char *key)
{
	/* yajl copies a number unread, so an empty one yields the punctuation alone. */
	check(yajl_gen_number(after_key(json, key), "", 0));
	return json->out;
}
