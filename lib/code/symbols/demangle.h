/* SPDX-License-Identifier: MIT */
/* Turns the linker's name for a function into the programmer's, without its parameters. */
#ifndef KATRA_CODE_SYMBOLS_DEMANGLE_H
#define KATRA_CODE_SYMBOLS_DEMANGLE_H

#include <stddef.h>

/* For Rust, and C++ as GCC and Clang mangle it. NULL for any other name. Free it. */
char *demangle(const char *symbol);

/* The same for any symbol, which also loses its version and what marks a compiler's copy of it. */
char *plain_name(const char *symbol);

/* Replaces those of @names that are in Microsoft's form, if llvm-undname is installed. */
void demangle_microsoft(char **names, size_t count);

#endif
