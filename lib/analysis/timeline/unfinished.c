// SPDX-License-Identifier: MIT
#include "analysis/timeline/unfinished.h"

#define HOLDERS_MAX 8

/* A thread that is woken to die gets and loses a CPU a few times on its way out. */
#define DYING_INTERVALS 16

static struct thread *holder_for(struct timeline *timeline, const struct thread *waiter)
{
	struct thread *holder = map_get(&timeline->threads, waiter->holder);

	if (waiter->now.call.kind != KATRA_KIND_SYNC_WAIT || waiter->now.state == THREAD_RUNNING)
		return NULL;
	return holder && holder->now.pid == waiter->now.pid ? holder : NULL;
}

static uint64_t add_copy(struct timeline *timeline, const struct thread *thread, uint64_t time,
			 struct waker waker)
{
	struct interval copy = thread->now;

	if (copy.start >= time)
		return copy.prev;
	if (copy.start < timeline->spans_since) {
		copy.owner = (struct scope){ 0 };
		copy.call = (struct scope){ 0 };
		copy.spans_lost = true;
	}
	if (copy.start < timeline->states_since)
		timeline_open(&copy, THREAD_UNKNOWN);
	copy.end = time;
	copy.copy = true;
	copy.waker = waker;
	return timeline_add(timeline, &copy);
}

uint64_t timeline_peek(struct timeline *timeline, uint32_t tid, uint64_t time)
{
	struct thread *chain[HOLDERS_MAX] = { timeline_thread(timeline, tid) }, *holder;
	struct waker waker = { 0 };
	size_t count = 1;

	while (count < HOLDERS_MAX && !waker.deadlock &&
	       (holder = holder_for(timeline, chain[count - 1]))) {
		for (size_t i = 0; i < count; i++)
			if (chain[i] == holder)
				waker = (struct waker){ .tid = holder->now.tid, .deadlock = true };
		if (!waker.deadlock)
			chain[count++] = holder;
	}
	while (count--)
		waker = (struct waker){ add_copy(timeline, chain[count], time, waker),
					chain[count]->now.tid };
	return waker.interval;
}

void timeline_forget_last_waker(struct timeline *timeline, uint64_t head, uint64_t least_ns)
{
	struct interval *last = timeline_interval(timeline, head), *wait = last;

	for (int i = 0; wait && i < DYING_INTERVALS && wait->call.kind == last->call.kind; i++) {
		if ((wait->waker.kind == WAKER_TASK || wait->waker.kind == WAKER_CHILD) &&
		    wait->end - wait->start >= least_ns)
			wait->waker = (struct waker){ 0 };
		wait = timeline_interval(timeline, wait->prev);
	}
}
