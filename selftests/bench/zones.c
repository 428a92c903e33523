// SPDX-License-Identifier: MIT
/* usage: bench-zones [varying]. Times KATRA_ZONE, with a literal name or one in a buffer. */
#include "zones.h"

#include <katra.h>

char name[] = ZONE_NAME;

static void literal_zone(void)
{
	KATRA_ZONE(ZONE_NAME);
}

static void varying_zone(void)
{
	KATRA_ZONE(name);
}

int main(int argc, char **argv)
{
	void (*volatile zone)(void) = argc > 1 ? varying_zone : literal_zone;

	time_zones(zone);
	return 0;
}
