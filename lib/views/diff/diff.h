/* SPDX-License-Identifier: MIT */
/* Compares two runs. Every figure is a time of a frame or a rate, so their lengths may differ. */
#ifndef KATRA_DIFF_DIFF_H
#define KATRA_DIFF_DIFF_H

#include <stdio.h>

#include "analysis/analysis.h"

/* In each, more is worse. */
enum metric {
	METRIC_AVERAGE,
	METRIC_MEDIAN,
	METRIC_P99,
	METRIC_P999,
	METRIC_LOW1,
	METRIC_LOW01,
	METRIC_WORST,
	METRIC_HITCHES,
	METRIC_LOST,
	METRIC_COUNT
};

const char *metric_name(enum metric metric);

#define DIFF_STEPS 64

/* A step to slower frames. */
struct diff_step {
	enum cause cause;
	uint64_t after_ns;
	uint64_t frames;
	uint64_t lost_ns;
	bool shared; /* the other run has one like it */
};

/* The process that presented the most frames, over all its swapchains. */
struct diff_run {
	const char *path;
	char process[KATRA_COMM_SIZE];
	bool scheduler;
	uint64_t lost_events;
	uint64_t other_frames; /* of other processes */
	struct frame_stats stats;
	uint64_t normal_ns; /* of its frames, with the late ones at their normal time */
	struct diff_step steps[DIFF_STEPS];
	size_t step_count;
	double metrics[METRIC_COUNT]; /* ns; hitches a minute; ns lost a minute */
	struct diff_cause {
		double hitches, lost_ns; /* a minute */
		double frame_ns; /* of the critical path of the average frame */
	} causes[CAUSE_COUNT];
};

struct diff {
	struct diff_run a, b;
	struct diff_threshold {
		bool set;
		double percent;
	} thresholds[METRIC_COUNT];
};

/* Reads the whole trace. Fails if it has no frames. */
int diff_measure(struct ktr_reader *reader, const char *path, struct diff_run *run,
		 struct error *error);

/* Once both runs are measured: turns their totals into the metrics and the rates by cause. */
void diff_compare(struct diff *diff);

/* Whether B exceeds A by more than the metric's threshold. */
bool diff_is_over(const struct diff *diff, enum metric metric);
bool diff_any_over(const struct diff *diff);

void diff_text(FILE *out, const struct diff *diff);
void diff_json(FILE *out, const struct diff *diff);

#endif
