/* SPDX-License-Identifier: MIT */
/* The encodings in which the allocators write dumps: VMA's UTF-8, and D3D12MA's UTF-16. */
#ifndef KATRA_ANALYSIS_MEMORY_ENCODING_H
#define KATRA_ANALYSIS_MEMORY_ENCODING_H

#include <stdbool.h>

#include "util/alloc.h"

typedef VECTOR(char) char_vector;

/* The name of the form of UTF-16 that a dump has, or NULL if it has none. */
const char *utf16_form(const char_vector *bytes);

/*
 * Replaces @bytes by their UTF-8. Returns 0, ENOTSUP if libc lacks the converter, or iconv()'s
 * errno; then @bytes hold what came before the fault.
 */
int convert_to_utf8(char_vector *bytes, const char *form);

/*
 * Appends a name, and a NUL. VMA copies a name's bytes unread, and does not say which code page
 * they are in. So if they are not UTF-8, all beyond ASCII become \xNN, and the result is false.
 */
bool append_name(char_vector *to, const char *name, size_t length);

#endif
