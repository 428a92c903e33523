/* SPDX-License-Identifier: MIT */
/* Keeps a session drained into chunks. The caller owns the loop, the session and the sink. */
#ifndef KATRA_RECORD_DRAIN_RECORDER_H
#define KATRA_RECORD_DRAIN_RECORDER_H

#include "record/drain/drain.h"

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

/* Drains once, and returns how long the caller may sleep. */
uint64_t recorder_step(struct recorder *recorder);

/* Hands the sink everything up to this moment. */
void recorder_flush(struct recorder *recorder);

/* Stops the session, hands the sink the rest, and frees all but the counts. */
void recorder_finish(struct recorder *recorder);

#endif
