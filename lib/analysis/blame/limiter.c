// SPDX-License-Identifier: MIT
#include "analysis/blame/limiter.h"

#include "analysis/blame/evidence.h"
#include "analysis/blame/verdict.h"

struct search {
	uint64_t usual_ns;
	uint64_t most_ns;
	uint64_t distance_ns;
	const struct interval *found;
};

static void consider(void *context, const struct path_step *step)
{
	const struct interval *wait = step_end(step);
	struct search *search = context;
	uint64_t ns, distance;

	if (!wait || wait->state != THREAD_BLOCKED || wait->call.role || wait->waker.tid ||
	    wait->wait.uninterruptible || wait->wait.stopped)
		return;
	ns = wait->end - wait->start;
	distance = MAX(ns, search->usual_ns) - MIN(ns, search->usual_ns);
	if (ns <= search->most_ns && distance < search->distance_ns) {
		search->distance_ns = distance;
		search->found = wait;
	}
}

const struct interval *find_unseen_limiter(const struct inquiry *inquiry)
{
	const struct frame *frame = &inquiry->frame->frame;
	struct search search = { unseen_slack_ns(inquiry), LIMITER_MAX(frame->normal_ns),
				 UINT64_MAX };

	if (search.usual_ns)
		walk(inquiry->timeline, &inquiry->frame->route, inquiry->budget, consider, &search);
	return search.found && !is_undescribed(search.found) ? search.found : NULL;
}
