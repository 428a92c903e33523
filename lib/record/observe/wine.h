/* SPDX-License-Identifier: MIT */
/*
 * Adds the Windows side to the stack of a 64-bit thread that is on Wine's Unix side. The module
 * finds it through the thread's registers; here it takes a search.
 */
#ifndef KATRA_RECORD_OBSERVE_WINE_H
#define KATRA_RECORD_OBSERVE_WINE_H

#include <stdbool.h>

#include <katra/stacks.h>

#define WINE_FRAME_SIZE 0xa0
#define WINE_OUTER_SIZE (16U << 10)
#define WINE_PARTS_MAX (WINE_FRAME_SIZE + WINE_OUTER_SIZE)

/* @record has its first part, and room for the others. It stays as it is if this fails. */
void wine_add_windows_side(struct katra_stack_record *record);

#endif
