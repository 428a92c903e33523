// SPDX-License-Identifier: MIT
#include "analysis/path/marks.h"

struct marker marker_for(const struct samples *samples, const struct route *route)
{
	return (struct marker){ samples, route, samples_after(samples, route->end) };
}

void unmark_route(const struct samples *samples, const struct route *route)
{
	for (uint64_t i = samples_after(samples, route->start);
	     i < samples->next && sample_at(samples, i)->time <= route->end; i++) {
		struct sample *sample = sample_at(samples, i);

		if (sample->route == (uint32_t)route->end)
			sample->path_ns = 0;
	}
}

static void mark(const struct marker *marker, struct sample *sample, const struct path_step *step,
		 uint64_t ns)
{
	uint32_t route = (uint32_t)marker->route->end;
	bool again = sample->route == route && sample->cause == step->cause;

	sample->path_ns = again && sample->wait ? sample->path_ns + ns : ns;
	sample->route = route;
	sample->presenter = marker->route->tid;
	sample->cause = step->cause;
}

static void mark_wait(struct marker *marker, const struct path_step *step)
{
	const struct interval *wait = step_blamed(step);

	if (wait != marker->wait) {
		marker->wait = wait;
		marker->wait_stack = samples_of_wait(marker->samples, wait);
	}
	/* An estimated wait can seem to last into the next frame, which must leave its stack alone.
	 */
	if (marker->wait_stack && marker->wait_stack->time > marker->route->start)
		mark(marker, marker->wait_stack, step, step->end - step->start);
}

void mark_step(struct marker *marker, const struct path_step *step)
{
	const struct samples *samples = marker->samples;

	if (step_blamed(step) && step_blamed(step)->state == THREAD_BLOCKED)
		mark_wait(marker, step);
	for (; marker->unseen > samples_first(samples); marker->unseen--) {
		struct sample *sample = sample_at(samples, marker->unseen - 1);

		if (sample->time <= step->start)
			break;
		if (sample->tid == step->tid && !sample->wait)
			mark(marker, sample, step, sample->ns);
	}
}
