/* SPDX-License-Identifier: MIT */
/*
 * What the writer carries from chunk to chunk, so that each can stand alone: texts, threads and
 * open spans. Events mention texts and threads, and a chunk gets those that it mentions.
 */
#ifndef KATRA_TRACE_CONTEXT_H
#define KATRA_TRACE_CONTEXT_H

#include <string.h>

#include "trace/format.h"
#include "trace/reader.h"
#include "trace/strings.h"
#include "util/alloc.h"

/* A header, every optional field and the largest payload. A longer `begin` is not carried. */
#define OPEN_SPAN_WORDS 15
#define SPAN_WORD 2

/* After the header. This many can always be read of the body of a `begin`. */
#define SPAN_USUAL_WORDS 6

struct open_span {
	uint64_t source;
	uint64_t words[OPEN_SPAN_WORDS];
};

struct context_thread {
	struct ktr_thread now;
	struct ktr_thread in_chunk; /* as the chunk in hand first knew it */
	uint64_t chunk; /* the last that mentioned it */
	bool from_kernel; /* the kernel has named it, so the program's word does not count */
	bool listed; /* in `spanning` */
	VECTOR(struct open_span) spans; /* innermost last */
};

struct context {
	uint64_t chunk; /* counts from 1 */
	struct string_table strings;
	struct map threads;
	struct map keys; /* mentioned in this chunk */
	VECTOR(struct context_thread *) mentioned;
	VECTOR(struct context_thread *) spanning; /* all that have open spans, and maybe more */
	size_t open_spans;
	void (*refresh)(struct ktr_thread *thread);
};

void context_init(struct context *context);
void context_free(struct context *context);

struct context_thread *context_mention_thread(struct context *context, uint32_t tid);
void context_mention_key(struct context *context, uint64_t key);

/* Bit N is set if word N of the body of a record with this first word is the key of a text. */
uint64_t context_key_words(uint32_t word);

/* Takes note of one of the module's task events, or of a thread described out of band. */
void context_task_event(struct context *context, const struct ktr_event *event);
void context_set_thread(struct context *context, const struct ktr_thread *thread);

/* Gives @namer's name to the thread @tid, if that is known and in the same process. */
void context_rename_thread(struct context *context, const struct ktr_thread *namer, uint32_t tid);

/* The rare halves of the next two. */
void context_make_room(struct context *context, struct context_thread *thread);
void context_end_outer_span(struct context *context, struct context_thread *thread, uint64_t span);

static inline void context_begin_span(struct context *context, struct context_thread *thread,
				      uint32_t source, uint64_t header, uint64_t time,
				      const uint64_t *body)
{
	size_t size = KATRA_WORD_SIZE((uint32_t)header);
	struct open_span *span;

	if (unlikely(size > sizeof(span->words)))
		return;
	if (unlikely(thread->spans.count == thread->spans.room || !thread->listed ||
		     context->open_spans == KTR_OPEN_SPANS_MAX))
		context_make_room(context, thread);
	span = &thread->spans.items[thread->spans.count++];
	context->open_spans++;
	span->source = source;
	span->words[0] = header;
	span->words[1] = time;
	if (likely(size <= 8 * (SPAN_WORD + SPAN_USUAL_WORDS)))
		memcpy(span->words + SPAN_WORD, body, 8 * SPAN_USUAL_WORDS);
	else
		memcpy(span->words + SPAN_WORD, body, size - 8 * SPAN_WORD);
}

static inline void context_end_span(struct context *context, struct context_thread *thread,
				    uint64_t span)
{
	size_t count = thread->spans.count;

	if (likely(count && thread->spans.items[count - 1].words[SPAN_WORD] == span)) {
		thread->spans.count--;
		context->open_spans--;
	} else {
		context_end_outer_span(context, thread, span);
	}
}

/* These fill in their sections of @sections: the open spans at its start, the rest at its end. */
void context_start_chunk(struct context *context, byte_vector *sections);
void context_end_chunk(struct context *context, byte_vector *sections);

static inline bool ktr_is_task_event(unsigned int origin, unsigned int kind, unsigned int payload)
{
	return origin == KTR_FROM_KERNEL && payload == KATRA_PAYLOAD_TASK &&
	       kind >= KATRA_KIND_TASK_NAME && kind <= KATRA_KIND_TASK_EXIT;
}

static inline struct ktr_thread ktr_thread_of(uint32_t tid, const struct katra_task_payload *task)
{
	struct ktr_thread thread = { tid, task->pid, task->flags };

	memcpy(thread.name, task->comm, sizeof(thread.name) - 1);
	return thread;
}

#endif
