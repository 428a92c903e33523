/* SPDX-License-Identifier: MIT */
/* Each scene does known things to a device. The tests beside this folder know what they are. */
#ifndef KATRA_SELFTESTS_SCENE_H
#define KATRA_SELFTESTS_SCENE_H

#include "gfx.h"
#include "util/macros.h"

#define TRANSFERS (VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)
#define IMAGE_TRANSFERS (VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)

/* clang-format off */
#define SCENES(X) \
	X(frames) X(memory) X(late) X(churn) X(pipelines) X(sync) X(labels) X(commands) X(gpu) \
	X(backlog) X(mock_budget) X(mock_planes) X(mock_rays) X(mock_commands) X(mock_present) \
	X(mock_refusal) X(mock_reflex)
/* clang-format on */

#define DECLARE(name) void scene_##name(struct gfx *gfx);
SCENES(DECLARE)
#undef DECLARE

/* Prints something that only the program knows, for the test to compare with the trace. */
void fact(const char *name, uint64_t value);
/* Makes the layer believe that another recording has begun. */
void change_session(void);

VkSemaphore create_timeline(struct gfx *gfx);
void signal_timeline(struct gfx *gfx, VkSemaphore semaphore, uint64_t value);
VkQueryPool create_timestamps(struct gfx *gfx);
/* Records gfx->commands empty, in such a way that it can be in many batches at once. */
void record_nothing(struct gfx *gfx);
VkPipeline create_plain_pipeline(struct gfx *gfx);

#endif
