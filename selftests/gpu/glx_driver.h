/* SPDX-License-Identifier: MIT */
/* A mock of libGL for one window, which counts swaps as Mesa's DRI3 loader does. */
#ifndef KATRA_SELFTESTS_GPU_GLX_DRIVER_H
#define KATRA_SELFTESTS_GPU_GLX_DRIVER_H

#pragma GCC visibility push(default)

int glXMakeCurrent(void *display, unsigned long drawable, void *context);
void glXSwapIntervalEXT(void *display, unsigned long drawable, int interval);
void glXSwapBuffers(void *display, unsigned long drawable);
const char *glXGetClientString(void *display, int name);
const char *glXQueryExtensionsString(void *display, int screen);
void *glXGetProcAddressARB(const char *name);

#pragma GCC visibility pop

#endif
