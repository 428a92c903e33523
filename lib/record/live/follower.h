/* SPDX-License-Identifier: MIT */
/*
 * Reads a feed as if it were a trace: ktr_next() waits for the recorder, and stacks get their names
 * when they are asked for. So whatever can read a trace from start to end can follow a recording.
 */
#ifndef KATRA_RECORD_LIVE_FOLLOWER_H
#define KATRA_RECORD_LIVE_FOLLOWER_H

#include "code/symbols/demand.h"
#include "record/flight/calm.h"
#include "record/live/feed.h"
#include "trace/reader.h"

/* The caller fills in the first part and names.held, and zeroes the rest. */
struct follower {
	/* Comes whenever every event so far has been read. With false, the trace ends there. */
	bool (*caught_up)(void *context);
	/* Tells of @events that were overwritten unread. They count as lost. */
	void (*fell_behind)(void *context, uint64_t events);
	void *context;
	/* Waits until there may be another chunk. With NULL, the follower looks now and then. */
	void (*wait)(void *context);
	/* If set, a busy chunk that this finds calm is mostly skimmed: only its digest is read. */
	const struct calm *calm;

	struct demand names;
	struct feed_reader feed;
	uint64_t unseen; /* the events that the feed no longer had at the start */
	byte_vector digest; /* of the chunk in hand */
	struct ktr_reader *reader;
};

/* Waits for the first events. Returns NULL if none come. @follower must not move afterwards. */
struct ktr_reader *follower_open(struct follower *follower, int board);
void follower_close(struct follower *follower);

#endif
