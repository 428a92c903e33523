/* SPDX-License-Identifier: MIT */
/*
 * Turns events, given in time order, into chunks that stand alone, and hands each to a sink.
 * trace/file.h is the sink that makes a .ktr file of them.
 */
#ifndef KATRA_TRACE_WRITER_H
#define KATRA_TRACE_WRITER_H

#include <stddef.h>

#include "trace/event.h"
#include "trace/format.h"
#include "util/macros.h"

struct ktr_writer;
struct ktr_thread;

/* Takes over @chunk, and frees it with free(). */
typedef void ktr_sink(void *context, struct ktr_chunk *chunk);

struct ktr_writer *ktr_writer_new(ktr_sink *sink, void *context);

/* Seals the chunk in hand first. */
void ktr_writer_free(struct ktr_writer *writer);

#define KTR_SOURCE(cpu, origin) ((uint32_t)(cpu) | (uint32_t)(origin) << 16)
#define KTR_BATCH 32

struct ktr_entry {
	union ktr_record record; /* its first word is valid, and its time in ns */
	uint32_t source; /* a KTR_SOURCE() */
};

/* The event points into @entry, and its pid is 0. */
static inline struct ktr_event ktr_entry_event(const struct ktr_entry *entry)
{
	const struct katra_record *header = &entry->record.header;
	struct ktr_event event = {
		.time = header->time,
		.tid = header->tid,
		.cpu = (uint16_t)entry->source,
		.origin = entry->source >> 16,
	};

	ktr_event_unpack(&event, header->word, entry->record.words + sizeof(*header) / 8);
	return event;
}

/*
 * Adds at most KTR_BATCH records. One that is earlier than the last gets the last one's time.
 * String records are kept for the chunks that need them, and are not events.
 */
void ktr_write_batch(struct ktr_writer *writer, const struct ktr_entry *entries, size_t count);

/* A straight line from some clock to ns. */
struct ktr_line {
	uint64_t anchor;
	uint64_t anchor_ns;
	uint64_t slope; /* ns a tick, times 2^32 */
};

static inline uint64_t ktr_line_ns(const struct ktr_line *line, uint64_t time)
{
	if (unlikely(time <= line->anchor))
		return line->anchor_ns;
	return line->anchor_ns +
	       (uint64_t)((unsigned __int128)(time - line->anchor) * line->slope >> 32);
}

/* Records that lie end to end, unchecked, in memory that another program may be changing. */
struct ktr_run {
	const char *start; /* 8-byte aligned */
	size_t size;
	uint32_t source;
	uint64_t until; /* the latest time to take, on the records' clock */
	struct ktr_line clock;
	const bool *stops; /* by kind: not to be taken. It may change only between chunks */
	uint64_t *kinds; /* by kind: counts those that are taken */
};

/*
 * The quick way for records like those that the chunk in hand has had. Returns how many bytes it
 * took, maybe none. The record at which it stops must be checked, and go into a batch.
 */
size_t ktr_write_run(struct ktr_writer *writer, const struct ktr_run *run);

/* Like a batch, for one unpacked event. Its pid is not used: see ktr_write_thread(). */
void ktr_write_event(struct ktr_writer *writer, const struct ktr_event *event);

/* These tell the writer what it would learn from records, without adding an event. */
void ktr_write_string(struct ktr_writer *writer, uint64_t key, const char *text);
void ktr_write_thread(struct ktr_writer *writer, const struct ktr_thread *thread);
void ktr_write_open_span(struct ktr_writer *writer, const struct ktr_event *begin);

/* Sets the clock pair of the chunks to come: one moment on CLOCK_MONOTONIC and the wall clock. */
void ktr_writer_set_clock(struct ktr_writer *writer, uint64_t monotonic_ns, uint64_t realtime_ns);

/* Lets @refresh correct each thread that a chunk mentions, just before the chunk is sealed. */
void ktr_writer_on_thread(struct ktr_writer *writer, void (*refresh)(struct ktr_thread *thread));

/* What is known of a thread so far, or NULL. It is valid until the next chunk is sealed. */
const struct ktr_thread *ktr_writer_thread(const struct ktr_writer *writer, uint32_t tid);

/* From now on no chunk's events span more than @span_ns. */
void ktr_writer_limit_span(struct ktr_writer *writer, uint64_t span_ns);

/* While in a hurry, the writer gives up some compression for speed. */
void ktr_writer_hurry(struct ktr_writer *writer, bool hurry);

/* Ends the chunk in hand, if it has events. A chunk that is full ends by itself. */
void ktr_writer_seal(struct ktr_writer *writer);

/*
 * Before the first event. Just before each chunk, @sink then gets its digest: a chunk that has only
 * the events of the @wanted kinds, or none if there were none. Rarely, a digest takes two chunks.
 */
void ktr_writer_digest(struct ktr_writer *writer, bool (*wanted)(unsigned int kind), ktr_sink *sink,
		       void *context);

#endif
