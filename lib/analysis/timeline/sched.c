// SPDX-License-Identifier: MIT
#include "analysis/timeline/sched.h"

#include <string.h>

static bool was_set_going(const struct thread *thread, uint32_t by)
{
	for (int i = 0; i < HOPS_KEPT; i++)
		if (thread->woken_by[i] == by)
			return true;
	return false;
}

static void find_competitors(struct sched *sched, struct thread *thread,
			     const struct ktr_event *event)
{
	struct interval *now = &thread->now;
	struct turn turn = cpus_longest_turn(&sched->cpus, thread->cpu, now->start, event);
	const struct thread *first, *last;

	now->competitors.cpu = event->cpu;
	if (!turn.last || now->thread.polled)
		return;
	last = timeline_thread(sched->timeline, turn.last);
	first = turn.first ? timeline_thread(sched->timeline, turn.first) : last;
	if (first->brief != last->brief) {
		first = first->brief ? last : first;
		last = first;
	}
	now->competitors.first = first->now.tid;
	now->competitors.last = last->now.tid;
	/* They say nothing of the part of the wait that lies in a gap. */
	if (now->start < sched->timeline->states_since)
		return;
	now->competitors.unsure =
		last->brief || memcmp(first->name, last->name, sizeof(last->name)) != 0;
	now->competitors.just_woken = last->now.thread.watched && was_set_going(last, now->tid);
	now->competitors.same_driver =
		last->now.pid == now->pid && !last->now.thread.own_calls &&
		(last->software_gpu || !memcmp(last->name, thread->name, sizeof(last->name)));
}

static void mark_stay(struct timeline *timeline, const struct thread *thread, struct stay stay)
{
	for (struct interval *interval = timeline_interval(timeline, thread->now.prev);
	     interval && interval->state == THREAD_RUNNING && interval->start >= thread->switched;
	     interval = timeline_interval(timeline, interval->prev))
		interval->stay = stay;
}

/* Without the module, the recorder can learn of a wait for a CPU only when that is over. */
static uint64_t time_of(const struct ktr_event *event)
{
	return excess(event->time, event->estimate.cost_ns);
}

static void describe_wait(const struct timeline *timeline, struct wait *wait,
			  const struct katra_switch_payload *change)
{
	wait->syscall = syscall_find(&timeline->syscalls, change->syscall,
				     change->flags & KATRA_SWITCH_COMPAT);
	if (change->state == KATRA_STATE_RUNNABLE || (change->flags & KATRA_SWITCH_PREEMPTED))
		return;
	wait->io = change->flags & KATRA_SWITCH_IOWAIT;
	wait->uninterruptible = change->state == KATRA_STATE_UNINTERRUPTIBLE;
	wait->stopped = change->state == KATRA_STATE_STOPPED || change->state == KATRA_STATE_TRACED;
}

static void switch_out(struct timeline *timeline, const struct ktr_event *event,
		       const struct katra_switch_payload *change)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	struct interval *now = &thread->now;

	now->thread.watched = true;
	timeline_close(timeline, thread, time_of(event), THREAD_RUNNING);
	if (change->minor_faults)
		mark_stay(timeline, thread,
			  (struct stay){ event->time - thread->switched, change->minor_faults });
	thread->switched = event->time;
	thread->cpu = event->cpu;
	timeline_open(now, THREAD_RUNNABLE);
	describe_wait(timeline, &now->wait, change);
	if (change->flags & KATRA_SWITCH_YIELDED)
		now->wait.spin = SPIN_YIELD;
	if (change->state == KATRA_STATE_RUNNABLE || (change->flags & KATRA_SWITCH_PREEMPTED))
		return;
	if (change->state != KATRA_STATE_UNINTERRUPTIBLE)
		timeline_note_finish(timeline, thread);
	now->state = THREAD_BLOCKED;
	/* The shims tell that a thread has ended a join only after its end. */
	if ((change->state == KATRA_STATE_DEAD || change->state == KATRA_STATE_ZOMBIE) &&
	    timeline->wakers)
		timeline_forget(timeline, event->tid);
}

static void switch_in(struct sched *sched, const struct ktr_event *event, uint32_t tid)
{
	struct thread *thread = timeline_thread(sched->timeline, tid);
	struct interval *now = &thread->now;

	now->thread.watched = true;
	if (now->state == THREAD_BLOCKED && thread->woken_early)
		timeline_open(now, THREAD_RUNNABLE);
	if (now->state != THREAD_BLOCKED && event->time > now->start)
		find_competitors(sched, thread, event);
	timeline_close(sched->timeline, thread, event->time,
		       now->state == THREAD_BLOCKED ? THREAD_BLOCKED : THREAD_RUNNABLE);
	timeline_open(now, THREAD_RUNNING);
	thread->switched = event->time;
	thread->woken_early = false;
}

/*
 * Polling begins when a frame is overdue. What a thread is first seen to do, it is taken to have
 * done since its last event, unless that began a wait and the thread has only just come out of it.
 */
static void begin_polling(struct timeline *timeline, struct thread *thread,
			  const struct ktr_event *event, const struct katra_switch_payload *change)
{
	struct interval *now = &thread->now;
	bool runs = change->flags & KATRA_SWITCH_NEXT_TARGET;

	if (now->start < timeline->states_since ||
	    (runs &&
	     (now->call.kind == KATRA_KIND_SYNC_WAIT || now->call.kind == KATRA_KIND_SLEEP)))
		timeline_close(timeline, thread, event->time, THREAD_UNKNOWN);
	now->thread.watched = true;
	now->thread.polled = true;
	thread->switched = now->start;
	timeline_open(now, runs ? THREAD_RUNNING : THREAD_BLOCKED);
	if (!runs)
		describe_wait(timeline, &now->wait, change);
}

/* Returns false for a switch that lies within a spell of polling, and so is like any other. */
static bool bounds_polling(struct timeline *timeline, const struct ktr_event *event,
			   const struct katra_switch_payload *change)
{
	struct thread *thread = timeline_thread(
		timeline, change->flags & KATRA_SWITCH_NEXT_TARGET ? change->next_tid : event->tid);
	struct interval *now = &thread->now;

	if (change->state == KATRA_STATE_UNSEEN) {
		timeline_close(timeline, thread, event->time, now->state);
		if (change->minor_faults)
			mark_stay(timeline, thread,
				  (struct stay){ event->time - thread->switched,
						 change->minor_faults });
		timeline_open(now, THREAD_UNKNOWN);
		now->thread.watched = false;
		return true;
	}
	if (now->thread.watched && now->thread.polled)
		return false;
	begin_polling(timeline, thread, event, change);
	return true;
}

void sched_switch(struct sched *sched, const struct ktr_event *event)
{
	const struct katra_switch_payload *change = KTR_PAYLOAD(event, SWITCH, switch);

	if (!change)
		return;
	if (likely(!(change->flags & KATRA_SWITCH_POLLED)))
		cpus_switch(&sched->cpus, event, change->next_tid);
	else if (bounds_polling(sched->timeline, event, change))
		return;
	if (change->flags & KATRA_SWITCH_PREV_TARGET)
		switch_out(sched->timeline, event, change);
	if (change->flags & KATRA_SWITCH_NEXT_TARGET)
		switch_in(sched, event, change->next_tid);
}

/*
 * btrfs and dm-crypt end a read in a worker, which verifies or decrypts what the thread's own
 * request has brought.
 */
static bool completes_request(const struct thread *waker, const struct interval *wait)
{
	return waker->kernel && wait->wait.io && wait->state == THREAD_BLOCKED && wait->disk;
}

static bool is_new_child(const struct timeline *timeline, const struct thread *waker,
			 const struct interval *wait)
{
	return waker->now.pid != wait->pid && timeline->presented && !wait->wait.unborn &&
	       syscall_class_of(wait) != SYSCALL_OTHER &&
	       (waker->born >= timeline->presented || syscall_class_of(wait) == SYSCALL_CHILD);
}

static void link_waker(struct timeline *timeline, struct thread *thread, uint32_t tid,
		       uint64_t time)
{
	struct thread *waker = timeline_thread(timeline, tid);
	struct interval *wait = &thread->now;

	memmove(thread->woken_by + 1, waker->woken_by, (HOPS_KEPT - 1) * sizeof(tid));
	thread->woken_by[0] = tid;
	timeline_note_feeder(thread, waker);
	wait->waker.tid = tid;
	wait->waker.kind = WAKER_TASK;
	wait->waker.traits = waker->now.thread;
	if (unlikely(completes_request(waker, wait)))
		wait->waker.kind = WAKER_DISK;
	else if (wait->call.kind == KATRA_KIND_SYNC_WAIT)
		wait->wait.interrupted =
			is_new_child(timeline, waker, wait) ||
			(thread->signaller == tid && thread->signalled >= wait->start);
	else if (unlikely(is_new_child(timeline, waker, wait)))
		wait->waker.kind = WAKER_CHILD;
	if (tid == wait->tid || !waker->now.thread.watched)
		return;
	timeline_close(timeline, waker, time, THREAD_RUNNING);
	wait->waker.interval = waker->now.prev;
}

bool sched_note_waker(struct sched *sched, struct thread *thread, const struct ktr_event *event)
{
	const struct block_request *request =
		&sched->requests[event->causes[0] % BLOCK_REQUESTS_KEPT];
	unsigned int context = event->payload->as_wakeup.context;
	struct interval *now = &thread->now;

	if (!now->thread.watched && !now->thread.server)
		return false;
	if ((now->state == THREAD_RUNNING || now->state == THREAD_RUNNABLE) &&
	    now->start >= sched->timeline->states_since) {
		thread->woken_early = true;
		return false;
	}
	if (event->causes[0]) {
		now->waker.kind = WAKER_DISK;
		if (request->span == event->causes[0])
			now->disk = request->disk;
	} else if (context == KATRA_CONTEXT_HARDIRQ) {
		now->waker.kind = WAKER_HARDIRQ;
	} else if (context == KATRA_CONTEXT_TASK && event->tid != KATRA_TID_IDLE) {
		link_waker(sched->timeline, thread, event->tid, event->time);
	}
	return true;
}

void sched_end_wait(struct sched *sched, struct thread *thread, const struct ktr_event *event)
{
	if (!thread->now.waker.tid)
		memset(thread->woken_by, 0, sizeof(thread->woken_by));
	timeline_close(sched->timeline, thread, time_of(event), THREAD_BLOCKED);
	timeline_open(&thread->now, thread->now.thread.watched ? THREAD_RUNNABLE : THREAD_UNKNOWN);
	thread->cpu = event->payload->as_wakeup.last_cpu;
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
	if (!thread->now.thread.watched)
		return;
	thread->now.start = MIN(timeline->states_since, event->time);
	thread->now.wait.unborn = true;
	thread->born = task->pid == event->tid ? event->time :
						 timeline_thread(timeline, task->parent_tid)->born;
	link_waker(timeline, thread, task->parent_tid, event->time);
	timeline_close(timeline, thread, event->time, THREAD_BLOCKED);
	timeline_open(&thread->now, THREAD_RUNNABLE);
	thread->cpu = event->cpu;
}

/* Without the module a fault's length is a guess, which can reach into the wait before it. */
static bool may_be_in_fault(const struct timeline *timeline, const struct interval *interval,
			    const struct thread *thread)
{
	return timeline->source == SOURCE_MODULE ||
	       (interval->call.kind == thread->now.call.kind && !interval->peer &&
		!syscalls[interval->wait.syscall].name);
}

/* A fault is written at its end, so it marks intervals that are finished. */
static void on_fault(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_fault_payload *fault = KTR_PAYLOAD(event, FAULT, fault);
	const struct thread *thread;
	struct interval *interval;
	bool last = true;
	uint64_t start;

	if (!fault || !(fault->flags & KATRA_FAULT_MAJOR))
		return;
	start = MAX(excess(event->time, fault->duration_ns), 1);
	thread = timeline_split(timeline, event);
	for (interval = timeline_interval(timeline, thread->now.prev);
	     interval && interval->end > start && !interval->fault_start &&
	     may_be_in_fault(timeline, interval, thread);
	     interval = timeline_interval(timeline, interval->prev)) {
		interval->fault_start = start;
		interval->fault_file = fault->file;
		interval->fault_on_swap = fault->flags & KATRA_FAULT_ANONYMOUS;
		interval->fault_ends = last;
		last = false;
	}
	if (fault->duration_ns >= LONG_JOB_NS)
		timeline_note_finish(timeline, thread);
}

static void on_block(struct sched *sched, const struct ktr_event *event)
{
	const struct katra_block_payload *block = KTR_PAYLOAD(event, BLOCK, block);
	struct thread *submitter = map_get(&sched->timeline->threads, event->tid);

	if (!block)
		return;
	sched->requests[event->span % BLOCK_REQUESTS_KEPT] =
		(struct block_request){ event->span, block->disk };
	if (submitter && submitter->now.state == THREAD_BLOCKED)
		submitter->now.disk = block->disk;
}

static uint8_t find_site(struct sched *sched, uint64_t key)
{
	struct site *site = &sched->sites[key % SITES_KEPT];
	const char *symbol;

	if (site->key == key)
		return site->known;
	symbol = dictionary_text(sched->timeline->dictionary, key);
	if (!symbol)
		return 0;
	*site = (struct site){ key, known_site_find(symbol) };
	return site->known;
}

static bool site_fits(const struct known_site *site, const struct interval *wait)
{
	if (site->outside_syscalls && syscall_class_of(wait) != SYSCALL_NONE)
		return false;
	if (site->hard && (!wait->wait.uninterruptible || wait->wait.io))
		return false;
	/* A timerfd shares its wait function with an eventfd, which a task signals. */
	return site->cause != CAUSE_SLEEP || wait->waker.kind != WAKER_TASK;
}

/*
 * The module's comes as the thread switches in, so only a wait for a CPU can lie between it and the
 * wait. The recorder's comes during the wait.
 */
static struct interval *wait_of_site(struct timeline *timeline, struct thread *thread)
{
	struct interval *wait = timeline_interval(timeline, thread->now.prev);

	if (timeline->source != SOURCE_MODULE)
		return &thread->now;
	if (wait && wait->state != THREAD_BLOCKED && wait->state != THREAD_RUNNING)
		wait = timeline_interval(timeline, wait->prev);
	return wait;
}

static void on_wait_site(struct sched *sched, const struct ktr_event *event)
{
	const struct katra_named_payload *site = KTR_PAYLOAD(event, NAMED, named);
	struct timeline *timeline = sched->timeline;
	struct interval *wait = wait_of_site(timeline, timeline_thread(timeline, event->tid));
	uint8_t known;

	if (!site || !wait || wait->state != THREAD_BLOCKED)
		return;
	known = find_site(sched, site->key);
	wait->wait.site = site->key;
	if (site_fits(&known_sites[known], wait))
		wait->wait.known_site = known;
}

/* perf tells only that a thread has blocked. This says how. */
static void on_wait_state(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_switch_payload *change = KTR_PAYLOAD(event, SWITCH, switch);
	struct interval *now = &timeline_thread(timeline, event->tid)->now;
	struct interval *before = timeline_interval(timeline, now->prev);

	if (!change || now->state != THREAD_BLOCKED)
		return;
	describe_wait(timeline, &now->wait, change);
	if (before && now->wait.uninterruptible)
		before->finishes = false;
}

static void on_exit_event(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);
	struct thread *thread;

	if (!task || !(task->flags & KATRA_TASK_DROPPED))
		return;
	thread = timeline_split(timeline, event);
	thread->now.thread.watched = false;
	timeline_open(&thread->now, THREAD_UNKNOWN);
}

void sched_event(struct sched *sched, const struct ktr_event *event)
{
	switch (event->kind) {
	case KATRA_KIND_CONTEXT_SWITCH:
		sched_switch(sched, event);
		break;
	case KATRA_KIND_PAGE_FAULT:
		on_fault(sched->timeline, event);
		break;
	case KATRA_KIND_BLOCK_IO:
		on_block(sched, event);
		break;
	case KATRA_KIND_WAIT_SITE:
		on_wait_site(sched, event);
		break;
	case KATRA_KIND_WAIT_STATE:
		on_wait_state(sched->timeline, event);
		break;
	case KATRA_KIND_TASK_FORK:
		on_fork(sched->timeline, event);
		break;
	case KATRA_KIND_TASK_EXIT:
		on_exit_event(sched->timeline, event);
		break;
	default:
		break;
	}
}
