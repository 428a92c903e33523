// SPDX-License-Identifier: MIT
/* usage: usage BEFORE AFTER. Prints what two texts of DRM fdinfo, a second apart, come to. */
#include <inttypes.h>
#include <stdio.h>

#include "record/gpu/fdinfo.h"
#include "util/macros.h"

int main(int argc, char **argv)
{
	struct drm_usage before, after;

	if (argc != 3 || !fdinfo_parse(argv[1], &before) || !fdinfo_parse(argv[2], &after))
		return 1;
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32 "\n",
	       fdinfo_busy_ns(&before, &after, NS_PER_S), after.video_bytes, after.system_bytes,
	       after.device);
	return 0;
}
