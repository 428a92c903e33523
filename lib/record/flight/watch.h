/* SPDX-License-Identifier: MIT */
/* Notices long frames and crashes while the lanes are being drained. */
#ifndef KATRA_CAPTURE_WATCH_H
#define KATRA_CAPTURE_WATCH_H

#include "record/drain/drain.h"
#include "trace/frame.h"

struct watch {
	uint64_t hitch_ns; /* the shortest frame that is one; 0 for none */
	const struct ktr_writer *writer;
	struct frame_splitter splitter;
	uint32_t presenter; /* the pid that presented last */

	/* Findings, which the caller clears. */
	uint64_t hitch_end_ns; /* of the first hitch */
	uint64_t hitch_duration_ns;
	uint32_t crashed; /* a pid */
};

void watch_start(struct watch *watch, struct drain *drain, uint64_t hitch_ns);
void watch_finish(struct watch *watch); /* keeps the findings and the count of frames */

static inline uint64_t watch_frames(const struct watch *watch)
{
	return watch->splitter.presents;
}

/* Whether the process is writing a core dump, which can take longer than a whole window. */
bool is_dumping_core(uint32_t pid);

#endif
