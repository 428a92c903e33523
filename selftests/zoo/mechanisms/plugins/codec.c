// SPDX-License-Identifier: MIT
/* A library with a slow constructor. */
#include "../scene.h"

static __attribute__((constructor)) void build_tables(void)
{
	compute(STALL_NS);
}
