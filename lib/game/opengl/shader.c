// SPDX-License-Identifier: MIT
/*
 * Compiling and linking. A driver may return from those calls at once, and finish the work when
 * the program first asks about the result, uses it, or draws with it. Games make these later calls
 * thousands of times a frame, so only the first of each sort after a compile or link is recorded.
 */
#include "opengl.h"

#define GL_COMPLETION_STATUS 0x91b1

enum {
	NOT_ASKED = 1,
	NOT_USED = 2,
	NOT_DRAWN = 4,
};

/*
 * By the low bits of the name, which drivers count up from 1. Where names collide, as those of
 * unrelated contexts do, the first call for either object is the one recorded.
 */
static uint8_t pending[1 << 14];
static THREAD_LOCAL uint32_t in_use;

static uint8_t *pending_of(uint32_t object)
{
	return &pending[object % ARRAY_SIZE(pending)];
}

static uint64_t span_if_first(const struct call *call, uint32_t object, uint8_t sort)
{
	uint8_t *flags = pending_of(object);

	if (likely(!(__atomic_load_n(flags, __ATOMIC_RELAXED) & sort)))
		return call_forward(call);
	__atomic_fetch_and(flags, ~sort, __ATOMIC_RELAXED);
	return call_span(call, KATRA_KIND_GL_COMPILE, object);
}

static void set_pending(uint32_t object)
{
	if (object)
		store_release(pending_of(object), NOT_ASKED | NOT_USED | NOT_DRAWN);
}

static uint64_t build(const struct call *call)
{
	set_pending(call->words[0]);
	return call_span(call, KATRA_KIND_GL_COMPILE, (uint32_t)call->words[0]);
}

static uint64_t create_and_build(const struct call *call)
{
	uint64_t program = call_span(call, KATRA_KIND_GL_COMPILE, 0);

	set_pending(program);
	return program;
}

/* These do work of their own each time, and are rare. */
static uint64_t process(const struct call *call)
{
	return call_span(call, KATRA_KIND_GL_COMPILE, (uint32_t)call->words[0]);
}

static uint64_t load_assembly(const struct call *call)
{
	return call_span(call, KATRA_KIND_GL_COMPILE, 0);
}

static uint64_t ask(const struct call *call)
{
	return span_if_first(call, call->words[0], NOT_ASKED);
}

/* Asking whether the work is complete never waits for it. */
static uint64_t ask_parameter(const struct call *call)
{
	return (uint32_t)call->words[1] == GL_COMPLETION_STATUS ? call_forward(call) : ask(call);
}

static uint64_t use(const struct call *call)
{
	in_use = call->words[0];
	return span_if_first(call, in_use, NOT_USED);
}

static uint64_t use_in_pipeline(const struct call *call)
{
	return span_if_first(call, call->words[2], NOT_USED);
}

static uint64_t draw(const struct call *call)
{
	return span_if_first(call, in_use, NOT_DRAWN);
}

const struct function shader_functions[] = {
	{ "glCompileShader", build },
	{ "glSpecializeShader", build },
	{ "glLinkProgram", build },
	{ "glProgramBinary", build },
	{ "glCreateShaderProgramv", create_and_build },
	{ "glGetProgramBinary", process },
	{ "glProgramStringARB", load_assembly },
	{ "glGetShaderiv", ask_parameter },
	{ "glGetProgramiv", ask_parameter },
	{ "glGetObjectParameterivARB", ask_parameter },
	{ "glGetShaderInfoLog", ask },
	{ "glGetProgramInfoLog", ask },
	{ "glGetInfoLogARB", ask },
	{ "glGetUniformLocation", ask },
	{ "glGetUniformBlockIndex", ask },
	{ "glGetAttribLocation", ask },
	{ "glValidateProgram", ask },
	{ "glUseProgram", use },
	{ "glUseProgramObjectARB", use },
	{ "glUseProgramStages", use_in_pipeline },
	{ "glDrawArrays", draw },
	{ "glDrawArraysIndirect", draw },
	{ "glDrawArraysInstanced", draw },
	{ "glDrawArraysInstancedBaseInstance", draw },
	{ "glDrawElements", draw },
	{ "glDrawElementsBaseVertex", draw },
	{ "glDrawElementsIndirect", draw },
	{ "glDrawElementsInstanced", draw },
	{ "glDrawElementsInstancedBaseVertex", draw },
	{ "glDrawElementsInstancedBaseVertexBaseInstance", draw },
	{ "glDrawRangeElements", draw },
	{ "glDrawRangeElementsBaseVertex", draw },
	{ "glMultiDrawArrays", draw },
	{ "glMultiDrawArraysIndirect", draw },
	{ "glMultiDrawElements", draw },
	{ "glMultiDrawElementsBaseVertex", draw },
	{ "glMultiDrawElementsIndirect", draw },
	{ "glDispatchCompute", draw },
	{},
};
