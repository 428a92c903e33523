// SPDX-License-Identifier: MIT
/*
 * A stand-in for Steam's overlay, whose source is closed. As that is reported to do, it defines
 * dlsym(), glXSwapBuffers() and glXGetProcAddressARB(), hands out its own functions from the first
 * and the last, and passes a swap on to the next library. It prints how many swaps it saw.
 *
 * With $OVERLAY_CHAINS it finds the next dlsym() by name, and so calls katra's if that comes later.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
void glXSwapBuffers(void *display, unsigned long drawable);
void *glXGetProcAddressARB(const char *name);
#pragma GCC visibility pop

typedef void *dlsym_function(void *handle, const char *name);

static int swaps;

static void *next_dlsym(void *handle, const char *name)
{
	dlsym_function *next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");

	if (getenv("OVERLAY_CHAINS"))
		next = next(RTLD_NEXT, "dlsym");
	return next(handle, name);
}

static void *next_function(const char *name)
{
	return next_dlsym(RTLD_NEXT, name) ?: next_dlsym(dlopen("libGL.so.1", RTLD_LAZY), name);
}

static void *own_or(void *found, const char *name)
{
	if (found && !strcmp(name, "glXSwapBuffers"))
		return glXSwapBuffers;
	return found && !strcmp(name, "glXGetProcAddressARB") ? (void *)glXGetProcAddressARB :
								found;
}

__attribute__((visibility("default"))) void *dlsym(void *handle, const char *name)
{
	return own_or(next_dlsym(handle, name), name);
}

void *glXGetProcAddressARB(const char *name)
{
	__typeof__(&glXGetProcAddressARB) next = next_function("glXGetProcAddressARB");

	return own_or(next(name), name);
}

void glXSwapBuffers(void *display, unsigned long drawable)
{
	__typeof__(&glXSwapBuffers) next = next_function("glXSwapBuffers");

	swaps++;
	next(display, drawable);
}

__attribute__((destructor)) static void report(void)
{
	if (swaps)
		printf("overlay %d\n", swaps);
}
