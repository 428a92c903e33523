/* SPDX-License-Identifier: MIT */
/* Who had each CPU lately. It is empty when zeroed. */
#ifndef KATRA_ANALYSIS_TIMELINE_CPUS_H
#define KATRA_ANALYSIS_TIMELINE_CPUS_H

#include "trace/event.h"
#include "util/alloc.h"

/*
 * Only switches to and from a target are recorded. So a turn on a CPU is known by the task that
 * began it and the task that ended it, which differ when others changed places unseen.
 */
struct turn {
	uint64_t start;
	uint32_t first;
	uint32_t last;
};

#define CPUS_MAX 4096
#define TURNS_KEPT 32

struct cpus {
	struct cpu {
		unsigned int count;
		struct turn turns[TURNS_KEPT];
	} * by_number[CPUS_MAX];
};

static inline void cpus_switch(struct cpus *cpus, const struct ktr_event *event, uint32_t next_tid)
{
	struct cpu *cpu;

	if (event->cpu >= CPUS_MAX)
		return;
	cpu = cpus->by_number[event->cpu];
	if (unlikely(!cpu)) {
		cpu = xcalloc(1, sizeof(*cpu));
		cpu->turns[0].first = event->tid;
		cpus->by_number[event->cpu] = cpu;
	}
	cpu->turns[cpu->count % TURNS_KEPT].last = event->tid;
	cpu->turns[++cpu->count % TURNS_KEPT] = (struct turn){ event->time, next_tid, next_tid };
}

/*
 * The longest turn that was not idle while a thread waited from @start until @event gave it a CPU.
 * It had been queued on the CPU @queued_on. All zero if the CPU was idle for most of the wait.
 */
struct turn cpus_longest_turn(const struct cpus *cpus, uint16_t queued_on, uint64_t start,
			      const struct ktr_event *event);

void cpus_free(struct cpus *cpus);

#endif
