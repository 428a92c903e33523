/* SPDX-License-Identifier: MIT */
/*
 * The Windows modules of this process, for a thread that Wine has started. Under the new WoW64 a
 * 32-bit program has two sets: its own, and the 64-bit ones that carry its system calls to us.
 */
#ifndef KATRA_WINE_MODULES_H
#define KATRA_WINE_MODULES_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

struct modules {
	const char *list;
	size_t word; /* the size of their pointers */
};

/* Those that are as wide as this library. */
struct modules native_modules(void);

/* The same, except under the new WoW64. */
struct modules program_modules(void);

/* Names and @folder are in lower case. */
bool program_is_in(struct modules modules, const char *folder);
void *module_export(struct modules modules, const char *module, const char *function);

#pragma GCC visibility pop

#endif
