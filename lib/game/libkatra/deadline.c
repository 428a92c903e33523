// SPDX-License-Identifier: MIT
/* Tells when the frame under way will be overdue, so that the module or the recorder looks closer.
 */
#include "process.h"
#include "util/clock.h"

/* The usual interval follows the longer frames, so that jitter does not pass for lateness. */
#define RISE 8
#define FALL 32

/* Frames of under half the usual time: a load has ended. */
#define PLUNGE 4

/* A frame is overdue when it has taken this share longer than usual. */
#define GRACE 4

/* Before the first frame, and during one of this many times the usual, the observer rests. */
#define STALL 8

/* Threads that present at once spoil an estimate, and nothing else. */
static void set_deadline(void)
{
	struct katra_ring *ring = ring_get();
	uint64_t now = process.counter ? counter_read() : session_monotonic_ns();
	uint64_t last = __atomic_exchange_n(&process.presented, now, __ATOMIC_RELAXED);
	uint64_t usual = __atomic_load_n(&process.usual_frame, __ATOMIC_RELAXED);
	uint64_t interval = last ? excess(now, last) : 0;
	bool unexpected = last && interval / STALL >= usual;

	if (!usual)
		usual = interval;
	else if (interval > usual)
		usual += MIN(interval - usual, usual) / RISE;
	else
		usual -= (usual - interval) / (interval < usual / 2 ? PLUNGE : FALL);
	__atomic_store_n(&process.usual_frame, usual, __ATOMIC_RELAXED);

	if (ring && usual)
		__atomic_store_n(&ring_head(ring, 0)->frame_due, now + usual + usual / GRACE,
				 __ATOMIC_RELAXED);
	ring_put();
	if (unexpected)
		shared_ring_bell();
}

/* Once a process presents through Vulkan or OpenGL, its own marks are the same frames. */
void frame_begins(bool by_mark)
{
	ring_warm_up(true);
	if (!by_mark)
		__atomic_store_n(&process.has_swapchain, true, __ATOMIC_RELAXED);
	if (katra_group_enabled(KATRA_GROUP_STACK | KATRA_GROUP_SCHED) &&
	    (!by_mark || !__atomic_load_n(&process.has_swapchain, __ATOMIC_RELAXED)))
		set_deadline();
}
