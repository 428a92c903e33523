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

void katra_go_mute(void)
{
	uint64_t mask;

	if (__atomic_exchange_n(&settings.mute, true, __ATOMIC_SEQ_CST) ||
	    !load_acquire(&process.ring) || !process_lock(&mask))
		return;
	if (process.ring)
		tell_recorder();
	process_unlock(&mask);
}
