/* SPDX-License-Identifier: MIT */
/* The encodings in which allocators write dumps, and programs and editors save them. */
#ifndef KATRA_MEMORY_ENCODING_H
#define KATRA_MEMORY_ENCODING_H

#include "util/alloc.h"

typedef VECTOR(char) char_vector;

/*
 * Turns UTF-16 and UTF-32 into UTF-8, and drops a byte order mark, whole or mangled, and the
 * terminators at the end. Other bytes stay as they are. A NUL follows the result.
 */
void decode_document(char_vector *bytes);

/* Appends @text as UTF-8, with a NUL. A byte that is not UTF-8 is taken as Windows-1252. */
void append_as_utf8(char_vector *to, const char *text, size_t length);

#endif
