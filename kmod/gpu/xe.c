// SPDX-License-Identifier: GPL-2.0
/* xe's moves of buffers. A buffer's layout is the driver's secret, and with it its size. */
#include <drm/ttm/ttm_placement.h>

#include "gpu.h"

struct xe_bo;

/* Each of a card's two tiles has its own. */
static enum katra_gpu_place place_of(u32 placement)
{
	return placement == TTM_PL_VRAM || placement == TTM_PL_VRAM + 1 ? KATRA_PLACE_VIDEO :
									  KATRA_PLACE_SYSTEM;
}

/* A move that lacks a source only clears a new buffer. */
static void probe_move(void *data, struct xe_bo *bo, u32 to, u32 from, bool lacks_source)
{
	if (!lacks_source &&
	    (place_of(from) == KATRA_PLACE_VIDEO || place_of(to) == KATRA_PLACE_VIDEO))
		katra_write_move(data, place_of(from), place_of(to));
}

/* The driver's first releases passed fewer arguments. */
const struct katra_late_probe katra_xe_move = {
	.names = { "xe_bo_move" },
	.function = probe_move,
	.field = "move_lacks_source",
};
