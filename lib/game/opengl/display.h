/* SPDX-License-Identifier: MIT */
/* When a window's frames were shown. Each state is ready when zeroed, and is its window's. */
#ifndef KATRA_OPENGL_DISPLAY_H
#define KATRA_OPENGL_DISPLAY_H

#include "opengl.h"

#pragma GCC visibility push(hidden)

/* display_glx.c */
struct glx_display {
	uintptr_t context; /* that it was last bound to */
	uint64_t base; /* the frame of the driver's first swap, ... */
	uint64_t bound; /* ... and the one at which the driver may have begun to count again */
	uint64_t reported; /* frames before this one */
	uint32_t steady; /* swaps in a row under vsync, since it was bound */
};

void glx_display_bind(struct glx_display *state, uintptr_t context, uint64_t next_frame);
void glx_display_swapped(struct glx_display *state, const struct call *swap, uint64_t id,
			 uint64_t frame, bool vsync);

/* display_egl.c */
struct egl_display {
	void *connection, *surface; /* Wayland's, until the watch is made */
	struct wayland_watch *watch;
};

extern const struct function egl_display_functions[];

/* For a surface that @create has just made. Returns whether it is on Wayland. */
bool egl_display_find(struct egl_display *state, const struct call *create);
void egl_display_before_swap(struct egl_display *state, uint64_t id, uint64_t frame);
void egl_display_swap_failed(struct egl_display *state, uint64_t frame);
void egl_display_destroy(struct egl_display *state);

#pragma GCC visibility pop

#endif
