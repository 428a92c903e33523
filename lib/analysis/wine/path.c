// SPDX-License-Identifier: MIT
#include "analysis/wine/path.h"

#include "analysis/wine/server.h"

static bool serves_request(const struct interval *caller)
{
	return caller && caller->owner.role == ROLE_SERVER;
}

/* Whether wineserver only keeps the time for a Windows wait that then ran out. */
static bool keeps_time(const struct path_step *step)
{
	return step->depth && step->chain[step->depth - 1]->wait.timed_out &&
	       wineserver_is_idle(step_end(step));
}

/* During a request, all of wineserver's time is its own. */
static enum cause cause_of(const struct path_step *step, const struct interval *caller)
{
	const struct interval *server = step_end(step);

	if (keeps_time(step))
		return CAUSE_SLEEP;
	if (serves_request(caller))
		return CAUSE_WINESERVER;
	if (!server->thread.watched)
		return CAUSE_BLOCKED;
	if (server->state == THREAD_UNKNOWN)
		return CAUSE_UNKNOWN;
	return timed_out(server) ? CAUSE_SLEEP : CAUSE_WINESERVER;
}

void wineserver_classify(struct path_step *step, const struct interval *caller)
{
	step->cause = cause_of(step, caller);
	/* A timeout is the fault of the thread that asked for it. */
	if (step->cause == CAUSE_SLEEP && step->depth && wineserver_is_idle(step_end(step)))
		step->blamed = step->depth - 1;
}

bool wineserver_ends_path(const struct path_step *step, const struct interval *caller)
{
	return keeps_time(step) || serves_request(caller);
}

/*
 * Where no signaller was found, the best guess is that whatever last woke wineserver was awaited
 * all along. It serves everyone, so its earlier idle waits say nothing.
 */
bool wineserver_wait_reaches_back(const struct path_step *step, const struct interval *caller)
{
	return wineserver_is_idle(step_end(step)) && !serves_request(caller);
}
