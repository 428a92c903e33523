// SPDX-License-Identifier: MIT
/*
 * Finds on whose behalf wineserver ends a wait on Windows objects. The kernel's wakeups do not
 * say: a server that is awake already takes a request without one. But it wakes the waiter before
 * it answers the thread that signalled, so that thread's request is still open.
 */
#include <string.h>

#include "analysis/walk.h"

#define STATUS_TIMEOUT 0x102

/* How many stints lie at most between a wait's wakeup and the end of its span. */
#define STINTS_AFTER_WAIT 16

static bool signals(const char *request)
{
	static const char *const names[] = {
		"event_op",	  "release_mutex", "release_semaphore",	    "queue_apc",
		"add_completion", "send_message",  "send_hardware_message", "reply_message",
		"resume_thread",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(request, names[i]))
			return true;
	return false;
}

static void remove_client(struct timeline *timeline, unsigned int index)
{
	memmove(&timeline->clients[index], &timeline->clients[index + 1],
		(--timeline->client_count - index) * sizeof(timeline->clients[0]));
}

void relay_answer(struct timeline *timeline, uint32_t tid)
{
	for (unsigned int i = 0; i < timeline->client_count; i++) {
		if (timeline->clients[i] == tid) {
			remove_client(timeline, i);
			return;
		}
	}
}

void relay_request(struct timeline *timeline, uint32_t tid)
{
	relay_answer(timeline, tid);
	if (timeline->client_count == ARRAY_SIZE(timeline->clients))
		remove_client(timeline, 0);
	timeline->clients[timeline->client_count++] = tid;
}

/* A blocked client is surely unanswered. One that is off its CPU may only have yet to notice. */
static bool likelier(const struct stint *later, const struct stint *earlier)
{
	return later->state == THREAD_BLOCKED && earlier->state != THREAD_BLOCKED;
}

static const struct stint *find_signaller(const struct timeline *timeline, bool *sure)
{
	const struct stint *best = NULL;
	unsigned int suspects = 0;

	for (unsigned int i = 0; i < timeline->client_count; i++) {
		const struct thread *client = map_get(&timeline->threads, timeline->clients[i]);
		const char *request;

		if (!client || client->now.call.kind != KATRA_KIND_SERVER_CALL ||
		    !(client->now.flags & IS_WATCHED) ||
		    client->now.start < MAX(timeline->states_since, timeline->spans_since))
			continue;
		request = ktr_string(timeline->reader, client->now.call.key) ?: "";
		if (signals(request) && (!best || likelier(&client->now, best)))
			best = &client->now;
		/* Most selects only wait, but SignalObjectAndWait is one too. */
		suspects += signals(request) || !strcmp(request, "select");
	}
	*sure = best && suspects == 1;
	return best;
}

void relay_wakeup(struct timeline *timeline, struct stint *wait, uint64_t time)
{
	bool sure;
	const struct stint *signaller = find_signaller(timeline, &sure);
	struct stint request;

	wait->flags |= sure ? 0 : SIGNALLER_UNSURE;
	if (!signaller)
		return;
	/* Its own stint goes on until the answer, so the path takes a copy that ends here. */
	request = *signaller;
	request.flags = (request.flags & THREAD_FLAGS) | IS_COPY;
	request.state = THREAD_BLOCKED;
	request.start = MIN(request.start, time - 1);
	request.end = time;
	request.waker = wait->waker;
	request.disk = 0;
	wait->waker = timeline_add(timeline, &request);
}

/* Whether wineserver, and not the timeout, took most of the wait: it may have been stopped. */
static bool server_was_late(struct timeline *timeline, const struct stint *wait)
{
	const struct stint *stint = timeline_stint(timeline, wait->waker);

	for (; stint && !relays(stint, NULL) && spend(&timeline->credit, 1);
	     stint = timeline_stint(timeline, stint->prev))
		if (stint->start < wait->start + (wait->end - wait->start) / 2)
			return true;
	return false;
}

static struct stint *find_wait(const struct timeline *timeline, const struct thread *thread)
{
	struct stint *stint = timeline_stint(timeline, thread->now.prev);

	for (int i = 0; i < STINTS_AFTER_WAIT && stint && stint->call.kind == KATRA_KIND_SYNC_WAIT;
	     i++, stint = timeline_stint(timeline, stint->prev))
		if (stint->flags & WOKEN_BY_SERVER)
			return stint;
	return NULL;
}

void relay_wait_end(struct timeline *timeline, const struct thread *thread,
		    const struct ktr_event *end)
{
	const struct katra_sync_payload *sync = KTR_PAYLOAD(end, SYNC, sync);
	const struct stint *waker;
	struct stint *wait;

	if (!sync || sync->kind != KATRA_SYNC_EVENT || sync->value != STATUS_TIMEOUT)
		return;
	wait = find_wait(timeline, thread);
	if (!wait)
		return;
	waker = timeline_stint(timeline, wait->waker);
	if (waker && (waker->flags & IS_COPY))
		wait->waker = waker->waker;
	wait->flags &= ~SIGNALLER_UNSURE;
	if (server_was_late(timeline, wait))
		return;
	wait->waker = 0;
	wait->flags |= WAIT_TIMED_OUT;
}
