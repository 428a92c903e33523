// SPDX-License-Identifier: MIT
/* Who ended a wait on Windows objects, by the stamps of the threads of the same process. */
#include <unistd.h>

#include "objects.h"
#include "util/clock.h"
#include "wine.h"

/* A shorter wait is not worth an event more. */
#define FOLLOWED_NS (200 * NS_PER_US)

/* How long before a wait's end a signal may lie that is not known to have ended it. */
#define JUST_BEFORE(waited_ns) MAX(NS_PER_MS, (waited_ns) / 10)

/* Stands for all threads, since only one handle of each is known. No other object gives it. */
#define ANY_THREAD UINT32_MAX

static uint64_t process_salt;

static uint64_t stamped_as(uint32_t object)
{
	return process_salt | object;
}

void object_signalled(uint32_t object, bool decisive)
{
	if (stamping())
		stamp(stamped_as(object), decisive);
}

void object_thread_ends(void)
{
	object_signalled(ANY_THREAD, false);
}

void object_wait_begin(struct object_wait *wait, const void *first)
{
	wait_begin(&wait->wait, KATRA_SYNC_EVENT, first);
	wait->started_ns = stamping() ? monotonic_ns() : 0;
	for (uint32_t i = 0; wait->started_ns && i < wait->objects.count; i++)
		stamp_reset(stamped_as(wait->objects.list[i]));
}

/* Finds the last to signal any of the objects. Returns whether each of them was signalled. */
static bool take_all(const struct object_wait *wait, struct signaller *last)
{
	struct signaller signaller;
	bool each = true;

	for (uint32_t i = 0; i < wait->objects.count; i++) {
		if (!stamp_take(stamped_as(wait->objects.list[i]), wait->started_ns, &signaller))
			each = false;
		else if (signaller.time_ns > last->time_ns)
			*last = signaller;
	}
	return each;
}

/* Timers and other processes leave no stamp, so only a recent one will do if any is missing. */
static void find_waker(const struct object_wait *wait, uint32_t index)
{
	const struct objects *objects = &wait->objects;
	enum katra_waker_way way = objects->relayed ? KATRA_WAKER_RELAYED : KATRA_WAKER_DIRECT;
	uint64_t now = monotonic_ns(), waited_ns = now - wait->started_ns;
	uint64_t recent_ns = now - MIN(JUST_BEFORE(waited_ns), waited_ns);
	struct signaller waker = { 0 }, ended;
	bool sure;

	if (waited_ns < FOLLOWED_NS)
		return;
	sure = objects->all ?
		       take_all(wait, &waker) :
		       stamp_take(stamped_as(objects->list[index]), wait->started_ns, &waker);
	if (!sure && stamp_take(stamped_as(ANY_THREAD), MAX(recent_ns, waker.time_ns), &ended))
		write_waker(&ended, wait->started_ns, KATRA_WAKER_GUESSED);
	else if (sure || waker.time_ns >= recent_ns)
		write_waker(&waker, wait->started_ns, way);
}

void object_wait_end(struct object_wait *wait, uint32_t status)
{
	if (wait->started_ns && status < wait->objects.count && stamping())
		find_waker(wait, status);
	wait->wait.sync.value = status;
	wait_end(&wait->wait, !status ? 0 : status == STATUS_TIMEOUT ? ETIMEDOUT : EINTR);
}

/* With the time, since a process in another pid namespace may have the same id. */
__attribute__((constructor)) static void choose_salt(void)
{
	if (in_wine())
		process_salt = (monotonic_ns() << 22 ^ (uint64_t)getpid()) << 32;
}
