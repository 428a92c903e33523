// SPDX-License-Identifier: MIT
#include "analysis/wine/runtime.h"

/* A game may be a few frames ahead of the runtime, and its wait may end as many frames later. */
#define INTERVALS_SEARCHED 65536

static bool is_games_wait(const struct interval *wait, const struct path_step *step)
{
	uint64_t overlap = excess(MIN(wait->end, step->end), MAX(wait->start, step->start));

	return wait->thread.feeds_runtime && !wait->copy && wait->pid == step->chain[0]->pid &&
	       (wait->waker.traits.runtime || wait->waker.traits.server) &&
	       overlap > (step->end - step->start) / 4;
}

static const struct interval *find_games_wait(const struct timeline *timeline,
					      const struct walked_frame *frame,
					      const struct path_step *step)
{
	uint64_t first = MAX(frame->first, excess(timeline->next, timeline->size));

	first = MAX(first, timeline->first);
	for (uint64_t i = first; i < MIN(timeline->next, first + INTERVALS_SEARCHED); i++)
		if (is_games_wait(timeline_interval(timeline, i), step))
			return timeline_interval(timeline, i);
	return NULL;
}

struct opening runtime_opening(const struct timeline *timeline, const struct walked_frame *frame,
			       const struct path_step *step)
{
	struct opening opening = { 0 };

	if (!step->chain[0] || !step->chain[0]->thread.runtime)
		return opening;
	for (unsigned int i = 1; i <= step->blamed; i++)
		if (step->chain[i] && step->chain[i]->thread.feeds_runtime)
			return (struct opening){ NULL, i };
	opening.game = find_games_wait(timeline, frame, step);
	for (unsigned int i = 1; opening.game && i <= step->blamed; i++)
		if (step->chain[i] && step->chain[i]->tid == opening.game->waker.tid)
			opening.first = i;
	return opening;
}
