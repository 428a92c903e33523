/* SPDX-License-Identifier: MIT */
/* One swapchain's recent frames: those that await their ruling, and a few before them. */
#ifndef KATRA_ANALYSIS_FRAMES_WINDOW_H
#define KATRA_ANALYSIS_FRAMES_WINDOW_H

#include "analysis/frames/phases.h"
#include "analysis/path/walk.h"

struct slot {
	struct walked_frame walked;
	struct file_use files; /* by any thread, during the frame */
	struct hitch *early; /* its explanation, if that could not wait for its ruling */
};

/* Frames are counted from 0, as in struct pace. It is empty when zeroed. */
struct window {
	struct slot *slots;
	uint64_t size; /* a power of two */
	uint64_t oldest;
	uint64_t added;
};

static inline struct slot *window_slot(const struct window *window, uint64_t index)
{
	return &window->slots[index & (window->size - 1)];
}

static inline struct walked_frame *window_frame(const struct window *window, uint64_t index)
{
	return &window_slot(window, index)->walked;
}

/* Gives a zeroed slot. The others may move. */
struct slot *window_add(struct window *window);

/* Drops the frames before @index. */
void window_drop(struct window *window, uint64_t index);
void window_free(struct window *window);

#endif
