/* SPDX-License-Identifier: MIT */
/*
 * Finds on whose behalf wineserver ends a wait on Windows objects. The kernel's wakeups do not
 * say: a server that is awake already takes a request without one. But it wakes the waiter before
 * it answers the thread that signalled, so that thread's request is still open.
 */
#ifndef KATRA_ANALYSIS_WINE_SERVER_H
#define KATRA_ANALYSIS_WINE_SERVER_H

#include "analysis/timeline/links.h"

#define WINESERVER_CLIENTS 64

/* What wineserver has in hand. Ready when zeroed and given its timeline. */
struct wineserver {
	struct timeline *timeline;
	uint32_t clients[WINESERVER_CLIENTS]; /* whose request may be unanswered, oldest first */
	unsigned int count;
	uint32_t first; /* the one of them that woke it; 0 for none */
	uint64_t idle_until;
	bool woken_by_request;
	struct map timeouts; /* by thread: its last Windows wait, if that timed out */
};

/* Takes the begin or the end of a span, after the timeline has. */
void wineserver_span(struct wineserver *server, const struct ktr_event *event);
void wineserver_present(struct wineserver *server, uint32_t tid);
void wineserver_free(struct wineserver *server);

/* Without wakeups: when wineserver had done the request that @signal was, at the latest by @now. */
uint64_t wineserver_passed_on(struct timeline *timeline, struct signal signal, uint64_t now);

/* Whether ntsync or fsync would do without this request, which may be NULL. */
bool wineserver_synchronises(const char *request);

/* Whether wineserver_wakeup() needs to see a wakeup of the thread that is in @wait. */
static inline bool wineserver_is_concerned(const struct interval *wait)
{
	return wait->thread.server || wait->waker.traits.server ||
	       wait->call.kind == KATRA_KIND_SERVER_CALL;
}

void wineserver_wakeup(struct wineserver *server, struct interval *wait, bool ends_wait,
		       const struct ktr_event *event);

/* Whether this is wineserver with nothing to do. */
static inline bool wineserver_is_idle(const struct interval *interval)
{
	return interval->thread.server && interval->state == THREAD_BLOCKED &&
	       !interval->wait.stopped &&
	       (syscall_class_of(interval) == SYSCALL_TIMED || !interval->thread.watched);
}

#endif
