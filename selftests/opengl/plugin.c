// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdio.h>

#include "driver.h"

/* Programs that load OpenGL's functions themselves often name the pointers like this. */
void (*glLinkProgram)(unsigned int program);

static void (*volatile finish)(void) = glFinish;

const char *whoami(void)
{
	return "plugin";
}

void *plugin_dlsym(void *handle, const char *name)
{
	/* Or the call would be a jump, and dlsym() would see our caller. */
	void *volatile address = dlsym(handle, name);

	return address;
}

void plugin_draw(void)
{
	char text[64];

	glLinkProgram = glUseProgram;
	glGetTextureSubImage(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -11, text);
	finish();
	glXSwapBuffers(NULL, 1);
	printf("%s, %lld\n", text,
	       (long long)glXSwapBuffersMscOML(NULL, 1, 7LL << 40, 1LL << 33, 5));
}
