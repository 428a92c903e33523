// SPDX-License-Identifier: GPL-2.0
/* amdgpu's moves of buffers. A buffer's layout is the driver's secret, and with it its size. */
#include <drm/ttm/ttm_placement.h>

#include "gpu.h"

struct amdgpu_bo;

/*
 * The driver also tells of each buffer that is made, freed or bound. Contents go in and out of
 * video memory only by way of TTM_PL_TT: from TTM_PL_SYSTEM comes a new buffer, which has none.
 */
static void probe_move(void *data, struct amdgpu_bo *bo, u32 to, u32 from)
{
	if (from == TTM_PL_VRAM && to == TTM_PL_TT)
		katra_write_move(data, KATRA_PLACE_VIDEO, KATRA_PLACE_SYSTEM);
	else if (from == TTM_PL_TT && to == TTM_PL_VRAM)
		katra_write_move(data, KATRA_PLACE_SYSTEM, KATRA_PLACE_VIDEO);
	else if (from == TTM_PL_VRAM && to == TTM_PL_VRAM)
		katra_write_move(data, KATRA_PLACE_VIDEO, KATRA_PLACE_VIDEO);
}

const struct katra_late_probe katra_amdgpu_move = {
	.names = { "amdgpu_bo_move" },
	.function = probe_move,
};
