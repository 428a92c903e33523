// SPDX-License-Identifier: MIT
#include "analysis/wine/server.h"

#include <string.h>

#define STATUS_USER_APC 0xc0
#define STATUS_KERNEL_APC 0x100
#define STATUS_TIMEOUT 0x102

/* How many intervals lie at most between a wait's wakeup and the end of its span. */
#define INTERVALS_AFTER_WAIT 16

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

bool wineserver_synchronises(const char *request)
{
	return request && (!strcmp(request, "select") || !strcmp(request, "event_op") ||
			   !strncmp(request, "release_", strlen("release_")));
}

static void remove_client(struct wineserver *server, unsigned int index)
{
	memmove(&server->clients[index], &server->clients[index + 1],
		(--server->count - index) * sizeof(server->clients[0]));
}

static void note_answer(struct wineserver *server, uint32_t tid)
{
	if (server->first == tid)
		server->first = 0;
	for (unsigned int i = 0; i < server->count; i++) {
		if (server->clients[i] == tid) {
			remove_client(server, i);
			return;
		}
	}
}

static void note_request(struct wineserver *server, uint32_t tid)
{
	note_answer(server, tid);
	if (server->count == ARRAY_SIZE(server->clients))
		remove_client(server, 0);
	server->clients[server->count++] = tid;
}

/* @wait is wineserver's own, and has just ended. */
static void note_woken(struct wineserver *server, const struct interval *wait, uint64_t time)
{
	const struct thread *waker = map_get(&server->timeline->threads, wait->waker.tid);
	bool asked = waker && waker->now.call.kind == KATRA_KIND_SERVER_CALL;

	if (wait->thread.watched && !wineserver_is_idle(wait))
		return;
	server->idle_until = time;
	server->first = asked ? wait->waker.tid : 0;
	/* The timer that wakes a server outside the recording is not in the trace. */
	server->woken_by_request = asked && wait->thread.watched;
}

/* A client that has not run since wineserver was idle has its answer, and has yet to notice. */
static const struct interval *open_request(const struct wineserver *server, uint32_t tid)
{
	const struct timeline *timeline = server->timeline;
	const struct thread *client = map_get(&timeline->threads, tid);
	uint64_t since = MAX(timeline->states_since, timeline->spans_since);

	if (!client || client->now.call.kind != KATRA_KIND_SERVER_CALL ||
	    !client->now.thread.watched || client->now.start < since)
		return NULL;
	if (client->now.state != THREAD_RUNNING && client->now.start < server->idle_until)
		return NULL;
	return &client->now;
}

/* Only a blocked client is surely unanswered. The one that woke wineserver is served first. */
static const struct interval *find_signaller(const struct wineserver *server, bool *sure)
{
	const struct interval *best = server->first ? open_request(server, server->first) : NULL;
	unsigned int open = 0;

	*sure = best && best->state == THREAD_BLOCKED;
	if (*sure)
		return best;
	best = NULL;
	for (unsigned int i = 0; i < server->count; i++) {
		const struct interval *request = open_request(server, server->clients[i]);

		open += !!request;
		if (request &&
		    signals(dictionary_text(server->timeline->dictionary, request->call.key)) &&
		    (!best || (request->state == THREAD_BLOCKED && best->state != THREAD_BLOCKED)))
			best = request;
	}
	*sure = best && open == 1 && (server->woken_by_request || best->tid == server->first);
	return best;
}

/* @wait is on Windows objects, and wineserver has just ended it. */
static void link_signaller(struct wineserver *server, struct interval *wait, uint64_t time)
{
	struct timeline *timeline = server->timeline;
	struct thread *waker = timeline_thread(timeline, wait->waker.tid);
	const struct interval *signaller;
	struct interval request;
	bool sure;

	/* A wineserver outside the recording still shows whose signal it passed on. */
	if (!waker->now.thread.watched) {
		timeline_close(timeline, waker, time, THREAD_UNKNOWN);
		wait->waker.interval = waker->now.prev;
	}
	signaller = find_signaller(server, &sure);
	wait->waker.guessed = !sure;
	if (!signaller || !time)
		return;
	/* Its own interval goes on until the answer, so the path takes a copy that ends here. */
	request = *signaller;
	timeline_open(&request, THREAD_BLOCKED);
	request.wait.syscall = signaller->wait.syscall;
	request.copy = true;
	request.start = MIN(request.start, time - 1);
	request.end = time;
	request.waker.interval = wait->waker.interval;
	wait->waker.interval = timeline_add(timeline, &request);
}

void wineserver_wakeup(struct wineserver *server, struct interval *wait, bool ends_wait,
		       const struct ktr_event *event)
{
	if (wait->call.kind == KATRA_KIND_SERVER_CALL && wait->thread.watched &&
	    timeline_thread(server->timeline, event->tid)->now.thread.server)
		note_answer(server, wait->tid);
	if (!ends_wait)
		return;
	if (wait->waker.traits.server && wait->call.kind == KATRA_KIND_SYNC_WAIT &&
	    wait->waker.tid != wait->tid)
		link_signaller(server, wait, event->time);
	if (wait->thread.server)
		note_woken(server, wait, event->time);
}

uint64_t wineserver_passed_on(struct timeline *timeline, struct signal signal, uint64_t now)
{
	struct thread *client = map_get(&timeline->threads, signal.tid);
	const struct interval *interval;
	uint64_t answered = now;

	if (!client)
		return now;
	timeline_cut(timeline, client, now);
	for (interval = timeline_interval(timeline, client->now.prev);
	     interval && interval->start > signal.time && spend(&timeline->budget, 1);
	     interval = timeline_interval(timeline, interval->prev))
		if (interval->call.kind != KATRA_KIND_SERVER_CALL)
			answered = interval->start;
	return interval && interval->call.kind == KATRA_KIND_SERVER_CALL ? answered : now;
}

static void begin_wait(struct wineserver *server, uint32_t tid)
{
	uintptr_t sequence = (uintptr_t)map_remove(&server->timeouts, tid);
	struct interval *last = timeline_interval(server->timeline, sequence);

	if (last)
		last->wait.retried = true;
}

/* It was ended by wineserver, was an ioctl of ntsync, or is known only from the shim. */
static uint64_t find_wait(struct timeline *timeline, uint32_t tid)
{
	uint64_t sequence = timeline_thread(timeline, tid)->now.prev;

	for (int i = 0; i < INTERVALS_AFTER_WAIT; i++) {
		const struct interval *interval = timeline_interval(timeline, sequence);

		if (!interval || interval->call.kind != KATRA_KIND_SYNC_WAIT)
			break;
		if (interval->waker.traits.server || interval->wait.timed_out ||
		    (interval->state == THREAD_BLOCKED &&
		     syscall_class_of(interval) == SYSCALL_DEVICE))
			return sequence;
		sequence = interval->prev;
	}
	return 0;
}

/* The path still goes through a recorded wineserver, which may have noticed the timeout late. */
static void note_timeout(const struct timeline *timeline, struct interval *wait)
{
	const struct interval *server = timeline_interval(timeline, wait->waker.interval);

	if (server && server->copy) {
		wait->waker.interval = server->waker.interval;
		server = timeline_interval(timeline, wait->waker.interval);
	}
	if (!server || !server->thread.watched)
		wait->waker.interval = 0;
	wait->waker.guessed = false;
	wait->wait.timed_out = true;
}

static void end_wait(struct wineserver *server, uint32_t tid, uint64_t status)
{
	uintptr_t sequence = find_wait(server->timeline, tid);
	struct interval *wait = timeline_interval(server->timeline, sequence);

	if (wait && status == STATUS_TIMEOUT) {
		note_timeout(server->timeline, wait);
		if (server->timeouts.count == THREADS_MAX)
			map_clear(&server->timeouts, NULL);
		map_put(&server->timeouts, tid, (void *)sequence);
	} else if (wait && (status == STATUS_KERNEL_APC || status == STATUS_USER_APC)) {
		/* A timer, or I/O that wineserver does itself, queues these without a request. */
		wait->waker.guessed = true;
	}
}

void wineserver_span(struct wineserver *server, const struct ktr_event *event)
{
	const struct katra_sync_payload *sync = KTR_PAYLOAD(event, SYNC, sync);
	bool waits = event->kind == KATRA_KIND_SYNC_WAIT && sync && sync->kind == KATRA_SYNC_EVENT;
	bool asks = event->kind == KATRA_KIND_SERVER_CALL;

	if (asks && event->phase == KATRA_PHASE_BEGIN)
		note_request(server, event->tid);
	else if (asks && event->phase == KATRA_PHASE_END)
		note_answer(server, event->tid);
	else if (waits && event->phase == KATRA_PHASE_BEGIN)
		begin_wait(server, event->tid);
	else if (waits && event->phase == KATRA_PHASE_END)
		end_wait(server, event->tid, sync->value);
}

void wineserver_present(struct wineserver *server, uint32_t tid)
{
	map_remove(&server->timeouts, tid);
}

void wineserver_free(struct wineserver *server)
{
	map_clear(&server->timeouts, NULL);
}
