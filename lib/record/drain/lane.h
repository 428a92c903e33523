/* SPDX-License-Identifier: MIT */
/*
 * Reads one lane. A program can overwrite any byte of it at any moment, so every index is masked,
 * every word is read once, and a record is handed on only as a copy or in a struct ktr_run.
 */
#ifndef KATRA_RECORD_DRAIN_LANE_H
#define KATRA_RECORD_DRAIN_LANE_H

#include <string.h>

#include <katra/ring.h>

#include "trace/writer.h"
#include "util/macros.h"

struct lane {
	uint64_t time; /* of the record at the tail, after lane_peek() */
	uint32_t word;
	uint32_t tail;
	uint32_t head;
	uint32_t size;
	uint32_t source; /* a KTR_SOURCE() */
	const char *data;
	const struct katra_lane_head *shared_head;
	uint32_t *shared_tail;
	uint32_t dropped;
	uint32_t missed;
	uint32_t damaged; /* times since the caller last cleared it */
};

/* Loads the head, and returns how many records were dropped since the last call. */
uint64_t lane_refresh(struct lane *lane);

/* The part of lane_peek() that deals with pads and damage. */
bool lane_peek_slowly(struct lane *lane, uint64_t latest);

static inline const volatile struct katra_record *lane_at_tail(const struct lane *lane)
{
	return (const volatile struct katra_record *)(lane->data + (lane->tail & (lane->size - 8)));
}

static inline uint32_t lane_to_end(const struct lane *lane)
{
	return lane->size - (lane->tail & (lane->size - 8));
}

static inline bool lane_check(struct lane *lane, uint64_t latest)
{
	lane->word = lane_at_tail(lane)->word;
	if (!ktr_word_valid(lane->word) ||
	    KATRA_WORD_SIZE(lane->word) > MIN(lane->head - lane->tail, lane_to_end(lane)))
		return false;
	lane->time = lane_at_tail(lane)->time;
	return lane->time <= latest;
}

/* Whether a sound record is at the tail. One from after @latest would stop the lane: damage. */
static inline bool lane_peek(struct lane *lane, uint64_t latest)
{
	if (lane->tail == lane->head)
		return false;
	return likely(lane_check(lane, latest)) || lane_peek_slowly(lane, latest);
}

/* Copies out the record that lane_peek() found, and steps over it. */
static inline void lane_take(struct lane *lane, union ktr_record *record)
{
	uint32_t size = KATRA_WORD_SIZE(lane->word);

	memcpy(record, (const void *)lane_at_tail(lane), size);
	/* The compiler must not go back to the lane for what it has copied. */
	__asm__("" : "+m"(*record));
	record->header.word = lane->word;
	record->header.time = lane->time;
	lane->tail += size;
}

/* Points @run at the records from the tail on, as far as they lie end to end. */
static inline void lane_offer(const struct lane *lane, struct ktr_run *run)
{
	run->start = (const char *)lane_at_tail(lane);
	run->size = MIN(lane->head - lane->tail, lane_to_end(lane));
	run->source = lane->source;
}

/* Gives the writers the room of the records taken. */
static inline void lane_publish(struct lane *lane)
{
	if (*lane->shared_tail != lane->tail)
		store_release(lane->shared_tail, lane->tail);
}

#endif
