/* SPDX-License-Identifier: MIT */
/* Between entry.S and the C code. */
#ifndef KATRA_OPENGL_ENTRY_H
#define KATRA_OPENGL_ENTRY_H

/* A program takes about a hundred for each library, and each way of asking, that it uses. */
#define STUB_COUNT 2048
#define STUB_SIZE 16

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

/*
 * An argument that leaves the places of a call's own arguments alone. It travels in a register
 * that they do not use: on i386 any, and elsewhere a floating-point one.
 */
#ifdef __i386__
typedef uintptr_t aside_t;
#define ASIDES(count) __attribute__((regparm(count)))
#else
typedef double aside_t;
#define ASIDES(count)
#endif

#define WORD_PARAMETERS                                                                     \
	uintptr_t w0, uintptr_t w1, uintptr_t w2, uintptr_t w3, uintptr_t w4, uintptr_t w5, \
		uintptr_t w6, uintptr_t w7, uintptr_t w8, uintptr_t w9, uintptr_t w10,      \
		uintptr_t w11

#pragma GCC visibility push(hidden)

/* Each stub goes on to stub_called() with its own number. */
extern char stubs[STUB_COUNT][STUB_SIZE];
ASIDES(1) uint64_t stub_called(aside_t number, WORD_PARAMETERS);

/* Does what a PLT entry does at its first call: ld.so binds the import, and calls it. */
ASIDES(2) uint64_t resolve_and_call(aside_t got, aside_t index, WORD_PARAMETERS);

/*
 * libc's dlsym() tells its caller by the return address, so a hook must leave by a jump. dlsym()
 * and dlsym_before_overlay() jump to the function that dlsym_choose() returns.
 */
void *dlsym_before_overlay(void *handle, const char *name);
void *dlsym_choose(void *handle, const char *name, const void *caller, bool before_overlay);

#pragma GCC visibility pop

#endif
#endif
