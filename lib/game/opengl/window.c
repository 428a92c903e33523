// SPDX-License-Identifier: MIT
/* Windows, their swaps and their swap intervals, in GLX and EGL. */
#include <stdlib.h>

#include "display.h"
#include "frames.h"
#include "opengl.h"

/* More than a report follows. Beyond it, the window that was used longest ago is forgotten. */
#define WINDOWS_MAX 64

/* A window is current to one thread at a time, and only that thread writes its frame and interval.
 */
static struct window {
	uintptr_t handle; /* a GLXDrawable or an EGLSurface; 0 if free */
	uint32_t id;
	uint32_t last_use;
	uint64_t frame;
	int interval;
	struct glx_display glx;
	struct egl_display egl;
} windows[WINDOWS_MAX];

/* Mesa's switch, with which players overrule the game. */
static enum {
	VBLANK_NEVER,
	VBLANK_OFF_AT_FIRST,
	VBLANK_ON_AT_FIRST, /* as GLX and EGL specify */
	VBLANK_ALWAYS,
} vblank_mode = VBLANK_ON_AT_FIRST;

static uint32_t last_id, uses;
static bool has_swapped;
static THREAD_LOCAL uintptr_t current;

static struct window *find_window(uintptr_t handle)
{
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++)
		if (load_acquire(&windows[i].handle) == handle)
			return &windows[i];
	return NULL;
}

static struct window *stalest_window(void)
{
	struct window *stalest = windows;

	for (size_t i = 0; i < ARRAY_SIZE(windows); i++)
		if (uses - windows[i].last_use > uses - stalest->last_use)
			stalest = &windows[i];
	return stalest;
}

static struct window *add_window(uintptr_t handle)
{
	struct window *window;
	uintptr_t former;

	do {
		window = find_window(0);
		former = 0;
		if (!window) {
			window = stalest_window();
			former = load_acquire(&window->handle);
		}
	} while (!__atomic_compare_exchange_n(&window->handle, &former, handle, false,
					      __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
	window->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
	window->frame = 0;
	window->glx = (struct glx_display){ 0 };
	window->egl = (struct egl_display){ 0 };
	window->interval = vblank_mode >= VBLANK_ON_AT_FIRST;
	return window;
}

static struct window *use_window(uintptr_t handle)
{
	struct window *window = find_window(handle) ?: add_window(handle);

	window->last_use = __atomic_add_fetch(&uses, 1, __ATOMIC_RELAXED);
	return window;
}

static struct katra_resource resource_of(const struct window *window)
{
	return (struct katra_resource){ .id = window->id, .domain = KATRA_DOMAIN_SWAPCHAIN };
}

__attribute__((constructor)) static void read_vblank_mode(void)
{
	const char *mode = getenv("vblank_mode");

	if (mode && mode[0] >= '0' && mode[0] <= '0' + VBLANK_ALWAYS && !mode[1])
		vblank_mode = mode[0] - '0';
}

static int interval_in_force(const struct window *window)
{
	if (vblank_mode == VBLANK_ALWAYS)
		return MAX(window->interval, 1);
	return vblank_mode == VBLANK_NEVER ? 0 : window->interval;
}

static uint64_t swap(const struct call *call, bool egl)
{
	struct katra_present_payload present = { 0 };
	struct window *window;
	uint64_t result;
	int interval;

	if (!call->words[1])
		return call_forward(call);
	window = use_window(call->words[1]);
	interval = interval_in_force(window);
	present.frame = window->frame++;
	present.present_mode = interval ? KATRA_PRESENT_VSYNC : KATRA_PRESENT_IMMEDIATE;
	store_release(&has_swapped, true);
	if (recording_opengl())
		katra_write_event(&(struct katra_event){ .kind = KATRA_KIND_GL_PRESENT,
							 .resource = resource_of(window),
							 .payload_type = KATRA_PAYLOAD_PRESENT,
							 .payload = &present });
	if (egl)
		egl_display_before_swap(&window->egl, window->id, present.frame);
	result = call_span(call, KATRA_KIND_GL_SWAP, interval);
	if (!egl)
		glx_display_swapped(&window->glx, call, window->id, present.frame,
				    interval > 0 && call->words[1] == current);
	else if (!(int)result)
		egl_display_swap_failed(&window->egl, present.frame);
	return result;
}

static uint64_t glx_swap(const struct call *call)
{
	return swap(call, false);
}

static uint64_t egl_swap(const struct call *call)
{
	return swap(call, true);
}

bool preload_counts_opengl_frames(void)
{
	return load_acquire(&has_swapped) && recording_opengl();
}

/* Waiting for the display is pacing, as the wait inside a swap is. */
static uint64_t wait_for_display(const struct call *call)
{
	return call_span(call, KATRA_KIND_GL_SWAP, 0);
}

static void set_interval(const struct call *call, uintptr_t handle)
{
	struct window *window;

	if (!handle)
		return;
	window = use_window(handle);
	window->interval = (int)call->words[call->function->at[0]];
	call_instant(call, KATRA_KIND_GL_SWAP_INTERVAL, resource_of(window), window->interval);
}

static uint64_t set_interval_of_drawable(const struct call *call)
{
	set_interval(call, call->words[1]);
	return call_forward(call);
}

static uint64_t glx_set_interval(const struct call *call)
{
	uint64_t error = call_forward(call);

	if (!(int)error)
		set_interval(call, current);
	return error;
}

static uint64_t egl_set_interval(const struct call *call)
{
	uint64_t done = call_forward(call);

	if ((int)done)
		set_interval(call, current);
	return done;
}

static uint64_t make_current(const struct call *call)
{
	uint64_t done = call_forward(call);

	if ((int)done)
		current = call->words[1];
	return done;
}

/* A window gets its id at its first swap, and until then has had no frame to miscount. */
static uint64_t glx_make_current(const struct call *call)
{
	struct window *left = current && current != call->words[1] ? find_window(current) : NULL;
	uint64_t done = make_current(call);
	struct window *taken = current ? find_window(current) : NULL;
	uintptr_t context = call->words[call->function->at[0]];

	if (!(int)done)
		return done;
	if (left)
		glx_display_bind(&left->glx, 0, left->frame);
	if (taken)
		glx_display_bind(&taken->glx, context, taken->frame);
	return done;
}

/* eglTerminate() may have ended a surface with the same handle, and its connection since. */
static uint64_t egl_create(const struct call *call)
{
	uint64_t result = call_forward(call);
	uintptr_t handle = result;
	struct egl_display egl;

	if (handle && (egl_display_find(&egl, call) || find_window(handle)))
		use_window(handle)->egl = egl;
	return result;
}

/* The next window may get the same handle. */
static uint64_t destroy(const struct call *call)
{
	struct window *window = call->words[1] ? find_window(call->words[1]) : NULL;

	if (window) {
		egl_display_destroy(&window->egl);
		store_release(&window->handle, 0);
	}
	return call_forward(call);
}

const struct function window_functions[] = {
	{ "glXSwapBuffers", glx_swap },
	{ "glXSwapBuffersMscOML", glx_swap },
	{ "eglSwapBuffers", egl_swap },
	{ "eglSwapBuffersWithDamage", egl_swap },
	{ "eglSwapBuffersRegionNOK", egl_swap },
	{ "eglPostSubBufferNV", egl_swap },
	{ "glXWaitForMscOML", wait_for_display },
	{ "glXWaitForSbcOML", wait_for_display },
	{ "glXWaitVideoSyncSGI", wait_for_display },
	{ "glXSwapIntervalEXT", set_interval_of_drawable, { 2 } },
	{ "glXSwapIntervalMESA", glx_set_interval, { 0 } },
	{ "glXSwapIntervalSGI", glx_set_interval, { 0 } },
	{ "eglSwapInterval", egl_set_interval, { 1 } },
	{ "glXMakeCurrent", glx_make_current, { 2 } },
	{ "glXMakeContextCurrent", glx_make_current, { 3 } },
	{ "glXMakeCurrentReadSGI", glx_make_current, { 3 } },
	{ "eglMakeCurrent", make_current },
	{ "eglCreateWindowSurface", egl_create },
	{ "eglCreatePlatformWindowSurface", egl_create },
	{ "glXDestroyWindow", destroy },
	{ "eglDestroySurface", destroy },
	{},
};
