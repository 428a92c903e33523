// SPDX-License-Identifier: MIT
#include "record/drain/lane.h"

static void resume_at_head(struct lane *lane)
{
	lane->damaged++;
	lane->tail = lane->head;
}

uint64_t lane_refresh(struct lane *lane)
{
	uint32_t dropped = load_acquire(&lane->shared_head->dropped);
	uint32_t missed = load_acquire(&lane->shared_head->missed);
	uint64_t lost = (uint64_t)(dropped - lane->dropped) + (missed - lane->missed);

	lane->dropped = dropped;
	lane->missed = missed;
	lane->head = load_acquire(&lane->shared_head->head);
	if (lane->head - lane->tail > lane->size || (lane->head - lane->tail) % 8)
		resume_at_head(lane);
	return lost;
}

bool lane_peek_slowly(struct lane *lane, uint64_t latest)
{
	/* A pad is always published with the record after it. */
	if (lane->word == KATRA_KIND_PAD && lane_to_end(lane) < lane->head - lane->tail) {
		lane->tail += lane_to_end(lane);
		if (lane_check(lane, latest))
			return true;
	}
	resume_at_head(lane);
	return false;
}
