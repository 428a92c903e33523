// SPDX-License-Identifier: MIT
/* Turns the kernel's switches, wakeups and faults into stints. */
#include <string.h>

#include "analysis/timeline.h"

#define TURNS 32

/*
 * Only switches to and from a target are recorded. So a turn on a CPU is known by the task that
 * began it and the task that ended it, which differ when others changed places unseen.
 */
struct turn {
	uint64_t start;
	uint32_t first;
	uint32_t last;
};

struct cpu {
	unsigned int count;
	struct turn turns[TURNS];
};

static struct cpu *find_cpu(const struct timeline *timeline, uint16_t number)
{
	return number < CPUS_MAX ? timeline->cpus[number] : NULL;
}

static void note_turn(struct timeline *timeline, const struct ktr_event *event, uint32_t next)
{
	struct cpu *cpu = find_cpu(timeline, event->cpu);

	if (unlikely(!cpu)) {
		if (event->cpu >= CPUS_MAX)
			return;
		cpu = xcalloc(1, sizeof(*cpu));
		cpu->turns[0].first = event->tid;
		timeline->cpus[event->cpu] = cpu;
	}
	cpu->turns[cpu->count % TURNS].last = event->tid;
	cpu->turns[++cpu->count % TURNS] = (struct turn){ event->time, next, next };
}

/* The longest turn on a CPU between two times that was not idle, and its length. */
static uint64_t longest_turn(const struct timeline *timeline, uint16_t number, uint64_t start,
			     uint64_t end, struct turn *longest)
{
	const struct cpu *cpu = find_cpu(timeline, number);
	uint64_t most = 0;

	for (unsigned int i = 0; cpu && i < TURNS && i <= cpu->count && end > start; i++) {
		const struct turn *turn = &cpu->turns[(cpu->count - i) % TURNS];
		uint64_t length = excess(end, MAX(start, turn->start));

		/* A turn that ends idle was idle for as long as this thread waited. */
		if (length > most && turn->last) {
			most = length;
			*longest = *turn;
			/* Who began it says little if that was long before the wait. */
			if (excess(start, turn->start) > length)
				longest->first = turn->last;
		}
		end = turn->start;
	}
	return most;
}

static void find_rivals(struct timeline *timeline, struct thread *thread,
			const struct ktr_event *event)
{
	struct stint *now = &thread->now;
	struct turn here = { 0 }, there = { 0 };
	const struct thread *first, *last;
	uint64_t length = longest_turn(timeline, event->cpu, now->start, event->time, &here);

	if (thread->cpu != event->cpu && length < (event->time - now->start) / 2 &&
	    longest_turn(timeline, thread->cpu, now->start, event->time, &there) > length)
		here = there;
	if (!here.last)
		return;
	last = timeline_thread(timeline, here.last);
	first = here.first ? timeline_thread(timeline, here.first) : last;
	if (first->brief != last->brief) {
		first = first->brief ? last : first;
		last = first;
	}
	if (last->brief || memcmp(first->name, last->name, sizeof(last->name)) != 0)
		now->flags |= RIVALS_UNSURE;
	now->rivals[0] = first->now.tid;
	now->rivals[1] = last->now.tid;
	if (last->now.pid == now->pid && !(last->now.flags & IS_APP) &&
	    (last->rasteriser || !memcmp(last->name, thread->name, sizeof(last->name))))
		now->flags |= BEHIND_KIN;
}

/* The module counts minor faults from switch to switch, and does not time them. */
static void mark_minor_faults(struct timeline *timeline, const struct thread *thread, uint64_t time,
			      uint32_t count)
{
	for (struct stint *stint = timeline_stint(timeline, thread->now.prev);
	     stint && stint->state == THREAD_RUNNING && stint->start >= thread->switched;
	     stint = timeline_stint(timeline, stint->prev)) {
		stint->minor_faults = count;
		stint->run_ns = time - thread->switched;
	}
}

static void switch_out(struct timeline *timeline, const struct ktr_event *event,
		       const struct katra_switch_payload *change)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	struct stint *now = &thread->now;

	now->flags |= IS_WATCHED;
	timeline_close(timeline, thread, event->time, THREAD_RUNNING);
	if (change->minor_faults)
		mark_minor_faults(timeline, thread, event->time, change->minor_faults);
	thread->switched = event->time;
	thread->cpu = event->cpu;
	timeline_open(thread, THREAD_RUNNABLE);
	now->syscall = syscall_find(&timeline->syscalls, change->syscall,
				    change->flags & KATRA_SWITCH_COMPAT);
	if (change->state == KATRA_STATE_RUNNABLE || (change->flags & KATRA_SWITCH_PREEMPTED))
		return;
	now->state = THREAD_BLOCKED;
	if (change->flags & KATRA_SWITCH_IOWAIT)
		now->flags |= WAIT_IO;
	if (change->state == KATRA_STATE_UNINTERRUPTIBLE)
		now->flags |= WAIT_UNINTERRUPTIBLE;
	else if (change->state == KATRA_STATE_STOPPED || change->state == KATRA_STATE_TRACED)
		now->flags |= WAIT_STOPPED;
	else if (change->state == KATRA_STATE_DEAD || change->state == KATRA_STATE_ZOMBIE)
		timeline_forget(timeline, event->tid);
}

static void switch_in(struct timeline *timeline, const struct ktr_event *event, uint32_t tid)
{
	struct thread *thread = timeline_thread(timeline, tid);
	struct stint *now = &thread->now;

	now->flags |= IS_WATCHED;
	if (now->state == THREAD_BLOCKED && thread->woken_early)
		timeline_open(thread, THREAD_RUNNABLE);
	if (now->state != THREAD_BLOCKED && event->time > now->start)
		find_rivals(timeline, thread, event);
	timeline_close(timeline, thread, event->time,
		       now->state == THREAD_BLOCKED ? THREAD_BLOCKED : THREAD_RUNNABLE);
	timeline_open(thread, THREAD_RUNNING);
	thread->switched = event->time;
	thread->woken_early = false;
}

static void on_switch(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_switch_payload *change = KTR_PAYLOAD(event, SWITCH, switch);

	if (!change)
		return;
	note_turn(timeline, event, change->next_tid);
	if (change->flags & KATRA_SWITCH_PREV_TARGET)
		switch_out(timeline, event, change);
	if (change->flags & KATRA_SWITCH_NEXT_TARGET)
		switch_in(timeline, event, change->next_tid);
}

static void link_waker(struct timeline *timeline, struct stint *wait, uint32_t tid, uint64_t time)
{
	struct thread *waker = timeline_thread(timeline, tid);
	uint32_t flags = waker->now.flags;
	bool relayed = (flags & IS_SERVER) && wait->call.kind == KATRA_KIND_SYNC_WAIT;

	wait->waker_tid = tid;
	wait->flags |= WOKEN_BY_TASK | (flags & IS_SERVER ? WOKEN_BY_SERVER : 0);
	if (tid == wait->tid)
		return;
	/* A wineserver outside the recording still shows whose signal it passed on. */
	if (!(flags & IS_WATCHED) && !relayed)
		return;
	timeline_close(timeline, waker, time, flags & IS_WATCHED ? THREAD_RUNNING : THREAD_UNKNOWN);
	wait->waker = waker->now.prev;
	if (relayed)
		relay_wakeup(timeline, wait, time);
}

static void on_wakeup(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_wakeup_payload *wakeup = KTR_PAYLOAD(event, WAKEUP, wakeup);
	struct thread *thread;
	struct stint *now;

	if (!wakeup)
		return;
	thread = timeline_thread(timeline, wakeup->woken_tid);
	now = &thread->now;
	if (!(now->flags & (IS_WATCHED | IS_SERVER)))
		return;
	if (unlikely(now->call.kind == KATRA_KIND_SERVER_CALL) &&
	    (timeline_thread(timeline, event->tid)->now.flags & IS_SERVER))
		relay_answer(&timeline->relay, now->tid);
	if ((now->state == THREAD_RUNNING || now->state == THREAD_RUNNABLE) &&
	    now->start >= timeline->states_since) {
		thread->woken_early = true;
		return;
	}
	if (event->causes[0]) {
		now->flags |= WOKEN_BY_COMPLETION;
		if (timeline->requests[event->causes[0] % RECENT].span == event->causes[0])
			now->disk = timeline->requests[event->causes[0] % RECENT].disk;
	} else if (wakeup->context == KATRA_CONTEXT_HARDIRQ) {
		now->flags |= WOKEN_BY_HARDIRQ;
	} else if (wakeup->context == KATRA_CONTEXT_TASK && event->tid != KATRA_TID_IDLE) {
		link_waker(timeline, now, event->tid, event->time);
	}
	if (unlikely(now->flags & IS_SERVER))
		relay_server_wakeup(timeline, now, event->time);
	timeline_close(timeline, thread, event->time, THREAD_BLOCKED);
	timeline_open(thread, now->flags & IS_WATCHED ? THREAD_RUNNABLE : THREAD_UNKNOWN);
	thread->cpu = wakeup->last_cpu;
}

/* Until it was created, a thread waited for its creator. */
static void on_fork(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);
	struct thread *thread;

	if (!task)
		return;
	timeline_forget(timeline, event->tid);
	thread = timeline_thread(timeline, event->tid);
	if (!(thread->now.flags & IS_WATCHED))
		return;
	thread->now.start = MIN(timeline->states_since, event->time);
	thread->now.flags |= WAIT_UNBORN;
	link_waker(timeline, &thread->now, task->parent_tid, event->time);
	timeline_close(timeline, thread, event->time, THREAD_BLOCKED);
	timeline_open(thread, THREAD_RUNNABLE);
	thread->cpu = event->cpu;
}

/* A fault is written at its end, so it marks stints that are finished. */
static void on_fault(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_fault_payload *fault = KTR_PAYLOAD(event, FAULT, fault);
	uint32_t ends = FAULT_ENDS;
	struct stint *stint;
	uint64_t start;

	if (!fault || !(fault->flags & KATRA_FAULT_MAJOR))
		return;
	start = MAX(excess(event->time, fault->duration_ns), 1);
	for (stint = timeline_stint(timeline, timeline_split(timeline, event)->now.prev);
	     stint && stint->end > start && !stint->fault_start;
	     stint = timeline_stint(timeline, stint->prev)) {
		stint->fault_start = start;
		stint->fault_file = fault->file;
		stint->flags |= ends | (fault->flags & KATRA_FAULT_ANONYMOUS ? FAULT_SWAP : 0);
		ends = 0;
	}
	timeline_note_errand(timeline, event->tid, event->time, fault->duration_ns);
}

static void on_block(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_block_payload *block = KTR_PAYLOAD(event, BLOCK, block);
	struct thread *submitter = map_get(&timeline->threads, event->tid);

	if (!block)
		return;
	timeline->requests[event->span % RECENT].span = event->span;
	timeline->requests[event->span % RECENT].disk = block->disk;
	if (submitter && submitter->now.state == THREAD_BLOCKED)
		submitter->now.disk = block->disk;
}

/* It comes as the thread switches in, so the wait is at most a few stints back. */
static void on_wait_site(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_named_payload *site = KTR_PAYLOAD(event, NAMED, named);
	const struct thread *thread = timeline_thread(timeline, event->tid);
	struct stint *stint = timeline_stint(timeline, thread->now.prev);
	const char *symbol = site ? ktr_string(timeline->reader, site->key) : NULL;

	for (int i = 0; symbol && stint && i < 2 && stint->state != THREAD_RUNNING; i++) {
		if (stint->state == THREAD_BLOCKED) {
			stint->site = site->key;
			stint->site_class = site_classify(symbol);
			/* A timerfd shares its wait function with an eventfd. */
			if (stint->site_class == SITE_TIMER && (stint->flags & WOKEN_BY_TASK))
				stint->site_class = SITE_OTHER;
			return;
		}
		stint = timeline_stint(timeline, stint->prev);
	}
}

static void on_exit_event(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);
	struct thread *thread;

	if (!task || !(task->flags & KATRA_TASK_DROPPED))
		return;
	thread = timeline_split(timeline, event);
	thread->now.flags &= ~IS_WATCHED;
	timeline_open(thread, THREAD_UNKNOWN);
}

void timeline_kernel_event(struct timeline *timeline, const struct ktr_event *event)
{
	switch (event->kind) {
	case KATRA_KIND_CONTEXT_SWITCH:
		on_switch(timeline, event);
		break;
	case KATRA_KIND_SCHEDULER_WAKEUP:
		on_wakeup(timeline, event);
		break;
	case KATRA_KIND_PAGE_FAULT:
		on_fault(timeline, event);
		break;
	case KATRA_KIND_BLOCK_IO:
		on_block(timeline, event);
		break;
	case KATRA_KIND_WAIT_SITE:
		on_wait_site(timeline, event);
		break;
	case KATRA_KIND_TASK_FORK:
		on_fork(timeline, event);
		break;
	case KATRA_KIND_TASK_EXIT:
		on_exit_event(timeline, event);
		break;
	default:
		break;
	}
}
