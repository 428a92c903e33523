/* SPDX-License-Identifier: MIT */
/*
 * The part of the preload that records OpenGL.
 *
 * The preload defines no OpenGL symbol: a program that probes for one, or has a variable of that
 * name, finds what it would find without katra. Instead, each address that the program is given
 * for a function of interest is swapped for a stub, which records the call and passes it on to
 * that address. Addresses come from ld.so (imports.c), dlsym() (dlsym.c) and the GetProcAddress
 * functions (binding.c).
 */
#ifndef KATRA_OPENGL_H
#define KATRA_OPENGL_H

#include "entry.h"
#include "game/preload/hook.h"

#pragma GCC visibility push(hidden)

/*
 * A call in progress. The functions of interest take only integers and pointers, so one that takes
 * and passes on this many words can stand in for any of them. Words beyond the real arguments, and
 * the upper half of an int's, hold junk.
 */
#define CALL_WORDS 12

struct call {
	const struct binding *binding;
	const struct function *function;
	uintptr_t words[CALL_WORDS];
};

/* On i386, a 64-bit argument takes two words. */
static inline uint64_t call_u64(const struct call *call, unsigned int at)
{
	uint64_t high = sizeof(uintptr_t) == 8 ? 0 : call->words[at + 1];

	return call->words[at] | high << 32;
}

struct function {
	const char *name; /* which also stands for itself with a vendor's suffix */
	uint64_t (*handle)(const struct call *call);
	uint8_t at[2]; /* the positions of the arguments that @handle reads */
};

/* Each ends with an empty entry. */
extern const struct function window_functions[], shader_functions[], wait_functions[],
	transfer_functions[];

/* An import that ld.so will bind at its first call. */
struct lazy_import {
	void **slot;
	void **got;
	size_t index; /* among the PLT's relocations */
};

/* binding.c. A handler makes its call with one of the first two. */
uint64_t call_forward(const struct call *call);
uint64_t call_span(const struct call *call, enum katra_kind kind, int64_t value);
void call_instant(const struct call *call, enum katra_kind kind, struct katra_resource resource,
		  int64_t value);

bool is_of_interest(const char *name);
/* These return a stub, or else @address or NULL for a function that is not to be recorded. */
void *bind_address(const char *name, void *address);
void *bind_lazily(const char *name, const struct lazy_import *import);

/* imports.c: puts stubs into the objects that have been loaded since the last time. */
void imports_update(void);

/* dlsym.c: the dlsym() of another preload that comes before ours, or NULL. */
void *dlsym_of_overlay(void);

/* group.c */
extern uint32_t opengl_groups;

/* Whether a recording of this process may want OpenGL. If not, nothing is swapped. */
bool opengl_wanted(void);
void opengl_choose_groups(void);

static inline bool recording_opengl(void)
{
	return recording(opengl_groups);
}

#pragma GCC visibility pop

#endif
