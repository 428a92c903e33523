/* SPDX-License-Identifier: MIT */
/* What the preload tells the Vulkan layer, in a process that has both. */
#ifndef KATRA_OPENGL_FRAMES_H
#define KATRA_OPENGL_FRAMES_H

#include <stdbool.h>

/* Whether the process swaps OpenGL windows, and those swaps are being recorded as its frames. */
__attribute__((weak, visibility("default"))) bool preload_counts_opengl_frames(void);

#endif
