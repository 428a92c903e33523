// SPDX-License-Identifier: MIT
/* Writes a window of a trace: first what the past left standing, then its events. */
#include "views/cut/cut.h"
#include "views/cut/mask.h"
#include "views/cut/past.h"
#include "views/cut/stacks.h"
#include "trace/context.h"
#include "trace/file.h"
#include "trace/frame.h"
#include "trace/name_chunks.h"
#include "trace/writer.h"

struct copier {
	struct ktr_reader *reader;
	struct ktr_writer *writer;
	struct mask *mask; /* NULL to keep every text */
	struct past past;
	struct ktr_symbols symbols; /* of the stacks that were copied */
	uint64_t start_ns;
	struct map threads; /* as the reader gave each last */
	struct frame_splitter splitter; /* a presenter has a user once a present of it is copied */
};

static void describe_thread(struct copier *copier, uint32_t tid, bool by_event)
{
	const struct ktr_thread *known = ktr_thread(copier->reader, tid);
	struct ktr_thread *told = map_get(&copier->threads, tid), thread;

	if (!known)
		return;
	if (!told) {
		told = xcalloc(1, sizeof(*told));
		map_put(&copier->threads, tid, told);
	} else if (!by_event && memcmp(told, known, sizeof(*told)) != 0) {
		/* Without task events, a thread has one name for a whole chunk. */
		ktr_writer_seal(copier->writer);
	}
	*told = *known;
	if (by_event)
		return;
	thread = *known;
	if (past_is_app(&copier->past, tid))
		thread.flags |= KATRA_TASK_APP;
	if (copier->mask)
		mask_task(copier->mask, thread.flags, thread.name);
	ktr_write_thread(copier->writer, &thread);
}

static void copy_text(struct copier *copier, const struct ktr_event *event, uint64_t *key,
		      const char *text)
{
	if (ktr_has_stack(event->kind, event->payload_type)) {
		*key = copy_stack(dictionary_stack(ktr_dictionary(copier->reader), *key),
				  copier->mask, copier->writer, &copier->symbols);
		return;
	}
	text = text ?: ktr_string(copier->reader, *key);
	if (copier->mask)
		text = mask_text(copier->mask, event, key, text);
	if (text)
		ktr_write_string(copier->writer, *key, text);
}

/* Tells the writer the texts and the threads that an event mentions, and masks them. */
static void prepare(struct copier *copier, const struct ktr_event *event,
		    union ktr_payload *payload, char *const *texts)
{
	uint64_t *keys[PAYLOAD_KEYS_MAX];
	size_t count = payload_keys(event->payload_type, payload, keys);

	describe_thread(copier, event->tid,
			ktr_is_task_event(event->origin, event->kind, event->payload_type));
	if (event->payload_type == KATRA_PAYLOAD_SWITCH)
		describe_thread(copier, payload->as_switch.next_tid, false);
	else if (event->payload_type == KATRA_PAYLOAD_WAKEUP)
		describe_thread(copier, payload->as_wakeup.woken_tid, false);
	else if (event->payload_type == KATRA_PAYLOAD_TASK && copier->mask)
		mask_task(copier->mask, payload->as_task.flags, payload->as_task.comm);
	for (size_t i = 0; i < count; i++)
		if (*keys[i])
			copy_text(copier, event, keys[i], texts ? texts[i] : NULL);
}

static void write_open_span(void *context, struct saved *saved)
{
	struct copier *copier = context;

	saved->event.payload = &saved->payload;
	prepare(copier, &saved->event, &saved->payload, saved->texts);
	ktr_write_open_span(copier->writer, &saved->event);
}

static void write_state(void *context, struct saved *saved)
{
	struct copier *copier = context;

	saved->event.payload = &saved->payload;
	saved->event.time = copier->start_ns;
	prepare(copier, &saved->event, &saved->payload, saved->texts);
	ktr_write_event(copier->writer, &saved->event);
}

static void copy_event(struct copier *copier, struct ktr_event event)
{
	struct frame_end end;
	union {
		union ktr_payload known;
		union ktr_record room;
	} payload = { 0 };

	/* What a later version added to a payload could be a path. */
	if (copier->mask)
		event.payload_size = ktr_payload_size(event.payload_type);
	memcpy(&payload, event.payload, event.payload_size);
	event.payload = &payload.known;
	/* The first present gets its number, for programs that do not count. */
	if (frame_splitter_feed(&copier->splitter, &event, &end) && !end.presenter->user) {
		if (event.payload_type != KATRA_PAYLOAD_PRESENT) {
			payload.known = (union ktr_payload){ 0 };
			event.payload_type = KATRA_PAYLOAD_PRESENT;
			event.payload_size = 0;
		}
		payload.known.as_present.frame = end.presenter->number;
		end.presenter->user = copier;
	}
	prepare(copier, &event, &payload.known, NULL);
	ktr_write_event(copier->writer, &event);
}

static void copy_window(struct copier *copier, struct cut_window window)
{
	struct ktr_reader *reader = copier->reader;
	const struct ktr_event *event;

	for (size_t i = 0; (event = ktr_open_span(reader, i)); i++)
		past_event(&copier->past, event);
	while ((event = ktr_next(reader)) && event->time < window.start_ns) {
		frame_splitter_feed(&copier->splitter, event, &(struct frame_end){ 0 });
		past_event(&copier->past, event);
	}
	copier->start_ns = MAX(window.start_ns, ktr_summary(reader)->start_ns);
	past_open_spans(&copier->past, write_open_span, copier);
	past_states(&copier->past, copier->start_ns, write_state, copier);
	for (; event && event->time <= window.end_ns; event = ktr_next(reader))
		copy_event(copier, *event);
}

static struct ktr_file *start_file(struct ktr_reader *reader, bool anonymise, int fd,
				   const char *path)
{
	VECTOR(const char *) properties = { 0 };
	struct ktr_file *file;

	for (const char *const *at = ktr_properties(reader); *at; at += 2) {
		if (anonymise && !mask_keeps_property(at[0]))
			continue;
		*vector_add(&properties) = at[0];
		*vector_add(&properties) = at[1];
	}
	*vector_add(&properties) = NULL;
	file = ktr_file_start(fd, path, properties.items);
	free(properties.items);
	return file;
}

int cut_copy(struct ktr_reader *reader, struct cut_window window, bool anonymise, int fd,
	     const char *path, struct error *error)
{
	const struct ktr_summary *summary = ktr_summary(reader);
	struct ktr_file *file = start_file(reader, anonymise, fd, path);
	struct mask mask = { 0 };
	struct copier copier = {
		.reader = reader,
		.writer = ktr_writer_new(ktr_file_sink, file),
		.mask = anonymise ? &mask : NULL,
		.past.reader = reader,
	};

	ktr_writer_set_clock(copier.writer, summary->start_ns, summary->realtime_ns);
	copy_window(&copier, window);
	ktr_writer_free(copier.writer);
	name_chunks_write(&copier.symbols, ktr_file_sink, file);
	symbols_free(&copier.symbols);
	past_free(&copier.past);
	mask_free(&mask);
	map_clear(&copier.threads, free);
	frame_splitter_finish(&copier.splitter);
	return ktr_file_finish(file, NULL, error);
}
