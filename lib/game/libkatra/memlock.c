// SPDX-License-Identifier: MIT
#include "memlock.h"

#include <errno.h>
#include <sys/mman.h>

#include "process.h"

static void unlock_ring(void)
{
	struct katra_ring *ring = ring_get();

	if (ring)
		sys(munlock, ring, ring_bytes());
	ring_put();
}

/*
 * The kernel holds the size of all mappings against the limit, and after MCL_FUTURE each new one.
 * Other threads' events wait meanwhile, as they do while the process attaches.
 */
static int lock_without_ring(int (*real)(int flags), int flags)
{
	uint32_t stamp = process.stamp;
	int result;

	store_release(&process.stamp, 0);
	ring_unmap();
	result = real(flags & ~MCL_FUTURE);
	if (settings.use_device)
		device_map_ring();
	else
		shared_map_ring();
	ring_warm_up(true);
	if (!result && flags & MCL_FUTURE)
		result = real(flags & ~MCL_CURRENT);
	store_release(&process.stamp, stamp);
	return result;
}

int katra_mlockall(int (*real)(int flags), int flags)
{
	int saved = errno, result = real(flags);
	uint64_t mask;

	if (!result)
		unlock_ring();
	if (!result || errno != ENOMEM || !load_acquire(&process.ring) ||
	    load_acquire(&process.barred) || !process_lock(&mask))
		return result;
	if (process.ring) {
		errno = saved;
		result = lock_without_ring(real, flags);
	}
	process_unlock(&mask);
	return result;
}
