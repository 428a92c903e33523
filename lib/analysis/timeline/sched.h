/* SPDX-License-Identifier: MIT */
/* Turns the kernel's switches, wakeups, faults and block requests into intervals. */
#ifndef KATRA_ANALYSIS_TIMELINE_SCHED_H
#define KATRA_ANALYSIS_TIMELINE_SCHED_H

#include "analysis/timeline/cpus.h"
#include "analysis/timeline/timeline.h"

#define BLOCK_REQUESTS_KEPT 64
#define SITES_KEPT 256

/* Ready when zeroed and given its timeline. */
struct sched {
	struct timeline *timeline;
	struct cpus cpus;
	struct block_request {
		uint64_t span, disk;
	} requests[BLOCK_REQUESTS_KEPT];
	struct site {
		uint64_t key;
		uint8_t known;
	} sites[SITES_KEPT]; /* by the low bits of the key, to save searching known_sites[] */
};

void sched_switch(struct sched *sched, const struct ktr_event *event);

/* Takes any event of the kernel's but a wakeup. */
void sched_event(struct sched *sched, const struct ktr_event *event);

/*
 * A wakeup takes two calls, so that what is known of servers can be added in between. The first
 * notes the waker in the thread's wait, and returns false if the event ends no wait.
 */
bool sched_note_waker(struct sched *sched, struct thread *thread, const struct ktr_event *event);
void sched_end_wait(struct sched *sched, struct thread *thread, const struct ktr_event *event);

#endif
