// SPDX-License-Identifier: MIT
/* Calls that return only when the GPU has done earlier work. */
#include "opengl.h"

#define GL_QUERY_RESULT 0x8866

static uint64_t wait_for_gpu(const struct call *call)
{
	return call_span(call, KATRA_KIND_GL_WAIT, 0);
}

/* With a timeout of 0 it is a poll, which games make in a loop. */
static uint64_t wait_for_fence(const struct call *call)
{
	return call_u64(call, call->function->at[0]) ? wait_for_gpu(call) : call_forward(call);
}

static uint64_t get_query(const struct call *call)
{
	return (uint32_t)call->words[1] == GL_QUERY_RESULT ? wait_for_gpu(call) :
							     call_forward(call);
}

const struct function wait_functions[] = {
	{ "glFinish", wait_for_gpu },
	{ "glFinishFence", wait_for_gpu },
	{ "glXWaitGL", wait_for_gpu },
	{ "eglWaitGL", wait_for_gpu },
	{ "eglWaitClient", wait_for_gpu },
	{ "glClientWaitSync", wait_for_fence, { 2 } },
	{ "eglClientWaitSync", wait_for_fence, { 3 } },
	{ "glGetQueryObjectiv", get_query },
	{ "glGetQueryObjectuiv", get_query },
	{ "glGetQueryObjecti64v", get_query },
	{ "glGetQueryObjectui64v", get_query },
	{ "glReadPixels", wait_for_gpu },
	{ "glReadnPixels", wait_for_gpu },
	{ "glGetTexImage", wait_for_gpu },
	{ "glGetnTexImage", wait_for_gpu },
	{ "glGetTextureImage", wait_for_gpu },
	{ "glGetTextureSubImage", wait_for_gpu },
	{ "glGetCompressedTexImage", wait_for_gpu },
	{ "glGetCompressedTextureImage", wait_for_gpu },
	{ "glGetBufferSubData", wait_for_gpu },
	{ "glGetNamedBufferSubData", wait_for_gpu },
	{},
};
