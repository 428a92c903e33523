// SPDX-License-Identifier: GPL-2.0
/* The displays' refreshes. The kernel sees them only while some program waits for one. */
#include "gpu.h"

static void probe_vblank(void *data, int crtc, unsigned int sequence, ktime_t time, bool precise)
{
	union katra_raw_view view = {
		.vblank = { .crtc = crtc, .sequence = sequence, .precise = precise }
	};
	struct katra_session *session = data;
	unsigned long flags;

	if (!READ_ONCE(session->recording))
		return;
	local_irq_save(flags);
	/* The time is 0 while the driver does not know it. */
	if (time)
		view.vblank.age_ns = ktime_get_mono_fast_ns() - time;
	katra_write(session, KATRA_INSTANT_WORD(VBLANK, RAW, 0, sizeof(view)), KATRA_TID_IDLE,
		    &view);
	local_irq_restore(flags);
}

const struct katra_late_probe katra_vblank = {
	.names = { "drm_vblank_event" },
	.function = probe_vblank,
};
