/* SPDX-License-Identifier: MIT */
/* Keeps a session drained into chunks. The caller owns the loop, the session and the sink. */
#ifndef KATRA_RECORD_DRAIN_RECORDER_H
#define KATRA_RECORD_DRAIN_RECORDER_H

#include "record/drain/drain.h"
#include "util/clock.h"

/*
 * The longest sleep that relies on no alarm: ten million events a second fill a lane in 13 ms.
 * Also for a caller that has to poll for something.
 */
#define RECORDER_POLL_NS (10 * NS_PER_MS)

/* Of the chunks sealed so far. */
struct recorder_totals {
	uint64_t events;
	uint64_t lost;
	uint64_t bytes;
};

struct recorder {
	struct drain drain;
	struct recorder_totals totals;
	struct katra_stats stats; /* as of the last step */
	uint64_t started_ns;
	uint64_t sealed_ns;
	uint64_t period_ns;
	ktr_sink *sink; /* NULL to discard the chunks */
	void *sink_context;
};

/* Call it before the session starts. @recorder must not move afterwards. */
void recorder_init(struct recorder *recorder, struct session *session, ktr_sink *sink,
		   void *context);

/* Drains once. */
void recorder_step(struct recorder *recorder);

/* Sleeps until the next step is needed, @fd is readable, or it is @until_ns. @fd may be -1. */
void recorder_sleep(struct recorder *recorder, int fd, uint64_t until_ns);

/* Hands the sink everything up to this moment. */
void recorder_flush(struct recorder *recorder);

/* Stops the session, hands the sink the rest, and frees all but the counts. */
void recorder_finish(struct recorder *recorder);

#endif
