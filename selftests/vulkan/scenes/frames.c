// SPDX-License-Identifier: MIT
#include <katra.h>

#include "scene.h"

/* Leaves the image acquired, which is allowed of a swapchain that is about to go. */
static void acquire_through_info(struct gfx *gfx, struct gfx_window *window)
{
	VkAcquireNextImageInfoKHR info = { GFX_TYPE(ACQUIRE_NEXT_IMAGE_INFO_KHR),
					   .swapchain = window->swapchain, .timeout = 60 * NS_PER_S,
					   .fence = gfx->fence, .deviceMask = 1 };

	GFX_CHECK(vkAcquireNextImage2KHR(gfx->device, &info, &window->index));
	fact("index", window->index);
	gfx_wait(gfx);
}

static void draw(struct gfx *gfx, struct gfx_window *window)
{
	gfx_draw(gfx, window);
	fact("index", window->index);
}

void scene_frames(struct gfx *gfx)
{
	struct gfx_window pair[2] = { { .size = 48 },
				      { .size = 32, .mode = VK_PRESENT_MODE_FIFO_KHR } };
	struct gfx_window single = { .size = 16 };
	struct gfx other = { 0 };

	gfx_open(&other);
	gfx_window_open(gfx, &pair[0]);
	gfx_window_open(gfx, &pair[1]);
	gfx_window_open(&other, &single);
	for (int i = 0; i < 5; i++) {
		draw(gfx, &pair[0]);
		draw(gfx, &pair[1]);
		gfx_present(gfx, pair, 2);
		draw(&other, &single);
		gfx_present(&other, &single, 1);
	}
	acquire_through_info(&other, &single);
	gfx_window_close(&other, &single);
	gfx_close(&other);

	pair[0].size = 96;
	pair[0].mode = VK_PRESENT_MODE_MAILBOX_KHR;
	gfx_window_recreate(gfx, &pair[0]);
	for (int i = 0; i < 3; i++) {
		draw(gfx, &pair[0]);
		gfx_present(gfx, pair, 1);
	}
	katra_pause();
	gfx_frame(gfx, &pair[0]);
	katra_resume();
	draw(gfx, &pair[0]);
	gfx_present(gfx, pair, 1);
	gfx_window_close(gfx, &pair[0]);
	gfx_window_close(gfx, &pair[1]);
}
