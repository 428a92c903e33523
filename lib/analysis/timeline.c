// SPDX-License-Identifier: MIT
#include "analysis/timeline.h"

#include <stdlib.h>
#include <string.h>

/* The ring starts small enough for the CPU's cache, and grows only when frames need more. */
#define RING_MIN (1U << 10)
#define RING_MAX (1U << 19)
#define RARE __attribute__((cold, noinline))
#define ERRAND_MIN_NS (4 * NS_PER_MS)

/* Whether @group was on, and the kernel had its @source. */
static bool was_recorded(const struct ktr_reader *reader, const char *group, const char *source)
{
	const char *groups = ktr_property(reader, "groups");
	const char *missing = ktr_property(reader, "missing_sources");

	return ktr_has_kernel(reader) && (!groups || strstr(groups, group)) &&
	       !(missing && strstr(missing, source));
}

void timeline_init(struct timeline *timeline, struct ktr_reader *reader)
{
	*timeline = (struct timeline){
		.reader = reader,
		.scheduler = was_recorded(reader, "sched", "scheduler"),
		.memory_stalls = was_recorded(reader, "fault", "page_faults") &&
				 was_recorded(reader, "reclaim", "reclaim"),
		.ring = xcalloc(RING_MIN, sizeof(struct stint)),
		.cpus = xcalloc(CPUS_MAX, sizeof(void *)),
		.size = RING_MIN,
		.first = 1,
		.next = 1,
	};
	syscall_index_init(&timeline->syscalls, ktr_property(reader, "arch"));
}

void timeline_free(struct timeline *timeline)
{
	map_clear(&timeline->threads, free);
	map_clear(&timeline->barriers, free);
	for (size_t i = 0; i < CPUS_MAX; i++)
		free(timeline->cpus[i]);
	free(timeline->cpus);
	free(timeline->ring);
}

bool timeline_grow(struct timeline *timeline)
{
	uint64_t old = timeline->size;

	if (old >= RING_MAX)
		return false;
	timeline->first = MAX(timeline->first, excess(timeline->next, old));
	timeline->ring = xreallocarray(timeline->ring, 2 * old, sizeof(struct stint));
	memcpy(timeline->ring + old, timeline->ring, old * sizeof(struct stint));
	timeline->size = 2 * old;
	return true;
}

static bool starts_with(const char *name, const char *start)
{
	return !strncmp(name, start, strlen(start));
}

void timeline_rename(struct timeline *timeline, struct thread *thread)
{
	const struct ktr_thread *known = ktr_thread(timeline->reader, thread->now.tid);

	if (!known || thread->now.tid == KATRA_TID_OTHER)
		return;
	memcpy(thread->name, known->name, sizeof(thread->name) - 1);
	thread->now.pid = known->pid;
	thread->now.flags &= ~IS_SERVER;
	if (starts_with(thread->name, "wineserver"))
		thread->now.flags |= IS_SERVER;
	if (timeline->scheduler &&
	    (known->flags & (KATRA_TASK_TARGET | KATRA_TASK_FOREIGN_NS)) == KATRA_TASK_TARGET)
		thread->now.flags |= IS_WATCHED;
	if (known->flags & KATRA_TASK_APP)
		thread->now.flags |= IS_APP;
	thread->rasteriser = starts_with(thread->name, "llvmpipe");
	thread->brief = (known->flags & KATRA_TASK_KERNEL) ||
			(!(known->flags & KATRA_TASK_TARGET) && starts_with(thread->name, "katra"));
}

struct thread *timeline_find_thread(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = map_get(&timeline->threads, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->now.tid = tid;
		thread->cpu = KTR_NO_CPU;
		timeline_rename(timeline, thread);
		map_put(&timeline->threads, tid, thread);
	}
	timeline->thread_cache[tid % THREAD_CACHE] = thread;
	return thread;
}

void timeline_forget(struct timeline *timeline, uint32_t tid)
{
	free(map_remove(&timeline->threads, tid));
	timeline->thread_cache[tid % THREAD_CACHE] = NULL;
}

void timeline_trim(struct timeline *timeline)
{
	const struct stint *last = timeline_stint(timeline, timeline->next - 1);

	if (timeline->threads.count < THREADS_MAX)
		return;
	map_clear(&timeline->threads, free);
	memset(timeline->thread_cache, 0, sizeof(timeline->thread_cache));
	if (last) {
		timeline->states_since = MAX(timeline->states_since, last->end);
		timeline->spans_since = MAX(timeline->spans_since, last->end);
	}
}

static inline void push(struct timeline *timeline, struct stint *stint, uint64_t end)
{
	struct stint *slot = &timeline->ring[timeline->next & (timeline->size - 1)];

	if (end <= stint->start)
		return;
	*slot = *stint;
	slot->end = end;
	stint->prev = timeline->next++;
	stint->start = end;
}

uint64_t timeline_add(struct timeline *timeline, const struct stint *stint)
{
	timeline->ring[timeline->next & (timeline->size - 1)] = *stint;
	return timeline->next++;
}

static void clear_state(struct stint *stint, enum thread_state state)
{
	stint->state = state;
	stint->flags &= THREAD_FLAGS;
	stint->waker = 0;
	stint->waker_tid = 0;
	stint->disk = 0;
	stint->syscall = 0;
}

void timeline_open(struct thread *thread, enum thread_state state)
{
	clear_state(&thread->now, state);
}

/* A span whose end was lost would stay open for ever, so none outlives a loss. */
static RARE void drop_spans(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	struct stint *now = &thread->now;

	thread->depth = 0;
	now->owner = (struct scope){ 0 };
	now->call = (struct scope){ 0 };
	now->zone = 0;
	if (now->state == THREAD_BLOCKED || now->state == THREAD_RUNNABLE)
		return;
	now->flags |= SPANS_LOST;
	push(timeline, now, MIN(time, timeline->spans_since));
	now->flags &= ~SPANS_LOST;
}

/*
 * Up to the end of a gap nothing is known. After it no event is missing, so the thread was in the
 * state that this one proves, though how it got there is lost.
 */
static RARE void skip_gap(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	const uint32_t woken =
		WOKEN_BY_TASK | WOKEN_BY_SERVER | WOKEN_BY_HARDIRQ | WOKEN_BY_COMPLETION;
	struct stint *now = &thread->now, gap = *now;

	clear_state(&gap, THREAD_UNKNOWN);
	if (gap.start < timeline->spans_since) {
		gap.owner = (struct scope){ 0 };
		gap.call = (struct scope){ 0 };
		thread->depth = 0;
		now->owner = gap.owner;
		now->call = gap.call;
		now->zone = 0;
	}
	push(timeline, &gap, MIN(time, timeline->states_since));
	now->start = gap.start;
	now->prev = gap.prev;
	now->state = THREAD_UNKNOWN;
	now->syscall = 0;
	now->flags &= THREAD_FLAGS | woken;
}

/* The event does not fit the thread's state, so some are missing that nothing counted. */
static RARE void skip_contradiction(struct timeline *timeline, struct stint *now, uint64_t time)
{
	struct stint gap = { .start = now->start, .prev = now->prev, .tid = now->tid };

	gap.flags = now->flags & THREAD_FLAGS;
	push(timeline, &gap, time);
	now->start = gap.start;
	now->prev = gap.prev;
	clear_state(now, THREAD_UNKNOWN);
}

void timeline_close(struct timeline *timeline, struct thread *thread, uint64_t time,
		    enum thread_state state)
{
	struct stint *now = &thread->now;

	if (unlikely(now->start < timeline->states_since))
		skip_gap(timeline, thread, time);
	if (unlikely(now->state != state)) {
		if (now->state != THREAD_UNKNOWN)
			skip_contradiction(timeline, now, time);
		now->state = state;
	}
	if (unlikely(now->start < timeline->spans_since))
		drop_spans(timeline, thread, time);
	push(timeline, now, time);
}

struct thread *timeline_split(struct timeline *timeline, const struct ktr_event *event)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	const struct stint *now = &thread->now;

	if (!(now->flags & IS_WATCHED))
		timeline_close(timeline, thread, event->time, THREAD_UNKNOWN);
	else if (now->state <= THREAD_RUNNING || now->start < timeline->states_since)
		timeline_close(timeline, thread, event->time, THREAD_RUNNING);
	/* Else the record was late, and has the time of a switch that followed it. */
	return thread;
}

void timeline_note_errand(struct timeline *timeline, uint32_t tid, uint64_t end, uint64_t duration)
{
	if (duration >= ERRAND_MIN_NS)
		timeline->errand = (struct errand){ end, duration, tid };
}

static void note_loss(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);
	uint64_t end;

	if (!loss || event->origin == KTR_FROM_USER)
		return;
	end = add_capped(event->time, loss->duration_ns);
	timeline->loss_end = MAX(timeline->loss_end, end);
	if (loss->reason == KATRA_LOSS_UNTRACKED)
		return;
	if (loss->lane != KATRA_LANE_USER)
		timeline->states_since = MAX(timeline->states_since, end);
	if (loss->lane != KATRA_LANE_KERNEL)
		timeline->spans_since = MAX(timeline->spans_since, end);
}

void timeline_gap(struct timeline *timeline, const struct ktr_event *event)
{
	if (event->kind == KATRA_KIND_LOST) {
		note_loss(timeline, event);
		return;
	}
	timeline->states_since = MAX(timeline->states_since, event->time);
	timeline->spans_since = MAX(timeline->spans_since, event->time);
}
