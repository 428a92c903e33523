/* SPDX-License-Identifier: MIT */
/* A mock of libGL, and a plugin that is linked to it. loader.c opens both. */
#ifndef KATRA_SELFTESTS_OPENGL_DRIVER_H
#define KATRA_SELFTESTS_OPENGL_DRIVER_H

#include <stdint.h>

#pragma GCC visibility push(default)

/* driver.c. A swap calls @display, unless that is NULL. */
extern int swaps;
void glXSwapBuffers(void (*display)(void), unsigned long drawable);
int64_t glXSwapBuffersMscOML(void *display, unsigned long drawable, int64_t target, int64_t divisor,
			     int64_t remainder);
int glXMakeCurrent(void *display, unsigned long drawable, void *context);
void glXSwapIntervalEXT(void *display, unsigned long drawable, int interval);
int glXSwapIntervalSGI(int interval);
void glGetTextureSubImage(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j,
			  int k, char *text);
void glFinish(void);
void glUseProgram(unsigned int program);

/* Both define it. */
const char *whoami(void);

/* plugin.c */
extern void (*glLinkProgram)(unsigned int program);
void *plugin_dlsym(void *handle, const char *name);
void plugin_draw(void);

#pragma GCC visibility pop

#endif
