// SPDX-License-Identifier: MIT
#include "analysis/blame/stray.h"

#include "analysis/blame/evidence.h"
#include "analysis/blame/profile.h"
#include "analysis/code/weights.h"

struct search {
	const struct profile *profile;
	uint64_t ns;
};

static void add_stray(void *context, const struct path_step *step)
{
	struct portion portions[PORTIONS_MAX];
	struct search *search = context;

	if (step->cause != CAUSE_SLEEP)
		return;
	divide_step(step, portions);
	if (!profile_of_object(search->profile, CAUSE_SLEEP, step_blamed_tid(step),
			       portions[0].object))
		search->ns += portions[0].ns;
}

/* Short sleeps have no stacks, so a new stack tells only if the limiter's are there. */
static uint64_t in_new_stacks(const struct inquiry *inquiry, uint64_t normal_ns)
{
	weight_vector weights =
		weigh_stacks(inquiry, inquiry->frame, CAUSE_SLEEP, inquiry->frame->route.tid);
	double new_ns = 0, known_ns = 0;

	for (size_t i = 0; i < weights.count; i++) {
		known_ns += weights.items[i].normal_ns;
		if (weights.items[i].normal_ns <= 0)
			new_ns += weights.items[i].ns;
	}
	free(weights.items);
	return to_ns(known_ns) > normal_ns / 2 ? to_ns(new_ns) : 0;
}

uint64_t stray_sleep_ns(const struct inquiry *inquiry, uint64_t normal_ns)
{
	struct search search = { inquiry->profile };

	if (!inquiry->frame->frame.late || !inquiry->frame->frame.cause_ns[CAUSE_SLEEP])
		return 0;
	profile_update(inquiry);
	if (inquiry->profile->count)
		walk(inquiry->timeline, &inquiry->frame->route, inquiry->budget, add_stray,
		     &search);
	return MAX(search.ns, in_new_stacks(inquiry, normal_ns));
}
