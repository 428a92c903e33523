// SPDX-License-Identifier: MIT
#include "record/stacks/stacks.h"

#include <string.h>

#include "record/stacks/unwinder.h"
#include "trace/stack.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Waking a thread costs as much as several stacks. So they gather, up to a fill in 1024ths. */
#define GATHER_NS (35 * NS_PER_MS)
#define GATHER_FILL 128

/* Only the module writes these lanes, so their records are taken as they are. */
struct stack_lane {
	const char *data;
	uint32_t size;
	const struct katra_lane_head *shared_head;
	uint32_t *shared_tail;
	uint32_t read; /* the records before this have become jobs, or were dropped */
	uint32_t dropped;
};

struct stacks {
	struct ring *ring;
	struct stack_lane *lanes;
	struct ktr_writer *writer;
	struct unwinder *unwinder;
	VECTOR(struct job) fresh;
	uint64_t woken_ns; /* the unwinder */
	unsigned int gathered; /* since then */
};

struct stacks *stacks_new(struct session *session, struct ktr_writer *writer)
{
	struct ring *ring = &session->stack_ring;
	struct stacks *stacks;

	if (!ring->base)
		return NULL;
	stacks = xcalloc(1, sizeof(*stacks));
	*stacks = (struct stacks){ ring, xcalloc(ring->nr_lanes, sizeof(*stacks->lanes)), writer,
				   unwinder_new(session->has_module ? session->fd : -1,
						session->held) };
	for (uint32_t i = 0; i < ring->nr_lanes; i++)
		stacks->lanes[i] = (struct stack_lane){ ring->base + ring->lanes[i].data_offset,
							ring->lanes[i].size, ring_head(ring, i),
							ring_tail(ring, i) };
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	if (!unwinder_free(stacks->unwinder))
		stacks->ring->base = NULL;
	free(stacks->fresh.items);
	free(stacks->lanes);
	free(stacks);
}

static const struct katra_stack_record *next_record(struct stack_lane *lane)
{
	uint32_t offset = lane->read & (lane->size - 1);
	const struct katra_stack_record *record = (const void *)(lane->data + offset);

	if (record->kind == KATRA_KIND_PAD) {
		lane->read += lane->size - offset;
		record = (const void *)lane->data;
	}
	lane->read += record->size;
	return record;
}

static void read_lane(struct stacks *stacks, uint32_t cpu, uint64_t latest,
		      struct stacks_news *news)
{
	struct stack_lane *lane = &stacks->lanes[cpu];
	uint32_t dropped = load_acquire(&lane->shared_head->dropped);
	uint32_t head = load_acquire(&lane->shared_head->head);
	size_t room = unwinder_room(stacks->unwinder);
	uint64_t time = 0;

	news->dropped += dropped - lane->dropped;
	lane->dropped = dropped;
	/* No job gives back the room of records that were dropped here. */
	if (unwinder_is_idle(stacks->unwinder) && *lane->shared_tail != lane->read)
		store_release(lane->shared_tail, lane->read);
	if (lane->read != head)
		news->fill = MAX(news->fill, 1024ULL * (head - lane->read) / lane->size);
	while (lane->read != head) {
		const struct katra_stack_record *record = next_record(lane);

		/* A job gives back all that lies before it, so they must stay in order. */
		time = MAX(time + 1, MIN(record->time, latest));
		if (stacks->fresh.count >= room)
			news->dropped++;
		else
			*vector_add(&stacks->fresh) = (struct job){
				.record = record,
				.tail = lane->shared_tail,
				.next_tail = lane->read,
				.tid = record->tid,
				.time = time,
				.value_ns = record->value_ns,
				.cpu = cpu < stacks->ring->nr_cpus ? cpu : KTR_NO_CPU,
				.kind = record->kind,
				.activity = record->activity,
				.syscall = record->syscall,
			};
	}
}

static int by_time(const void *left, const void *right)
{
	const struct job *a = left, *b = right;

	return ORDER(a->time, b->time);
}

struct stacks_news stacks_collect(struct stacks *stacks, uint64_t latest, bool urgent)
{
	struct stacks_news news = { 0 };
	uint64_t now = monotonic_ns();

	stacks->fresh.count = 0;
	for (uint32_t cpu = 0; cpu < stacks->ring->nr_lanes; cpu++)
		read_lane(stacks, cpu, latest, &news);
	vector_sort(&stacks->fresh, by_time);
	unwinder_add(stacks->unwinder, stacks->fresh.items, stacks->fresh.count);

	stacks->gathered += news.fill;
	if (!unwinder_is_idle(stacks->unwinder) &&
	    (urgent || now >= stacks->woken_ns + GATHER_NS || stacks->gathered >= GATHER_FILL)) {
		unwinder_wake(stacks->unwinder);
		stacks->woken_ns = now;
		stacks->gathered = 0;
	}
	return news;
}

static uint64_t time_of(const struct job *job)
{
	return job ? job->time : UINT64_MAX;
}

uint64_t stacks_pending(const struct stacks *stacks)
{
	return time_of(stacks ? unwinder_pending(stacks->unwinder) : NULL);
}

uint64_t stacks_next(const struct stacks *stacks)
{
	return time_of(stacks ? unwinder_first(stacks->unwinder) : NULL);
}

static uint64_t module_key(struct stacks *stacks, struct code_module *module)
{
	static const enum ktr_module_type types[] = {
		[CODE_ELF] = KTR_MODULE_ELF,
		[CODE_PE] = KTR_MODULE_PE,
		[CODE_JIT] = KTR_MODULE_JIT,
	};

	if (module && !module->user)
		module->user =
			ktr_write_module(stacks->writer, module->path,
					 module->unread ? "" : module->id, types[module->type]);
	return module ? module->user : 0;
}

static void make_entry(struct stacks *stacks, const struct job *job, struct ktr_entry *entry)
{
	struct ktr_address addresses[UNWIND_MAX_FRAMES];
	union ktr_payload payload = { .as_named.value = (int64_t)job->value_ns };
	struct ktr_event event = {
		.time = job->time,
		.tid = job->tid,
		.kind = job->kind,
		.call = job->spins ? KATRA_ACTIVITY_SPIN : job->activity,
		.payload_type = KATRA_PAYLOAD_NAMED,
		.payload = &payload,
	};

	for (size_t i = 0; i < job->count; i++)
		addresses[i] = (struct ktr_address){ module_key(stacks, job->frames[i].module),
						     job->frames[i].offset };
	payload.as_named.key = ktr_write_stack(stacks->writer, addresses, job->count, job->whole);
	if (job->activity >= KATRA_ACTIVITY_SYSCALL) {
		event.flags = KATRA_HAS_RESOURCE;
		event.resource = (struct katra_resource){ job->syscall, KATRA_DOMAIN_SYSCALL };
	}
	ktr_event_pack(&event, &entry->record);
	entry->source = KTR_SOURCE(job->cpu, KTR_FROM_RECORDER);
}

void stacks_skip(struct stacks *stacks)
{
	unwinder_pop(stacks->unwinder);
}

bool stacks_take(struct stacks *stacks, struct ktr_entry *entry)
{
	bool done = unwinder_first_is_done(stacks->unwinder);

	if (done)
		make_entry(stacks, unwinder_first(stacks->unwinder), entry);
	unwinder_pop(stacks->unwinder);
	return done;
}
