/* SPDX-License-Identifier: MIT */
/* The event that says what became of a present. The layer and the preload both write it. */
#ifndef KATRA_DISPLAY_SHOWN_H
#define KATRA_DISPLAY_SHOWN_H

#include <katra.h>

static inline bool timing_display(void)
{
	return katra_group_enabled(KATRA_GROUP_GPU);
}

static inline void write_shown(uint64_t swapchain, const struct katra_shown_payload *shown)
{
	if (timing_display())
		katra_write_event(&(struct katra_event){
			.kind = KATRA_KIND_FRAME_SHOWN,
			.resource = { .id = swapchain, .domain = KATRA_DOMAIN_SWAPCHAIN },
			.payload_type = KATRA_PAYLOAD_SHOWN,
			.payload = shown,
		});
}

#endif
