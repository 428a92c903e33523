// SPDX-License-Identifier: MIT
/*
 * A swap is complete two swaps later, and is then printed with its time. Without vsync none ever
 * is. A wait that would block ends the program.
 *
 *	GLX_VENDOR	the client's vendor
 *	GLX_FORGETS	a window that is unbound starts counting again
 */
#include "glx_driver.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

#define IN_FLIGHT 2

static int64_t frames, sent, complete, complete_us;
static int vsync = 1;

int glXMakeCurrent(void *display, unsigned long drawable, void *context)
{
	if (!drawable && getenv("GLX_FORGETS"))
		sent = complete = 0;
	return 1;
}

void glXSwapIntervalEXT(void *display, unsigned long drawable, int interval)
{
	vsync = interval;
}

void glXSwapBuffers(void *display, unsigned long drawable)
{
	frames++;
	if (++sent <= IN_FLIGHT || !vsync)
		return;
	complete = sent - IN_FLIGHT;
	complete_us = (int64_t)(monotonic_ns() / NS_PER_US);
	printf("%" PRId64 " %" PRId64 "\n", frames - 1 - IN_FLIGHT, complete_us);
}

static int wait_for_swap(void *display, unsigned long drawable, int64_t target, int64_t *us,
			 int64_t *refreshes, int64_t *swaps)
{
	if (complete < (target ?: sent))
		errx(1, "glXWaitForSbcOML would block");
	*us = complete_us;
	*refreshes = frames;
	*swaps = complete;
	return 1;
}

const char *glXGetClientString(void *display, int name)
{
	return getenv("GLX_VENDOR") ?: "Mesa Project and SGI";
}

const char *glXQueryExtensionsString(void *display, int screen)
{
	return "GLX_EXT_swap_control GLX_OML_sync_control";
}

void *glXGetProcAddressARB(const char *name)
{
	return strcmp(name, "glXWaitForSbcOML") != 0 ? NULL : (void *)wait_for_swap;
}
