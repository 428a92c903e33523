// SPDX-License-Identifier: MIT
#include "terms.h"

#include "process.h"

void katra_sum_terms(struct katra_sum_terms *terms)
{
	const struct katra_ring *ring;

	*terms = (struct katra_sum_terms){ .session = katra_session() };
	ring = ring_get();
	if (ring && terms->session) {
		terms->ticks_per_ms = __atomic_load_n(&ring->sum_ticks_per_ms, __ATOMIC_RELAXED);
		terms->counter = process.counter;
		terms->slots = process.shared;
	}
	ring_put();
}
