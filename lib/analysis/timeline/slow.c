// SPDX-License-Identifier: MIT
#include "analysis/timeline/slow.h"

#include <string.h>

#include "util/files.h"

/* These have made the call for ends of their own, which are known. */
static bool explains_itself(const struct scope *call)
{
	return call->kind == KATRA_KIND_SLEEP || call->kind == KATRA_KIND_SYNC_WAIT ||
	       call->kind == KATRA_KIND_SERVER_CALL;
}

static void mark_peer(struct interval *interval, const struct katra_calls_payload *calls)
{
	/* A name look-up polls a socket, and ends later. It says more. */
	if (!interval->peer || calls->purpose == KATRA_CALLS_RESOLVE) {
		interval->peer = calls->object;
		interval->purpose = calls->purpose;
	}
	if (calls->purpose == KATRA_CALLS_DEVICE)
		return;
	if (interval->owner.role == ROLE_FILE)
		interval->owner = (struct scope){ 0 };
	interval->wait.timed_out = calls->timed_out && interval->state != THREAD_RUNNING &&
				   interval->state != THREAD_RUNNABLE;
	interval->wait.answered = !calls->timed_out;
}

static void mark(struct interval *interval, const struct katra_calls_payload *calls, enum role role)
{
	struct scope call = { calls->call, ROLE_CALL, KATRA_KIND_SLOW_CALL };

	if (calls->purpose == KATRA_CALLS_YIELD) {
		interval->wait.spin = SPIN_YIELD;
		return;
	}
	if (explains_itself(&interval->call))
		return;
	if (!scope_is_own_call(&interval->call) && interval->call.kind != KATRA_KIND_SUBPROCESS)
		interval->call = call;
	if (!role)
		mark_peer(interval, calls);
	else if (!interval->owner.role || interval->owner.role == ROLE_FILE)
		interval->owner = (struct scope){ calls->object, role, call.kind, calls->purpose };
}

/* ROLE_NONE if the call only waited for its peer. */
static enum role role_of(const struct timeline *timeline, const struct katra_calls_payload *calls)
{
	const char *object = dictionary_text(timeline->dictionary, calls->object) ?: "";

	if (calls->purpose == KATRA_CALLS_SEARCH)
		return ROLE_SEARCH;
	if (calls->purpose == KATRA_CALLS_COMMAND)
		return ROLE_SUBPROCESS;
	/* stdio writes its files without the calls that the preload sees. */
	return object[0] == '/' && !is_device_path(object) ? ROLE_FILE : ROLE_NONE;
}

/* The module has the timer's wait function instead. */
static uint8_t site_of_timer(const struct timeline *timeline,
			     const struct katra_calls_payload *calls)
{
	const char *object = dictionary_text(timeline->dictionary, calls->object) ?: "";

	if (timeline->wakers || calls->purpose != KATRA_CALLS_PEER ||
	    strcmp(object, "timerfd") != 0)
		return 0;
	return known_site_find(object);
}

void slow_call(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_calls_payload *calls = KTR_PAYLOAD(event, CALLS, calls);
	struct interval *interval;
	enum role role;
	uint64_t start;
	uint8_t timer;

	if (!calls)
		return;
	role = role_of(timeline, calls);
	timer = site_of_timer(timeline, calls);
	start = excess(event->time, calls->duration_ns);
	for (interval = timeline_since(timeline, timeline_split(timeline, event), start);
	     interval && interval->start >= start;
	     interval = timeline_interval(timeline, interval->prev)) {
		if (!spend(&timeline->budget, 1))
			return;
		mark(interval, calls, role);
		if (timer &&
		    (interval->state == THREAD_BLOCKED || interval->state == THREAD_UNKNOWN))
			interval->wait.known_site = timer;
	}
	/* An idle worker of a job system yields for a while before it blocks. */
	if (interval && calls->purpose == KATRA_CALLS_YIELD && !interval->wait.spin)
		interval->finishes = true;
}
