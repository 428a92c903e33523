// SPDX-License-Identifier: MIT
#include "driver.h"

#include <errno.h>
#include <stdio.h>

int swaps;

void glXSwapBuffers(void (*display)(void), unsigned long drawable)
{
	__atomic_add_fetch(&swaps, 1, __ATOMIC_RELAXED);
	if (display)
		display();
	errno = EDOM;
}

int64_t glXSwapBuffersMscOML(void *display, unsigned long drawable, int64_t target, int64_t divisor,
			     int64_t remainder)
{
	swaps++;
	return target - divisor - remainder;
}

int glXMakeCurrent(void *display, unsigned long drawable, void *context)
{
	return 1;
}

void glXSwapIntervalEXT(void *display, unsigned long drawable, int interval)
{
}

/* As in GLX_SGI_swap_control, 0 is an error. */
int glXSwapIntervalSGI(int interval)
{
	return interval <= 0;
}

void glGetTextureSubImage(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j,
			  int k, char *text)
{
	sprintf(text, "%d %d %d %d %d %d %d %d %d %d %d", a, b, c, d, e, f, g, h, i, j, k);
}

void glFinish(void)
{
}

void glUseProgram(unsigned int program)
{
}

const char *whoami(void)
{
	return "driver";
}
