/* SPDX-License-Identifier: MIT */
/*
 * DXVK, vkd3d-proton and wined3d present from a worker of their own. That it waited for the game is
 * no news, so the story of a hitch starts at the game's thread.
 */
#ifndef KATRA_ANALYSIS_WINE_RUNTIME_H
#define KATRA_ANALYSIS_WINE_RUNTIME_H

#include "analysis/path/walk.h"

struct opening {
	const struct interval *game; /* the game's wait for the runtime, to go first; or NULL */
	unsigned int first; /* the step's chain is told from this link on */
};

struct opening runtime_opening(const struct timeline *timeline, const struct walked_frame *frame,
			       const struct path_step *step);

#endif
