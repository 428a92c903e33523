// SPDX-License-Identifier: MIT
#include "analysis/timeline/signals.h"

#include "analysis/timeline/links.h"

/* Timers are a little late by design, and more so on a machine that saves power. */
#define OVERRUN_MIN(asked_ns) MAX(2 * NS_PER_MS, (asked_ns) / 2)

/* A wait for a signal that begins this soon after another signal is made by that one's handler. */
#define HANDLER_MAX_NS (20 * NS_PER_MS)

void signals_sent(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_raw_signal *signal = &event->payload->raw.signal;
	struct thread *target;

	if (event->payload_type != KATRA_PAYLOAD_RAW || !signal->number)
		return;
	target = map_get(&timeline->threads, signal->tid ?: signal->pid);
	if (target && target->now.tid != event->tid) {
		target->signaller = event->tid;
		target->signalled = event->time;
		if (!waits_for_signal(&target->now.call))
			target->handled = event->time;
	}
}

void signals_wait_ended(struct timeline *timeline, const struct ktr_event *event,
			const struct ended_span *ended)
{
	const struct katra_named_payload *sleep = KTR_PAYLOAD(event, NAMED, named);
	const struct thread *thread = timeline_thread(timeline, event->tid);
	uint64_t start = event->time - ended->duration, asked = 0;
	bool signalled = thread->signaller && thread->signalled >= start;

	if (event->kind == KATRA_KIND_SLEEP) {
		asked = sleep ? MAX(sleep->value, 0) : 0;
		if (!asked || excess(ended->duration, asked) < OVERRUN_MIN(asked))
			return;
	} else if (!waits_for_signal(&ended->scope)) {
		return;
	} else if (timeline->scheduler || !thread->handled ||
		   excess(start, thread->handled) > HANDLER_MAX_NS) {
		if (signalled && !timeline->wakers)
			link_wait(timeline, event, start,
				  (struct signal){ thread->signalled, thread->signaller });
		return;
	}
	for (struct interval *interval = timeline_since(timeline, thread, start + asked);
	     interval && interval->start >= start + asked && spend(&timeline->budget, 1);
	     interval = timeline_interval(timeline, interval->prev)) {
		interval->wait.overran |= asked && interval->call.kind == KATRA_KIND_SLEEP;
		if (signalled && !timeline->wakers && !interval->waker.tid) {
			interval->wait.signalled = true;
			interval->waker.tid = thread->signaller;
		}
	}
}
