/* SPDX-License-Identifier: MIT */
/* What is known of common libraries and functions, from their names. */
#ifndef KATRA_ANALYSIS_CODE_KNOWN_H
#define KATRA_ANALYSIS_CODE_KNOWN_H

#include "trace/stack.h"

enum code_kind {
	CODE_GAME, /* nothing is known of it, so it may be the reader's own */
	CODE_BASE, /* libc and the like: it only does what its caller asks */
	CODE_GRAPHICS, /* a driver, or a layer between it and the game */
	CODE_OVERLAY,
	CODE_LLVM, /* a shader compiler, if a driver called it */
	CODE_SHADER_COMPILER,
	CODE_COLLECTOR,
	CODE_LINKER, /* binds a function at its first call */
	CODE_LOADER, /* loads a library */
};

enum code_kind kind_of_frame(const struct ktr_frame *frame);

/* What a thread with this stack is doing: one of the kinds from CODE_OVERLAY on, or CODE_GAME. */
enum code_kind kind_of_stack(const struct ktr_stack *stack, const struct ktr_frame **telling);

/* Whether a thread of this name does nothing but compile shaders. */
bool is_compiler_thread(const char *name);

/* For the kinds that a stack can have: "the garbage collector". */
const char *code_kind_text(enum code_kind kind);

/* Whether a thread with this stack was started by a graphics driver. */
bool is_drivers_stack(const struct ktr_stack *stack);

#endif
