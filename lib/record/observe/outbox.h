/* SPDX-License-Identifier: MIT */
/*
 * Writes what the observer finds into a kernel ring and a stack ring like the module's, so that the
 * drain takes both alike. Times are CLOCK_MONOTONIC, and events may come in any order.
 */
#ifndef KATRA_RECORD_OBSERVE_OUTBOX_H
#define KATRA_RECORD_OBSERVE_OUTBOX_H

#include <katra/stacks.h>

#include "record/session/session.h"
#include "trace/event.h"
#include "util/alloc.h"
#include "util/map.h"

/* The stacks of each lane must come in order. */
enum stack_lane_use {
	LANE_OF_SAMPLES,
	LANE_OF_LOOKS,
	STACK_LANES
};

struct staged {
	uint64_t time;
	uint32_t at; /* of its record, among the bytes */
	uint16_t cpu;
};

struct outbox {
	struct session *session;
	VECTOR(struct staged) staged;
	byte_vector bytes, spare_bytes;
	uint64_t last_ns; /* of the records sent */
	struct map texts; /* sent so far */
	struct katra_clock_pair base, pair; /* the rate is measured from the first to the second */
	double ticks_per_ns;
	uint32_t stack_head; /* after the record that outbox_begin_stack() made room for */
	uint32_t newest_code; /* the highest serial of mappings in a stack so far */
	uint64_t sent; /* records and stacks */
	bool urgent; /* the drain is to be woken after this round */
};

/* Gives the session its rings. */
void outbox_init(struct outbox *outbox, struct session *session);
void outbox_free(struct outbox *outbox);

/* Call it often: times are converted by the last reading. */
void outbox_read_clock(struct outbox *outbox);

void outbox_add(struct outbox *outbox, const struct ktr_event *event);

/* The same for an event with a named payload. */
void outbox_add_named(struct outbox *outbox, struct ktr_event event, const char *name,
		      uint64_t value);

/* Sends @text if it is new, and returns its key. */
uint64_t outbox_text(struct outbox *outbox, const char *text);

/* Sends the events up to @time. Returns that time on the session's clock. */
uint64_t outbox_send(struct outbox *outbox, uint64_t time);

/* After a round: wakes the drain if what was sent cannot wait for its next pass. */
void outbox_wake_drain(struct outbox *outbox);

/* Counts what the kernel has dropped. */
void outbox_lose_events(struct outbox *outbox, uint16_t cpu, uint64_t count);
void outbox_lose_stacks(struct outbox *outbox, uint64_t count);

/*
 * Room for a record with parts of up to @most bytes; or NULL, and the stack is counted as lost.
 * Nothing is sent without the second call, which sets the record's size and converts its time.
 */
struct katra_stack_record *outbox_begin_stack(struct outbox *outbox, enum stack_lane_use use,
					      uint32_t most);
void outbox_end_stack(struct outbox *outbox, enum stack_lane_use use,
		      struct katra_stack_record *record);

#endif
