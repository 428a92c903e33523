// SPDX-License-Identifier: MIT
#include "analysis/gpu/rings.h"

#include <string.h>

#include "util/macros.h"

/* By the start of the name. */
static const struct {
	const char *name;
	enum ring_class class;
} known[] = {
	/* amdgpu */
	{ "gfx", RING_DRAWS },
	{ "comp", RING_DRAWS },
	{ "sdma", RING_COPIES },
	{ "page", RING_COPIES },
	/* xe and i915 */
	{ "rcs", RING_DRAWS },
	{ "ccs", RING_DRAWS },
	{ "render", RING_DRAWS },
	{ "bcs", RING_COPIES },
	/* nouveau, whose rings all have one name */
	{ "nouveau", RING_DRAWS },
	/* msm, panfrost and panthor */
	{ "gpu", RING_DRAWS },
	{ "fragment", RING_DRAWS },
	{ "vertex-tiler", RING_DRAWS },
	{ "panthor", RING_DRAWS },
};

enum ring_class ring_class_of(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(known); i++)
		if (!strncmp(name, known[i].name, strlen(known[i].name)))
			return known[i].class;
	return RING_OTHER;
}
