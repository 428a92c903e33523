// SPDX-License-Identifier: MIT
#include "analysis/timeline/timeline.h"

#include <stdlib.h>
#include <string.h>

/* The ring starts small enough for the CPU's cache, and grows only when frames need more. */
#define RING_MIN (1U << 10)
#define RING_MAX (1U << 19)
#define RARE __attribute__((cold, noinline))

/* Threads that are known by the start of their name. */
static const struct known_thread {
	const char *name;
	bool server;
	bool software_gpu;
	bool recorder;
	bool display;
	bool runtime;
	bool takes_commands;
} known_threads[] = {
	{ "wineserver", .server = true },
	{ "llvmpipe", .software_gpu = true },
	{ "katra", .recorder = true },
	{ "WSI swapchain", .display = true },
	{ "dxvk-cs", .runtime = true, .takes_commands = true },
	{ "dxvk-", .runtime = true },
	{ "vkd3d_queue", .runtime = true, .takes_commands = true },
	{ "vkd3d", .runtime = true },
	{ "wined3d_cs", .runtime = true, .takes_commands = true },
	{ "" },
};

/* Whether @group was on, and the kernel had its @source. */
static bool was_recorded(const struct dictionary *dictionary, const char *group, const char *source)
{
	const char *groups = dictionary_property(dictionary, "groups");
	const char *missing = dictionary_property(dictionary, "missing_sources");

	return dictionary_source(dictionary) && (!groups || strstr(groups, group)) &&
	       !(missing && strstr(missing, source));
}

void timeline_init(struct timeline *timeline, struct dictionary *dictionary)
{
	*timeline = (struct timeline){
		.dictionary = dictionary,
		.source = dictionary_source(dictionary),
		.scheduler = was_recorded(dictionary, "sched", "scheduler"),
		.memory_stalls = dictionary_source(dictionary) == SOURCE_MODULE &&
				 was_recorded(dictionary, "fault", "page_faults") &&
				 was_recorded(dictionary, "reclaim", "reclaim"),
		.ring = xcalloc(RING_MIN, sizeof(struct interval)),
		.size = RING_MIN,
		.first = 1,
		.next = 1,
	};
	timeline->wakers = timeline->scheduler && timeline->source == SOURCE_MODULE;
	syscall_index_init(&timeline->syscalls, dictionary_property(dictionary, "arch"));
}

void timeline_free(struct timeline *timeline)
{
	map_clear(&timeline->threads, free);
	free(timeline->ring);
	free(timeline->samples.ring);
	free(timeline->notes.ring);
}

bool timeline_grow(struct timeline *timeline)
{
	uint64_t old = timeline->size;

	if (old >= RING_MAX)
		return false;
	timeline->first = MAX(timeline->first, excess(timeline->next, old));
	timeline->ring = xreallocarray(timeline->ring, 2 * old, sizeof(struct interval));
	memcpy(timeline->ring + old, timeline->ring, old * sizeof(struct interval));
	timeline->size = 2 * old;
	return true;
}

static void identify(struct timeline *timeline, struct thread *thread)
{
	const struct ktr_thread *task = dictionary_thread(timeline->dictionary, thread->now.tid);
	const struct known_thread *known = known_threads;
	struct traits *traits = &thread->now.thread;

	if (!task || thread->now.tid == KATRA_TID_OTHER)
		return;
	memcpy(thread->name, task->name, sizeof(thread->name) - 1);
	while (strncmp(thread->name, known->name, strlen(known->name)) != 0)
		known++;
	thread->now.pid = task->pid;
	traits->server = known->server;
	traits->display = known->display;
	traits->runtime = known->runtime;
	thread->takes_commands = known->takes_commands;
	thread->kernel = task->flags & KATRA_TASK_KERNEL;
	if (timeline->scheduler &&
	    task->flags & (timeline->wakers ? KATRA_TASK_TARGET : KATRA_TASK_PERF))
		traits->watched = true;
	if (task->flags & KATRA_TASK_APP)
		traits->own_calls = true;
	thread->software_gpu = known->software_gpu;
	thread->brief = thread->kernel || (known->recorder && !(task->flags & KATRA_TASK_TARGET));
}

void timeline_rename(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = map_get(&timeline->threads, tid);

	if (thread)
		identify(timeline, thread);
}

struct thread *timeline_find_thread(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = map_get(&timeline->threads, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->now.tid = tid;
		thread->cpu = KTR_NO_CPU;
		identify(timeline, thread);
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
	const struct interval *last = timeline_interval(timeline, timeline->next - 1);

	if (timeline->threads.count < THREADS_MAX)
		return;
	map_clear(&timeline->threads, free);
	memset(timeline->thread_cache, 0, sizeof(timeline->thread_cache));
	if (last) {
		timeline->states_since = MAX(timeline->states_since, last->end);
		timeline->spans_since = MAX(timeline->spans_since, last->end);
	}
}

static inline void push(struct timeline *timeline, struct interval *interval, uint64_t end)
{
	struct interval *slot = &timeline->ring[timeline->next & (timeline->size - 1)];

	if (end <= interval->start)
		return;
	*slot = *interval;
	slot->end = end;
	interval->prev = timeline->next++;
	interval->start = end;
}

uint64_t timeline_add(struct timeline *timeline, const struct interval *interval)
{
	timeline->ring[timeline->next & (timeline->size - 1)] = *interval;
	return timeline->next++;
}

/* A span whose end was lost would stay open for ever, so none outlives a loss. */
static void forget_spans(struct thread *thread)
{
	thread->depth = 0;
	thread->now.owner = (struct scope){ 0 };
	thread->now.call = (struct scope){ 0 };
	thread->now.zone = 0;
}

static RARE void skip_lost_spans(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	struct interval *now = &thread->now;

	forget_spans(thread);
	if (now->state == THREAD_BLOCKED || now->state == THREAD_RUNNABLE)
		return;
	now->spans_lost = true;
	push(timeline, now, MIN(time, timeline->spans_since));
	now->spans_lost = false;
}

/* Puts @gap in the place of the first part of @now, up to @end. */
static void push_gap(struct timeline *timeline, struct interval *now, struct interval *gap,
		     uint64_t end)
{
	push(timeline, gap, end);
	now->start = gap->start;
	now->prev = gap->prev;
	now->state = THREAD_UNKNOWN;
	now->wait = (struct wait){ 0 };
}

/*
 * Up to the end of a gap nothing is known. After it no event is missing, so the thread was in the
 * state that this one proves, though how it got there is lost.
 */
static RARE void skip_lost_states(struct timeline *timeline, struct thread *thread, uint64_t time)
{
	struct interval *now = &thread->now, gap = *now;

	timeline_open(&gap, THREAD_UNKNOWN);
	if (gap.start < timeline->spans_since) {
		gap.owner = (struct scope){ 0 };
		gap.call = (struct scope){ 0 };
		forget_spans(thread);
	}
	push_gap(timeline, now, &gap, MIN(time, timeline->states_since));
}

/* The event does not fit the thread's state, so some are missing that nothing counted. */
static RARE void skip_contradiction(struct timeline *timeline, struct interval *now, uint64_t time)
{
	struct interval gap = {
		.start = now->start, .prev = now->prev, .tid = now->tid, .thread = now->thread
	};

	push_gap(timeline, now, &gap, time);
	timeline_open(now, THREAD_UNKNOWN);
}

static __attribute__((noinline)) void close_unexpected(struct timeline *timeline,
						       struct thread *thread, uint64_t time,
						       enum thread_state state)
{
	struct interval *now = &thread->now;

	if (now->start < timeline->states_since)
		skip_lost_states(timeline, thread, time);
	if (now->state != state && now->state != THREAD_UNKNOWN)
		skip_contradiction(timeline, now, time);
	now->state = state;
	if (now->start < timeline->spans_since)
		skip_lost_spans(timeline, thread, time);
	push(timeline, now, time);
}

void timeline_close(struct timeline *timeline, struct thread *thread, uint64_t time,
		    enum thread_state state)
{
	struct interval *now = &thread->now;

	if (likely(now->state == state && now->start >= timeline->states_since &&
		   now->start >= timeline->spans_since))
		push(timeline, now, time);
	else
		close_unexpected(timeline, thread, time, state);
}

struct thread *timeline_split(struct timeline *timeline, const struct ktr_event *event)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	const struct interval *now = &thread->now;

	if (!now->thread.watched)
		timeline_close(timeline, thread, event->time, THREAD_UNKNOWN);
	else if (unlikely(now->thread.polled))
		timeline_close(timeline, thread, event->time, now->state);
	else if (now->state <= THREAD_RUNNING || now->start < timeline->states_since)
		timeline_close(timeline, thread, event->time, THREAD_RUNNING);
	/* Else the record was late, and has the time of a switch that followed it. */
	return thread;
}

/* The second part keeps the number, since links lead to an interval's end. */
void timeline_divide(struct timeline *timeline, struct interval *interval, uint64_t time)
{
	struct interval first;

	if (time <= interval->start || time >= interval->end)
		return;
	first = *interval;
	first.end = time;
	first.finishes = false;
	first.fault_ends = false;
	interval->start = time;
	interval->prev = timeline->next;
	timeline_add(timeline, &first);
}

struct interval *timeline_since(struct timeline *timeline, const struct thread *thread,
				uint64_t time)
{
	struct interval *interval;
	uint64_t sequence = thread->now.prev;

	while ((interval = timeline_interval(timeline, sequence)) && interval->start > time &&
	       spend(&timeline->budget, 1))
		sequence = interval->prev;
	if (interval)
		timeline_divide(timeline, interval, time);
	return timeline_interval(timeline, thread->now.prev);
}

static void note_loss(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);
	uint64_t end;

	if (!loss || event->origin == KTR_FROM_USER)
		return;
	end = add_capped(event->time, loss->duration_ns);
	if (event->kind == KATRA_KIND_STACKS_LOST) {
		timeline->stack_loss_end = MAX(timeline->stack_loss_end, end);
		return;
	}
	timeline->loss_end = MAX(timeline->loss_end, end);
	if (loss->reason == KATRA_LOSS_SKIMMED)
		timeline->skimmed_until = MAX(timeline->skimmed_until, end);
	if (loss->reason == KATRA_LOSS_UNTRACKED)
		return;
	if (loss->lane != KATRA_LANE_USER)
		timeline->states_since = MAX(timeline->states_since, end);
	if (loss->lane != KATRA_LANE_KERNEL)
		timeline->spans_since = MAX(timeline->spans_since, end);
}

void timeline_gap(struct timeline *timeline, const struct ktr_event *event)
{
	if (event->kind == KATRA_KIND_LOST || event->kind == KATRA_KIND_STACKS_LOST) {
		note_loss(timeline, event);
		return;
	}
	timeline->states_since = MAX(timeline->states_since, event->time);
	timeline->spans_since = MAX(timeline->spans_since, event->time);
}
