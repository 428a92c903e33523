/* SPDX-License-Identifier: MIT */
/*
 * Reads one lane. A program can overwrite any byte of it at any moment, so every index is masked,
 * every word is read once, and a record is handed on only as a copy.
 */
#ifndef KATRA_RECORD_DRAIN_LANE_H
#define KATRA_RECORD_DRAIN_LANE_H

#include <string.h>

#include <katra/ring.h>

#include "trace/event.h"
#include "util/macros.h"

/* Most records are no longer. A copy of a fixed size is quicker than one of the right size. */
#define LANE_USUAL 64
#define LANE_AHEAD 2048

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

static inline void lane_copy(union ktr_record *record, const void *from, size_t size, uint32_t word)
{
	memcpy(record, from, size);
	/* The compiler must not go back to the lane for what it has copied. */
	__asm__("" : "+m"(*record));
	record->header.word = word;
}

/* Copies out the record that lane_peek() found, and steps over it. */
static inline void lane_take(struct lane *lane, union ktr_record *record)
{
	const char *from = (const char *)lane_at_tail(lane);
	uint32_t size = KATRA_WORD_SIZE(lane->word);

	__builtin_prefetch(from + LANE_AHEAD);
	if (likely(size <= LANE_USUAL && lane_to_end(lane) >= LANE_USUAL))
		lane_copy(record, from, LANE_USUAL, lane->word);
	else
		lane_copy(record, from, size, lane->word);
	record->header.time = lane->time;
	lane->tail += size;
}

/* A quicker way through the usual records at the tail. It leaves all others to lane_peek(). */
struct lane_run {
	const char *at;
	const char *end;
};

static inline struct lane_run lane_run_begin(const struct lane *lane)
{
	const char *at = (const char *)lane_at_tail(lane);

	return (struct lane_run){ at, at + MIN(lane->head - lane->tail, lane_to_end(lane)) };
}

/* Returns the first word of the record that it took, whose time is at most @until; or 0. */
static inline uint32_t lane_run_take(struct lane_run *run, union ktr_record *record, uint64_t until)
{
	const volatile struct katra_record *next = (const volatile struct katra_record *)run->at;
	uint64_t time;
	uint32_t word;

	if (unlikely(run->end - run->at < LANE_USUAL))
		return 0;
	time = next->time;
	word = next->word;
	if (unlikely(time > until || KATRA_WORD_SIZE(word) > LANE_USUAL || !ktr_word_valid(word)))
		return 0;
	__builtin_prefetch(run->at + LANE_AHEAD);
	lane_copy(record, run->at, LANE_USUAL, word);
	record->header.time = time;
	run->at += KATRA_WORD_SIZE(word);
	return word;
}

static inline void lane_run_end(struct lane *lane, const struct lane_run *run)
{
	lane->tail += run->at - (const char *)lane_at_tail(lane);
}

/* Gives the writers the room of the records taken. */
static inline void lane_publish(struct lane *lane)
{
	if (*lane->shared_tail != lane->tail)
		store_release(lane->shared_tail, lane->tail);
}

#endif
