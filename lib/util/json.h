/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON to a stream, with yajl. The output is valid UTF-8 whatever the texts hold, and is
 * safe on a terminal and inside an HTML script element. A failed write shows in ferror().
 */
#ifndef KATRA_UTIL_JSON_H
#define KATRA_UTIL_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/macros.h"

enum json_style {
	JSON_SPACED, /* {"a": 1, "b": 2}, which users' scripts search for */
	JSON_COMPACT, /* {"a":1,"b":2} */
};

struct json_writer {
	struct yajl_gen_t *generator;
	FILE *out;
	enum json_style style;
	bool in_string;
	bool break_due;
};

/* A document is one object, and ends its line. @json must not move between these calls. */
void json_begin_document(struct json_writer *json, FILE *out, enum json_style style);
void json_end_document(struct json_writer *json);

/* In all of these, @key names a member of an object, and is NULL for an item of an array. */
void json_begin_object(struct json_writer *json, const char *key);
void json_end_object(struct json_writer *json);
void json_begin_array(struct json_writer *json, const char *key);
void json_end_array(struct json_writer *json);

void json_put_null(struct json_writer *json, const char *key);
void json_put_bool(struct json_writer *json, const char *key, bool value);
void json_put_uint(struct json_writer *json, const char *key, uint64_t value);
void json_put_int(struct json_writer *json, const char *key, int64_t value);

/* Exactly @value / 1000, with three decimals. */
void json_put_thousandths(struct json_writer *json, const char *key, uint64_t value);

/* @format spells one number. Infinity and NaN, which JSON lacks, become null. */
void json_put_number(struct json_writer *json, const char *key, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* NULL becomes null, and a byte that is not UTF-8 becomes U+FFFD. */
void json_put_text(struct json_writer *json, const char *key, const char *text);

/* For a value that is JSON already: the caller must write exactly one to the returned stream. */
FILE *json_put_verbatim(struct json_writer *json, const char *key);

/* Starts a new line before the next value, key or closing bracket. */
static inline void json_break_line(struct json_writer *json)
{
	json->break_due = true;
}

/* An unsigned number under the name of its member. */
#define JSON_PUT_MEMBER(json, object, member) json_put_uint(json, #member, (object)->member)

/* A VECTOR as an array of objects. put_members(json, &item) fills each. */
#define JSON_PUT_OBJECTS(json, key, vector, put_members)            \
	do {                                                        \
		json_begin_array(json, key);                        \
		for (size_t at_ = 0; at_ < (vector).count; at_++) { \
			json_begin_object(json, NULL);              \
			put_members(json, &(vector).items[at_]);    \
			json_end_object(json);                      \
		}                                                   \
		json_end_array(json);                               \
	} while (0)

#endif
