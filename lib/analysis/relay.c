// SPDX-License-Identifier: MIT
/*
 * Finds on whose behalf wineserver ends a wait on Windows objects. The kernel's wakeups do not
 * say: a server that is awake already takes a request without one. But it wakes the waiter before
 * it answers the thread that signalled, so that thread's request is still open.
 */
#include <string.h>

#include "analysis/walk.h"

#define STATUS_USER_APC 0xc0
#define STATUS_KERNEL_APC 0x100
#define STATUS_TIMEOUT 0x102

/* How many stints lie at most between a wait's wakeup and the end of its span. */
#define STINTS_AFTER_WAIT 16

/* The requests that are made in order to end a wait. Many others can. */
static bool signals(const char *request)
{
	static const char *const names[] = {
		"event_op",	  "release_mutex", "release_semaphore",	    "queue_apc",
		"add_completion", "send_message",  "send_hardware_message", "reply_message",
		"resume_thread",
	};

	for (size_t i = 0; request && i < ARRAY_SIZE(names); i++)
		if (!strcmp(request, names[i]))
			return true;
	return false;
}

static void remove_client(struct relay *relay, unsigned int index)
{
	memmove(&relay->clients[index], &relay->clients[index + 1],
		(--relay->count - index) * sizeof(relay->clients[0]));
}

void relay_answer(struct relay *relay, uint32_t tid)
{
	if (relay->first == tid)
		relay->first = 0;
	for (unsigned int i = 0; i < relay->count; i++) {
		if (relay->clients[i] == tid) {
			remove_client(relay, i);
			return;
		}
	}
}

void relay_request(struct relay *relay, uint32_t tid)
{
	relay_answer(relay, tid);
	if (relay->count == ARRAY_SIZE(relay->clients))
		remove_client(relay, 0);
	relay->clients[relay->count++] = tid;
}

void relay_server_wakeup(struct timeline *timeline, const struct stint *wait, uint64_t time)
{
	const struct thread *waker = map_get(&timeline->threads, wait->waker_tid);
	bool asked = waker && waker->now.call.kind == KATRA_KIND_SERVER_CALL;

	if ((wait->flags & IS_WATCHED) && !relays(wait, NULL))
		return;
	timeline->relay.idle_until = time;
	timeline->relay.first = asked ? wait->waker_tid : 0;
	/* The timer that wakes a server outside the recording is not in the trace. */
	timeline->relay.woken_by_request = asked && (wait->flags & IS_WATCHED);
}

/* A client that has not run since wineserver was idle has its answer, and has yet to notice. */
static const struct stint *open_request(const struct timeline *timeline, uint32_t tid)
{
	const struct thread *client = map_get(&timeline->threads, tid);
	uint64_t since = MAX(timeline->states_since, timeline->spans_since);

	if (!client || client->now.call.kind != KATRA_KIND_SERVER_CALL ||
	    !(client->now.flags & IS_WATCHED) || client->now.start < since)
		return NULL;
	if (client->now.state != THREAD_RUNNING && client->now.start < timeline->relay.idle_until)
		return NULL;
	return &client->now;
}

/* Only a blocked client is surely unanswered. The one that woke wineserver is served first. */
static const struct stint *find_signaller(const struct timeline *timeline, bool *sure)
{
	const struct relay *relay = &timeline->relay;
	const struct stint *best = relay->first ? open_request(timeline, relay->first) : NULL;
	unsigned int open = 0;

	*sure = best && best->state == THREAD_BLOCKED;
	if (*sure)
		return best;
	best = NULL;
	for (unsigned int i = 0; i < relay->count; i++) {
		const struct stint *request = open_request(timeline, relay->clients[i]);

		open += !!request;
		if (request && signals(ktr_string(timeline->reader, request->call.key)) &&
		    (!best || (request->state == THREAD_BLOCKED && best->state != THREAD_BLOCKED)))
			best = request;
	}
	*sure = best && open == 1 && (relay->woken_by_request || best->tid == relay->first);
	return best;
}

void relay_wakeup(struct timeline *timeline, struct stint *wait, uint64_t time)
{
	bool sure;
	const struct stint *signaller = find_signaller(timeline, &sure);
	struct stint request;

	wait->flags |= sure ? 0 : SIGNALLER_UNSURE;
	if (!signaller || !time)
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

void relay_wait_begin(struct timeline *timeline, struct thread *thread)
{
	struct stint *last = timeline_stint(timeline, thread->timeout);

	if (last)
		last->flags |= WAIT_RETRIED;
	thread->timeout = 0;
}

static uint64_t find_wait(const struct timeline *timeline, const struct thread *thread)
{
	uint64_t sequence = thread->now.prev;

	for (int i = 0; i < STINTS_AFTER_WAIT; i++) {
		const struct stint *stint = timeline_stint(timeline, sequence);

		if (!stint || stint->call.kind != KATRA_KIND_SYNC_WAIT)
			break;
		if (stint->flags & WOKEN_BY_SERVER)
			return sequence;
		sequence = stint->prev;
	}
	return 0;
}

/* The path still goes through a recorded wineserver, which may have noticed the timeout late. */
static void note_timeout(const struct timeline *timeline, struct stint *wait)
{
	const struct stint *server = timeline_stint(timeline, wait->waker);

	if (server && (server->flags & IS_COPY)) {
		wait->waker = server->waker;
		server = timeline_stint(timeline, wait->waker);
	}
	if (!server || !(server->flags & IS_WATCHED))
		wait->waker = 0;
	wait->flags = (wait->flags & ~SIGNALLER_UNSURE) | WAIT_TIMED_OUT;
}

void relay_wait_end(struct timeline *timeline, struct thread *thread, const struct ktr_event *end)
{
	const struct katra_sync_payload *sync = KTR_PAYLOAD(end, SYNC, sync);
	uint64_t sequence;
	struct stint *wait;

	if (!sync || sync->kind != KATRA_SYNC_EVENT)
		return;
	sequence = find_wait(timeline, thread);
	wait = timeline_stint(timeline, sequence);
	if (!wait)
		return;
	if (sync->value == STATUS_TIMEOUT) {
		note_timeout(timeline, wait);
		thread->timeout = sequence;
	} else if (sync->value == STATUS_KERNEL_APC || sync->value == STATUS_USER_APC) {
		/* A timer, or I/O that wineserver does itself, queues these without a request. */
		wait->flags |= SIGNALLER_UNSURE;
	}
}
