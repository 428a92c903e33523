/* SPDX-License-Identifier: MIT */
/* Merges a session's lanes by time into a trace writer, and writes down what was lost. */
#ifndef KATRA_RECORD_DRAIN_DRAIN_H
#define KATRA_RECORD_DRAIN_DRAIN_H

#include "record/drain/lane.h"
#include "record/session/session.h"
#include "record/drain/timebase.h"
#include "record/stacks/stacks.h"
#include "trace/writer.h"

struct drain {
	struct session *session;
	struct ktr_writer *writer;
	struct timebase timebase;
	struct lane *lanes;
	struct lane **heap; /* those that have a record, earliest first */
	size_t nr_lanes;
	struct stacks *stacks;
	uint64_t stacks_lost; /* so far */
	uint64_t suspended_ns;
	uint64_t kinds[KATRA_KIND_PAD]; /* records so far */
	unsigned int loss_reasons; /* a bit for each enum katra_loss_reason so far */
	unsigned int fill; /* of the fullest lane at the last pass, in 1024ths */
	unsigned int stack_fill; /* the same for the stacks that came since the pass before */
	bool busy; /* the last pass found a record or a stack */

	/* Only with an observer. */
	bool paused;
	uint64_t complete; /* how far it has got, ... */
	uint64_t moved_ns; /* ... and when that last changed */

	/* Sees the recorder's own events, and those of the kinds marked. */
	void (*listener)(void *context, const struct ktr_event *event);
	void *listener_context;
	bool observed[KATRA_KIND_PAD];
};

void drain_init(struct drain *drain, struct session *session, struct ktr_writer *writer);
void drain_free(struct drain *drain);

/*
 * Takes the records that no earlier one can still join or, if @all, every record. Records wait for
 * earlier stacks to be unwound, but only while their lanes have plenty of room.
 */
void drain_pass(struct drain *drain, bool all);

/* Once the session has stopped: gives the last stacks time to be unwound. */
void drain_await_stacks(struct drain *drain);

/* Events are missing from where the last pass ended until @until_ns. */
void drain_note_loss(struct drain *drain, uint32_t source, enum katra_loss_reason reason,
		     uint64_t count, uint64_t until_ns);

/* Writes an event of the recorder's own, which has no payload, where the last pass ended. */
void drain_note(struct drain *drain, enum katra_kind kind);

/* The same about the task @tid, with a raw payload. */
void drain_note_of(struct drain *drain, enum katra_kind kind, uint32_t tid,
		   const union ktr_payload *payload);

/* The same about no task, with any payload. */
void drain_note_with(struct drain *drain, enum katra_kind kind, enum katra_payload_type type,
		     const union ktr_payload *payload);

/* The same with a named payload. */
void drain_note_named(struct drain *drain, enum katra_kind kind, uint32_t tid, const char *name,
		      int64_t value);

/* Where the last pass ended. */
static inline uint64_t drain_time(const struct drain *drain)
{
	return drain->timebase.line.anchor_ns;
}

#endif
