/* SPDX-License-Identifier: MIT */
#ifndef KATRA_UTIL_ERROR_H
#define KATRA_UTIL_ERROR_H

#include "util/macros.h"

/* Filled in by what fails, as "what failed: why; what to do", and printed in tools/. */
struct error {
	char text[1024];
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Is -1, so that a function can end with `return fail(error, ...)`. */
#define fail(error, ...) (error_format(error, __VA_ARGS__), -1)

#endif
