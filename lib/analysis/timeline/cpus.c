// SPDX-License-Identifier: MIT
#include "analysis/timeline/cpus.h"

/* Returns its length, or 0 if the CPU was mostly idle. */
static uint64_t longest_on(const struct cpus *cpus, uint16_t number, uint64_t start, uint64_t end,
			   struct turn *longest)
{
	const struct cpu *cpu = number < CPUS_MAX ? cpus->by_number[number] : NULL;
	uint64_t most = 0, idle = 0, wait = excess(end, start);

	for (unsigned int i = 0; cpu && i < TURNS_KEPT && i <= cpu->count && end > start; i++) {
		const struct turn *turn = &cpu->turns[(cpu->count - i) % TURNS_KEPT];
		uint64_t length = excess(end, MAX(start, turn->start));

		/* A turn that ends idle was idle for as long as this thread waited. */
		if (!turn->last) {
			idle += length;
		} else if (length > most) {
			most = length;
			*longest = *turn;
			/* Who began it says little if that was long before the wait. */
			if (excess(start, turn->start) > length)
				longest->first = turn->last;
		}
		end = turn->start;
	}
	if (idle <= wait / 2)
		return most;
	*longest = (struct turn){ 0 };
	return 0;
}

struct turn cpus_longest_turn(const struct cpus *cpus, uint16_t queued_on, uint64_t start,
			      const struct ktr_event *event)
{
	struct turn here = { 0 }, there = { 0 };
	uint64_t length = longest_on(cpus, event->cpu, start, event->time, &here);

	if (queued_on != event->cpu && length < (event->time - start) / 2 &&
	    longest_on(cpus, queued_on, start, event->time, &there) > length)
		return there;
	return here;
}

void cpus_free(struct cpus *cpus)
{
	for (size_t i = 0; i < CPUS_MAX; i++)
		free(cpus->by_number[i]);
}
