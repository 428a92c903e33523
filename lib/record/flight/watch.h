/* SPDX-License-Identifier: MIT */
/* Notices late frames, freezes and crashes while the lanes are being drained. */
#ifndef KATRA_RECORD_FLIGHT_WATCH_H
#define KATRA_RECORD_FLIGHT_WATCH_H

#include "record/drain/overdue.h"
#include "record/drain/quota.h"
#include "record/flight/calm.h"
#include "record/gpu/sampler.h"
#include "trace/frame.h"

/* In the place of a length: the report's own rule says which frames are hitches. */
#define HITCH_AUTO UINT64_MAX

struct long_frame {
	uint64_t start_ns;
	uint64_t duration_ns; /* 0 for none */
	bool freeze; /* the frame has not ended */
};

struct watch {
	uint64_t hitch_ns; /* the shortest frame that is one, HITCH_AUTO, or 0 for none */
	bool finds_calm; /* the caller may set it, before the first frame */
	struct drain *drain;
	struct frame_splitter splitter;
	uint32_t presenter; /* the pid that presented last */
	struct overdue overdue;
	struct quota quota;
	struct gpu_sampler gpu;
	uint64_t frozen_ns; /* the start of the last freeze that was sighted */
	struct calm calm;

	/* Findings, which the caller clears. */
	struct long_frame worst;
	uint64_t first_start_ns; /* of the first hitch, if there is a worst */
	uint32_t crashed; /* a pid */
};

void watch_start(struct watch *watch, struct drain *drain, uint64_t hitch_ns);

/* After each pass of the drain; with @last, after the last before a snapshot or the end. */
void watch_step(struct watch *watch, bool last);

/* When it wants the next pass at the latest, or UINT64_MAX. */
uint64_t watch_next_ns(const struct watch *watch);

/* The start of the earliest frame that may yet turn out to be a hitch or a freeze, or UINT64_MAX.
 */
uint64_t watch_open_since(const struct watch *watch);

void watch_finish(struct watch *watch); /* keeps the findings and the count of frames */

static inline uint64_t watch_frames(const struct watch *watch)
{
	return watch->splitter.presents;
}

#endif
