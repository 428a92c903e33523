// SPDX-License-Identifier: MIT
/*
 * Wine uses futexes in two ways. Each thread has a private one, on which it waits for any critical
 * section, SRW lock or condition variable. With fsync, each Windows object is one in shared memory.
 */
#include "objects.h"
#include "wine.h"

/* The start of a struct futex_waitv. */
struct list_entry {
	uint64_t value, address;
};

enum katra_sync_kind wine_futex_kind(const void *caller, bool is_private)
{
	if (!in_ntdll(caller))
		return KATRA_SYNC_FUTEX;
	return is_private ? KATRA_SYNC_ALERT : KATRA_SYNC_EVENT;
}

/* Wine tests for the call with no list. */
const void *fsync_object(const void *list)
{
	const struct list_entry *first = list;

	return first ? (const void *)(uintptr_t)first->address : NULL;
}

/* EAGAIN means that an object changed before the thread slept. */
void fsync_end(struct wait *wait, long result)
{
	if (result >= 0 || errno == EAGAIN)
		object_wait_end(wait, MAX(result, 0));
	else
		object_wait_end(wait, errno == ETIMEDOUT ? STATUS_TIMEOUT : STATUS_KERNEL_APC);
}
