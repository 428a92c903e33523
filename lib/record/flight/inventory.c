// SPDX-License-Identifier: MIT
#include "record/flight/inventory.h"

/* Some 100 MiB. A game has a tenth as many, unless it leaks them. */
#define OBJECTS_MAX 250000

bool inventory_needs(unsigned int kind)
{
	return objects_want(kind) || kind == KATRA_KIND_LOST;
}

void inventory_add(struct inventory *inventory, const struct ktr_chunk *chunk)
{
	const struct ktr_event *event;

	inventory->reader = inventory->reader ?: ktr_open_empty();
	inventory->objects.limit = OBJECTS_MAX;
	ktr_load_chunk(inventory->reader, chunk);
	while ((event = ktr_next(inventory->reader))) {
		const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);

		objects_event(&inventory->objects, inventory->reader, event);
		if (event->kind == KATRA_KIND_LOST && loss && event->origin != KTR_FROM_USER &&
		    loss->lane != KATRA_LANE_KERNEL)
			inventory->lost += loss->count;
	}
}

struct scribe {
	struct ktr_reader *reader;
	struct ktr_writer *writer;
	uint64_t time;
};

static void write_fact(void *context, struct saved *saved)
{
	const struct scribe *scribe = context;
	const struct ktr_thread *thread = ktr_thread(scribe->reader, saved->event.tid);
	struct ktr_event event = saved->event;
	uint64_t *keys[PAYLOAD_KEYS_MAX];
	size_t count = payload_keys(event.payload_type, &saved->payload, keys);

	/* Objects belong to a process, and its thread's id may since have gone to another. */
	if (thread && thread->pid == event.pid) {
		ktr_write_thread(scribe->writer, thread);
	} else if (event.pid) {
		event.tid = event.pid;
		ktr_write_thread(scribe->writer, &(struct ktr_thread){ event.pid, event.pid });
	}
	for (size_t i = 0; i < count; i++)
		if (saved->texts[i])
			ktr_write_string(scribe->writer, *keys[i], saved->texts[i]);
	event.time = scribe->time;
	event.payload = &saved->payload;
	ktr_write_event(scribe->writer, &event);
}

void inventory_write(const struct inventory *inventory, const struct ktr_chunk *next,
		     ktr_sink *sink, void *context)
{
	struct scribe scribe = { inventory->reader, .time = next->start_ns };
	/* This reason leaves the threads' states alone. */
	const union ktr_payload loss = { .as_loss = { inventory->lost + inventory->objects.refused,
						      0, KATRA_LANE_USER, KATRA_LOSS_UNTRACKED } };

	if (!inventory->objects.count)
		return;
	scribe.writer = ktr_writer_new(sink, context);
	ktr_writer_set_clock(scribe.writer, next->start_ns, next->realtime_ns);
	if (loss.as_loss.count)
		ktr_write_event(scribe.writer,
				&(struct ktr_event){ .time = scribe.time,
						     .cpu = KTR_NO_CPU,
						     .origin = KTR_FROM_RECORDER,
						     .kind = KATRA_KIND_LOST,
						     .payload_type = KATRA_PAYLOAD_LOSS,
						     .payload = &loss });
	objects_visit(&inventory->objects, write_fact, &scribe);
	ktr_writer_free(scribe.writer);
}

void inventory_free(struct inventory *inventory)
{
	objects_free(&inventory->objects);
	ktr_close(inventory->reader);
}
