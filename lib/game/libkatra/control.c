// SPDX-License-Identifier: MIT
/* What a program may ask of its recording. */
#include <errno.h>

#include "process.h"

static void mark(enum katra_kind kind)
{
	katra_write_none(kind, KATRA_PHASE_INSTANT, 0);
}

/* Without the module the program does to the shared file what the module would have done. */
static void request_shared(struct katra_shared *shared, unsigned int request)
{
	uint32_t *groups = &shared->control.groups;

	if (request == KATRA_IOC_PAUSE) {
		if (__atomic_exchange_n(groups, 0, __ATOMIC_SEQ_CST))
			mark(KATRA_KIND_PAUSE);
	} else if (request == KATRA_IOC_RESUME) {
		if (!load_acquire(groups))
			mark(KATRA_KIND_RESUME);
		store_release(groups, shared->groups);
	} else {
		if (load_acquire(groups))
			mark(KATRA_KIND_SNAPSHOT);
		__atomic_add_fetch(&shared->snapshot_requests, 1, __ATOMIC_RELEASE);
	}
	shared_ring_bell();
}

static int request(unsigned int request)
{
	if (!process_attached())
		return -ENOTCONN;
	if (settings.use_device)
		return (int)device_call(request, NULL);
	request_shared(process.shared, request);
	return 0;
}

int katra_pause(void)
{
	return request(KATRA_IOC_PAUSE);
}

int katra_resume(void)
{
	return request(KATRA_IOC_RESUME);
}

int katra_snapshot(void)
{
	return request(KATRA_IOC_SNAPSHOT);
}
