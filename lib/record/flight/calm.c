// SPDX-License-Identifier: MIT
#include "record/flight/calm.h"

#define SLOT_NS (125 * NS_PER_MS)

void calm_disturb(struct calm *calm, uint64_t start_ns, uint64_t end_ns)
{
	uint64_t last = (end_ns + CALM_MARGIN_NS) / SLOT_NS;
	uint64_t first =
		MAX(excess(start_ns, CALM_MARGIN_NS) / SLOT_NS, excess(last, CALM_SLOTS - 1));

	for (uint64_t slot = first; slot <= last; slot++)
		store_release(&calm->restless[slot % CALM_SLOTS], slot);
}

bool calm_holds(const struct calm *calm, uint64_t start_ns, uint64_t end_ns)
{
	if (!calm_is_known(calm, end_ns) || end_ns - start_ns >= CALM_SLOTS * SLOT_NS)
		return false;
	/* A later number has taken the place of one that may have been there. */
	for (uint64_t slot = start_ns / SLOT_NS; slot <= end_ns / SLOT_NS; slot++)
		if (load_acquire(&calm->restless[slot % CALM_SLOTS]) >= slot)
			return false;
	return true;
}
