/* SPDX-License-Identifier: MIT */
/* Where Wine passes between its Windows side and its Unix side, which have separate stacks. */
#ifndef KATRA_CODE_WINE_H
#define KATRA_CODE_WINE_H

#include "code/cursor.h"

/* The registers with which the thread left the game's side. False if the sample has none. */
bool wine_follow_link(const struct unwind_sample *sample, struct cursor *cursor);

/* Whether the frame in @module, with @rule, is the one that the link leads on from. */
bool wine_is_boundary(const struct unwind_sample *sample, const struct module *module,
		      const struct rule *rule);

/* Whether the thread, which runs in @module, is half way from one side to the other. */
bool wine_is_in_passage(const struct unwind_sample *sample, const struct module *module);

/* Whether @stack, which could not be unwound past @cursor, reaches a Windows thread's start. */
bool wine_is_thread_start(const struct cursor *cursor, const struct unwind_stack *stack);

/* Whether the Unix side jumps to the function at @address, so that it has no return address. */
bool wine_is_entered_from_unix(struct module *module, uint64_t address);

#endif
