// SPDX-License-Identifier: MIT
/* The recorder knows a mute process as it knows the first libkatra: by how it gets at the ring. */
#include "mute.h"

#include "process.h"

static void tell_recorder(void)
{
	uint32_t stamp = process.stamp;

	if (!settings.use_device) {
		shared_announce_mute();
		return;
	}
	store_release(&process.stamp, 0);
	ring_unmap();
	device_map_ring();
	store_release(&process.stamp, stamp);
}

static void stop_ringing(void)
{
	uint64_t mask;

	if (__atomic_exchange_n(&settings.mute, true, __ATOMIC_SEQ_CST) ||
	    !load_acquire(&process.ring) || !process_lock(&mask))
		return;
	if (process.ring)
		tell_recorder();
	process_unlock(&mask);
}

/* Asks the module what it still can: whether the threads' own ids are those of the trace. */
static void stop_asking(void)
{
	if (!settings.use_device || load_acquire(&process.barred) || !thread_ready())
		return;
	process.foreign = (long)(thread.header >> 32) != sys(gettid);
	store_release(&process.barred, true);
}

void katra_go_mute(void)
{
	/* Its filter is not its parent's. */
	if (in_vfork_child())
		return;
	stop_ringing();
	stop_asking();
}
