/* SPDX-License-Identifier: MIT */
/* The recent stacks of all threads, in time order. */
#ifndef KATRA_ANALYSIS_TIMELINE_SAMPLES_H
#define KATRA_ANALYSIS_TIMELINE_SAMPLES_H

#include "analysis/timeline/interval.h"

struct sample {
	uint64_t time;
	uint64_t key;
	uint64_t ns; /* the CPU time that it stands for, or the length of its wait */
	uint32_t tid;
	uint16_t syscall; /* its syscall_key(), or 0 */
	uint8_t activity; /* enum katra_activity */
	bool wait; /* it was taken for a wait or a fault, not on a CPU */

	/* The walk fills these in if it lies on a frame's critical path. */
	uint8_t cause;
	uint32_t presenter; /* the thread that presented that frame */
	uint32_t route; /* the low bits of the frame's end */
	uint64_t path_ns;
};

/* A ring, whose entries are known by their sequence number. It is empty when zeroed. */
struct samples {
	struct sample *ring;
	uint64_t size;
	uint64_t next;
};

static inline uint64_t samples_first(const struct samples *samples)
{
	return excess(samples->next, samples->size);
}

static inline struct sample *sample_at(const struct samples *samples, uint64_t sequence)
{
	return &samples->ring[sequence & (samples->size - 1)];
}

/* Takes a stack_sample or a wait_stack event, and returns whether it kept it. */
bool samples_add(struct samples *samples, const struct ktr_event *event);

/* The newest stack was taken during @wait, and not at its end as the module's are. */
void samples_note_wait(const struct samples *samples, struct interval *wait);

/* The first one that is later than @time, or `next`. */
uint64_t samples_after(const struct samples *samples, uint64_t time);

/* The thread's last sample on a CPU from @start to @end, or NULL. */
struct sample *samples_last(const struct samples *samples, uint32_t tid, uint64_t start,
			    uint64_t end);

/* The stack of this blocked interval, or NULL. */
struct sample *samples_of_wait(const struct samples *samples, const struct interval *wait);

#endif
