// SPDX-License-Identifier: MIT
/*
 * Wine uses futexes in two ways. Each thread has a private one, on which it waits for any critical
 * section, SRW lock or condition variable. With fsync, each Windows object is one in shared memory.
 */
#include "objects.h"
#include "wine.h"

/* A struct futex_waitv. */
struct list_entry {
	uint64_t value, address;
	uint32_t flags, reserved;
};

enum katra_sync_kind wine_futex_kind(const void *caller, bool is_private)
{
	if (!in_ntdll(caller))
		return KATRA_SYNC_FUTEX;
	return is_private ? KATRA_SYNC_ALERT : KATRA_SYNC_EVENT;
}

void fsync_begin(struct object_wait *wait, const void *futexes, size_t count)
{
	const struct list_entry one = { .address = (uintptr_t)futexes };
	const struct list_entry *list = count ? futexes : &one;

	wait->objects = (struct objects){ .count = MIN(count, OBJECTS_MAX) ?: 1 };
	for (uint32_t i = 0; i < wait->objects.count; i++)
		wait->objects.list[i] = list[i].address;
	object_wait_begin(wait, (const void *)(uintptr_t)list->address);
}

void fsync_signal(const void *futex)
{
	object_signalled((uintptr_t)futex, true);
}

/* EAGAIN means that an object changed before the thread slept. */
void fsync_end(struct object_wait *wait, long result)
{
	if (result >= 0 || errno == EAGAIN)
		object_wait_end(wait, MAX(result, 0));
	else
		object_wait_end(wait, errno == ETIMEDOUT ? STATUS_TIMEOUT : STATUS_KERNEL_APC);
}
