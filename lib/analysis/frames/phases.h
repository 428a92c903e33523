/* SPDX-License-Identifier: MIT */
/* Tells start-up and loading from play, where the trace has evidence for them. */
#ifndef KATRA_ANALYSIS_FRAMES_PHASES_H
#define KATRA_ANALYSIS_FRAMES_PHASES_H

#include <fcntl.h>

#include "analysis/result.h"

/* Files that were opened and read in a stretch of time. */
struct file_use {
	uint64_t opens;
	uint64_t bytes;
	uint64_t ns;
};

static inline void file_use_add(struct file_use *sum, const struct file_use *more)
{
	sum->opens += more->opens;
	sum->bytes = add_capped(sum->bytes, more->bytes);
	sum->ns = add_capped(sum->ns, more->ns);
}

/* The hitch or the spell that a frame belongs to. */
struct delay {
	struct file_use files; /* in its late frames */
	const struct file_use *usual; /* in the swapchain's other frames */
	bool starting; /* the swapchain has not yet had a steady run of frames */
};

/* Ready when zeroed and given its engine. */
struct phases {
	const struct engine *engine;
	struct file_use files; /* so far */
	struct map processes; /* when each one's play began */
};

/* For each span that ends. A driver's shader cache opens many files too, but for writing. */
static inline void phases_note_call(struct phases *phases, const struct ktr_event *end)
{
	const struct katra_file_payload *file = KTR_PAYLOAD(end, FILE, file);

	if (!file || file->result < 0)
		return;
	if (end->kind == KATRA_KIND_FILE_OPEN)
		phases->files.opens += (file->flags & O_ACCMODE) == O_RDONLY;
	else if (end->kind == KATRA_KIND_FILE_READ)
		phases->files.bytes += (uint32_t)file->result;
}

/* For each swapchain's first present. One of @number 0 is the first that it ever made. */
void phases_note_swapchain(struct phases *phases, uint32_t pid, uint64_t number);

/* For each judged frame, in order within its swapchain. */
enum phase phases_find(struct phases *phases, const struct frame *frame, const struct delay *delay);
void phases_free(struct phases *phases);

#endif
