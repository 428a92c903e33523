// SPDX-License-Identifier: MIT
#include "analysis/frames/bound.h"

/* A display or a limiter keeps the middle half of the frames this close together. */
#define EVEN_SPREAD(median_ns) ((median_ns) / 8)

static void set(struct swapchain *swapchain, enum bound bound, const char *limit)
{
	swapchain->bound = bound;
	swapchain->limit = limit;
}

static const char *what_paces(const struct swapchain *swapchain, uint64_t paced_ns)
{
	bool even = swapchain->stats.spread_ns <= EVEN_SPREAD(swapchain->stats.median_ns);

	if (swapchain->cause_ns[CAUSE_SLEEP] > paced_ns / 2)
		return even ? "The frame rate is held by a limiter: the game sleeps in each frame." :
			      "The frame rate is held down by sleeps in each frame.";
	if (even && swapchain->present_mode == KATRA_PRESENT_VSYNC)
		return "The frame rate is held by vsync.";
	return "The frame rate is limited by presenting: the driver, the GPU or the display server takes that long.";
}

void find_bound(struct swapchain *swapchain, bool scheduler)
{
	const uint64_t *ns = swapchain->cause_ns;
	uint64_t total = 0, gpu = ns[CAUSE_GPU_WAIT], paced = ns[CAUSE_PACING] + ns[CAUSE_SLEEP];
	uint64_t cpu = ns[CAUSE_CPU_WORK] + ns[CAUSE_PIPELINE_COMPILE] + ns[CAUSE_GPU_ALLOC] +
		       ns[CAUSE_PREEMPTED];
	bool mostly_unknown;

	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		total += ns[cause];
	mostly_unknown = ns[CAUSE_UNKNOWN] > total / 2;
	/* Under vsync, a fence is often signalled late only because the display held its image. */
	if (swapchain->gpu_busy_ns && swapchain->gpu_busy_ns < gpu / 2) {
		paced += gpu;
		gpu = 0;
	}
	if (total && (swapchain->gpu_busy_ns > total / 10 * 8 || (gpu > total / 3 && gpu > paced)))
		set(swapchain, BOUND_GPU, "The frame rate is limited by the GPU.");
	else if (paced > total / 5)
		set(swapchain, BOUND_PACED, what_paces(swapchain, paced));
	else if (mostly_unknown && !scheduler && swapchain->source != FRAME_SOURCE_MARKS)
		set(swapchain, BOUND_CPU,
		    "The frame rate is probably limited by the CPU: the game hardly waits for the GPU or the display.");
	else if (mostly_unknown || !total)
		set(swapchain, BOUND_UNKNOWN,
		    "The trace does not show what limits the frame rate.");
	else if (cpu > total / 3)
		set(swapchain, BOUND_CPU, "The frame rate is limited by the CPU.");
	else
		set(swapchain, BOUND_WAITING,
		    "The frame rate is limited by waits for something other than the GPU or the display.");
}
