// SPDX-License-Identifier: MIT
#include "slot.h"

#include "process.h"

/* Two threads that share a slot and fill it at once cost each other a sample. */
struct katra_call_slot *katra_slot_enter(void *sp, void *pc)
{
	uint32_t tid = process.shared ? katra_thread_id() : 0;
	struct katra_call_slot *slot;

	if (!tid)
		return NULL;
	slot = katra_call_slot_of(process.shared, tid);
	store_release(&slot->tid, 0);
	store_release(&slot->number, slot->number + 1);
	slot->sp = (uintptr_t)sp;
	slot->pc = (uintptr_t)pc;
	store_release(&slot->tid, tid);
	return slot;
}
