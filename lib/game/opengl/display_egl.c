// SPDX-License-Identifier: MIT
/* EGL tells nothing of display times on Linux, but a Wayland compositor under it does. */
#include "display.h"

#include "game/display/shown.h"
#include "game/display/wayland.h"

#define EGL_PLATFORM_WAYLAND 0x31d8
#define DISPLAYS_MAX 8

/* libwayland-egl's ABI towards drivers. It may grow at its end. */
#define NATIVE_WINDOW_VERSION 3
struct native_window {
	intptr_t version;
	int sizes[6];
	void *for_driver[3];
	void *surface;
};

/* An EGLDisplay is never freed, and stands for one connection. Both fields are atomic. */
static struct known_display {
	uintptr_t handle;
	void *connection;
} displays[DISPLAYS_MAX];

static void note_display(uintptr_t handle, void *connection)
{
	for (size_t i = 0; handle && connection && i < DISPLAYS_MAX; i++) {
		uintptr_t found = 0;

		if (__atomic_compare_exchange_n(&displays[i].handle, &found, handle, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
		    found == handle) {
			store_release(&displays[i].connection, connection);
			return;
		}
	}
}

static uint64_t get_platform_display(const struct call *call)
{
	uint64_t handle = call_forward(call);

	if ((uint32_t)call->words[0] == EGL_PLATFORM_WAYLAND)
		note_display(handle, (void *)call->words[1]);
	return handle;
}

/* The drivers tell the platform in the same way. A small number is a descriptor or an index. */
static uint64_t get_display(const struct call *call)
{
	uint64_t handle = call_forward(call);
	void *native = (void *)call->words[0];

	if ((uintptr_t)handle && call->words[0] > UINT16_MAX && wayland_is_display(native))
		note_display(handle, native);
	return handle;
}

const struct function egl_display_functions[] = {
	{ "eglGetPlatformDisplay", get_platform_display },
	{ "eglGetDisplay", get_display },
	{},
};

bool egl_display_find(struct egl_display *state, const struct call *create)
{
	const struct native_window *window = (const void *)create->words[2];

	*state = (struct egl_display){ 0 };
	for (size_t i = 0; i < DISPLAYS_MAX; i++)
		if (load_acquire(&displays[i].handle) == create->words[0])
			state->connection = load_acquire(&displays[i].connection);
	if (state->connection && window && window->version == NATIVE_WINDOW_VERSION)
		state->surface = window->surface;
	return state->surface;
}

void egl_display_before_swap(struct egl_display *state, uint64_t id, uint64_t frame)
{
	if ((!state->surface && !state->watch) || !recording_opengl() || !timing_display())
		return;
	if (state->surface)
		state->watch = wayland_watch_new(state->connection, state->surface, id);
	state->surface = NULL;
	if (state->watch)
		wayland_watch_ask(state->watch, frame);
}

void egl_display_swap_failed(struct egl_display *state, uint64_t frame)
{
	if (state->watch)
		wayland_watch_cancel(state->watch, frame);
}

void egl_display_destroy(struct egl_display *state)
{
	wayland_watch_free(state->watch);
	*state = (struct egl_display){ 0 };
}
