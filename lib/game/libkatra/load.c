// SPDX-License-Identifier: MIT
/*
 * A process can hold several copies of this library: libkatra.so.1, and a spare in each shim. ld.so
 * binds every caller to the first in its search order, and only that one is to attach.
 */
#include "process.h"

/* Before a shim's own constructors. */
__attribute__((constructor(101))) static void attach_on_load(void)
{
	read_settings();
	/* Through ld.so, which is why this file does not define the function. */
	katra_session();
	if (process.has_control)
		ring_prepare_unmap();
}
