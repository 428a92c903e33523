// SPDX-License-Identifier: MIT
/* X11 windows that share one context, of GLX or of EGL. */
#include <X11/Xutil.h>

#include "game.h"

static Display *display;
static XVisualInfo *visual;
static EGLDisplay egl;
static EGLConfig config;
static void *context;

static void start_glx(void)
{
	int wanted[] = { GLX_RGBA, GLX_DOUBLEBUFFER, GLX_RED_SIZE, 8, None };

	visual = GL(glXChooseVisual)(display, DefaultScreen(display), wanted);
	CHECK(visual);
	context = GL(glXCreateContext)(display, visual, NULL, True);
}

static void start_egl(void)
{
	const EGLint wanted[] = { EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_RED_SIZE, 8,
				  EGL_NONE };
	const EGLint version[] = { EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE };
	EGLint count, id;

	egl = GL(eglGetDisplay)(display);
	CHECK(GL(eglInitialize)(egl, NULL, NULL));
	CHECK(GL(eglChooseConfig)(egl, wanted, &config, 1, &count) && count);
	CHECK(GL(eglGetConfigAttrib)(egl, config, EGL_NATIVE_VISUAL_ID, &id));
	visual = XGetVisualInfo(display, VisualIDMask, &(XVisualInfo){ .visualid = id }, &count);
	context = GL(eglCreateContext)(egl, config, EGL_NO_CONTEXT, version);
}

void window_open(struct window *window)
{
	XSetWindowAttributes attributes = { 0 };

	if (!display) {
		display = XOpenDisplay(NULL);
		CHECK(display);
		(use_egl ? start_egl : start_glx)();
		CHECK(context);
	}
	attributes.colormap =
		XCreateColormap(display, DefaultRootWindow(display), visual->visual, AllocNone);
	window->x = XCreateWindow(display, DefaultRootWindow(display), 0, 0, SIDE, SIDE, 0,
				  visual->depth, InputOutput, visual->visual,
				  CWColormap | CWBorderPixel, &attributes);
	XMapWindow(display, window->x);
	XSync(display, False);
	if (use_egl)
		window->surface = GL(eglCreateWindowSurface)(egl, config, window->x, NULL);
	window_use(window);
}

void window_close(struct window *window)
{
	window_use(&(struct window){ 0 });
	if (use_egl)
		CHECK(GL(eglDestroySurface)(egl, window->surface));
	XDestroyWindow(display, window->x);
}

void window_use(const struct window *window)
{
	void *wanted = window->x ? context : NULL;

	if (use_egl)
		CHECK(GL(eglMakeCurrent)(egl, window->surface, window->surface, wanted));
	else
		CHECK(GL(glXMakeCurrent)(display, window->x, wanted));
}

void window_swap(const struct window *window)
{
	if (use_egl)
		CHECK(GL(eglSwapBuffers)(egl, window->surface));
	else
		GL(glXSwapBuffers)(display, window->x);
}

void window_swap_damage(const struct window *window)
{
	EGLint damage[] = { 0, 0, 16, 16 };

	CHECK(EXTENSION(eglSwapBuffersWithDamageKHR)(egl, window->surface, damage, 1));
	CHECK(EXTENSION(eglSwapBuffersWithDamageEXT)(egl, window->surface, damage, 1));
}

void window_set_interval(int interval)
{
	CHECK(GL(eglSwapInterval)(egl, interval));
}

unsigned long window_pixel(const struct window *window, int x, int y)
{
	XImage *image = XGetImage(display, window->x, x, y, 1, 1, AllPlanes, ZPixmap);
	unsigned long pixel = XGetPixel(image, 0, 0) & 0xffffff;

	XDestroyImage(image);
	return pixel;
}
