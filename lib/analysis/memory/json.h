/* SPDX-License-Identifier: MIT */
/*
 * A dump's JSON as a tree. Unlike yajl's own, it keeps numbers exact to 64 bits, repeated keys,
 * and where each value stands. Look-ups take NULL, and give NULL or 0 for what is missing.
 */
#ifndef KATRA_ANALYSIS_MEMORY_JSON_H
#define KATRA_ANALYSIS_MEMORY_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "analysis/memory/encoding.h"
#include "util/error.h"

#define JSON_MAX_BYTES (256U << 20)
#define JSON_MAX_DEPTH 32
#define JSON_MAX_VALUES 16000000

enum json_type {
	JSON_OBJECT,
	JSON_ARRAY,
	JSON_STRING,
	JSON_NUMBER,
	JSON_OTHER
};

/* Values lie in one array, each followed by those inside it. */
struct json {
	const char *key; /* empty in an array */
	union {
		const char *text;
		uint64_t number; /* whole and not negative; any other is JSON_OTHER */
	};
	uint32_t extent; /* itself and all inside it */
	uint32_t position : 29;
	uint32_t type : 3;
};

struct json_document {
	const char *path;
	char_vector source; /* in UTF-8, with a NUL after it */
	bool was_utf16;
	size_t escaped_texts; /* those that were not UTF-8 */
	VECTOR(struct json) values; /* the first is the root */
	VECTOR(char *) text_pages;
};

/* Free @document with json_free() whatever this returns. */
int json_read(struct json_document *document, FILE *file, const char *path, struct error *error);
void json_free(struct json_document *document);

/* Sets @error to the complaint, after the path and the line and column of @value. Returns -1. */
int json_fail(const struct json_document *document, const struct json *value, struct error *error,
	      const char *format, ...) PRINTF_LIKE(4, 5);

/* Over the members of an object or the items of an array. */
#define json_object_foreach(parent, child)                                \
	for (const struct json *child = json_next(parent, NULL); (child); \
	     (child) = json_next(parent, child))

static inline const struct json *json_next(const struct json *parent, const struct json *child)
{
	if (!parent)
		return NULL;
	child = child ? child + child->extent : parent + 1;
	return child < parent + parent->extent ? child : NULL;
}

const struct json *json_get(const struct json *object, const char *key);
const char *json_text(const struct json *object, const char *key);
uint64_t json_number(const struct json *object, const char *key);
bool json_equal(const struct json *a, const struct json *b);

#endif
