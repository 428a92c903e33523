/* SPDX-License-Identifier: MIT */
/* For the shims alone: lets a recorder without the module take the stack of a call under way. */
#ifndef KATRA_LIBKATRA_SLOT_H
#define KATRA_LIBKATRA_SLOT_H

#include <stdint.h>

#include <katra/shared.h>

/* NULL with the module. Weak, because a game may bring an older libkatra of its own. */
__attribute__((weak, visibility("default"))) struct katra_call_slot *katra_slot_enter(void *sp,
										      void *pc);

/* Marks the rest of the enclosing block as such a call, if @wanted. */
#define MARK_CALL_IF(wanted)                                                                   \
	struct katra_call_slot *call_slot __attribute__((cleanup(slot_leave), unused)) =       \
		(wanted) && katra_slot_enter ?                                                 \
			katra_slot_enter(__builtin_dwarf_cfa(), __builtin_return_address(0)) : \
			NULL

static inline void slot_leave(struct katra_call_slot *const *slot)
{
	if (*slot)
		__atomic_store_n(&(*slot)->tid, 0, __ATOMIC_RELEASE);
}

#endif
