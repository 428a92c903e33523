/* SPDX-License-Identifier: MIT */
/* A small OpenGL program, built once for each way of reaching the functions. */
#ifndef KATRA_SELFTESTS_OPENGL_GAME_H
#define KATRA_SELFTESTS_OPENGL_GAME_H

#define GL_GLEXT_PROTOTYPES
#define GLX_GLXEXT_PROTOTYPES
#define EGL_EGLEXT_PROTOTYPES
#define USE_X11

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <stdbool.h>

#include "../preload/workload.h"

/* By the GetProcAddress function of the window system. */
void *find_extension(const char *name);
/* In the way that the command line asks for. */
void *find_function(const char *name);

#define EXTENSION(name) ((__typeof__(&name))find_extension(#name))
#ifdef LINKED
#define GL(name) name
#else
#define GL(name) ((__typeof__(&name))find_function(#name))
#endif

#define SIDE 256

struct window {
	Window x;
	EGLSurface surface;
};

/* Under EGL, the context is one of OpenGL ES. */
extern bool use_egl;

/* window.c */
void window_open(struct window *window);
void window_close(struct window *window);
void window_use(const struct window *window);
void window_swap(const struct window *window);
void window_swap_damage(const struct window *window);
void window_set_interval(int interval);
/* As the X server has it. */
unsigned long window_pixel(const struct window *window, int x, int y);

/* scenes.c: plays those that follow argv[0]. */
int play(char **argv);

#endif
