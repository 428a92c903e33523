// SPDX-License-Identifier: MIT
/* Maps of buffers, and uploads to buffers and textures. */
#include "opengl.h"
#include "pixels.h"

#define GL_WRITE_ONLY 0x88b9
#define GL_MAP_READ_BIT 0x1
#define GL_MAP_UNSYNCHRONIZED_BIT 0x20

/* Copying less takes some tens of microseconds, and games do it thousands of times a frame. */
#define BIG_BYTES (256 << 10)
/* Where the driver chooses the size of a texel: it is seldom less than this. */
#define USUAL_TEXEL_BYTES 4

static uint64_t map(const struct call *call)
{
	bool reads = (uint32_t)call->words[1] != GL_WRITE_ONLY;

	return call_span(call, reads ? KATRA_KIND_GL_WAIT : KATRA_KIND_GL_MAP, 0);
}

static uint64_t map_range(const struct call *call)
{
	intptr_t length = call->words[2];
	uint32_t access = call->words[3];

	if (access & GL_MAP_UNSYNCHRONIZED_BIT && length < BIG_BYTES)
		return call_forward(call);
	return call_span(call, access & GL_MAP_READ_BIT ? KATRA_KIND_GL_WAIT : KATRA_KIND_GL_MAP,
			 length);
}

static uint64_t upload(const struct call *call, int64_t bytes)
{
	return bytes < BIG_BYTES ? call_forward(call) :
				   call_span(call, KATRA_KIND_GL_UPLOAD, bytes);
}

static uint64_t buffer(const struct call *call)
{
	return upload(call, (intptr_t)call->words[call->function->at[0]]);
}

static uint64_t compressed(const struct call *call)
{
	return upload(call, (int)call->words[call->function->at[0]]);
}

/* The sides come one after another, from at[0] on. Sizes that no driver accepts give 0. */
static int64_t count_texels(const struct call *call, unsigned int dimensions)
{
	int64_t texels = 1;

	for (unsigned int i = 0; i < dimensions; i++) {
		uint32_t side = call->words[call->function->at[0] + i];

		texels *= side < 1 << 18 ? side : 0;
	}
	return texels;
}

static uint64_t texels_of_unknown_size(const struct call *call, int64_t texels)
{
	if (texels < BIG_BYTES / USUAL_TEXEL_BYTES)
		return call_forward(call);
	return call_span(call, KATRA_KIND_GL_UPLOAD, 0);
}

/* The format is at at[1], and the type follows it. */
static uint64_t image(const struct call *call, int64_t texels)
{
	const uintptr_t *format = &call->words[call->function->at[1]];
	unsigned int size = pixel_size(format[0], format[1]);

	return size ? upload(call, texels * size) : texels_of_unknown_size(call, texels);
}

static uint64_t image_2d(const struct call *call)
{
	return image(call, count_texels(call, 2));
}

static uint64_t image_3d(const struct call *call)
{
	return image(call, count_texels(call, 3));
}

static uint64_t storage_2d(const struct call *call)
{
	return texels_of_unknown_size(call, count_texels(call, 2));
}

static uint64_t storage_3d(const struct call *call)
{
	return texels_of_unknown_size(call, count_texels(call, 3));
}

/* The first match counts. EXT_direct_state_access has one more argument than the core functions. */
const struct function transfer_functions[] = {
	{ "glMapBuffer", map },
	{ "glMapNamedBuffer", map },
	{ "glMapBufferRange", map_range },
	{ "glMapNamedBufferRange", map_range },
	{ "glBufferData", buffer, { 1 } },
	{ "glBufferStorage", buffer, { 1 } },
	{ "glBufferSubData", buffer, { 2 } },
	{ "glNamedBufferData", buffer, { 1 } },
	{ "glNamedBufferStorage", buffer, { 1 } },
	{ "glNamedBufferSubData", buffer, { 2 } },
	{ "glTexImage2D", image_2d, { 3, 6 } },
	{ "glTexImage3D", image_3d, { 3, 7 } },
	{ "glTexSubImage2D", image_2d, { 4, 6 } },
	{ "glTexSubImage3D", image_3d, { 5, 8 } },
	{ "glTextureImage2DEXT", image_2d, { 4, 7 } },
	{ "glTextureImage3DEXT", image_3d, { 4, 8 } },
	{ "glTextureSubImage2DEXT", image_2d, { 5, 7 } },
	{ "glTextureSubImage3DEXT", image_3d, { 6, 9 } },
	{ "glTextureSubImage2D", image_2d, { 4, 6 } },
	{ "glTextureSubImage3D", image_3d, { 5, 8 } },
	{ "glCompressedTexImage2D", compressed, { 6 } },
	{ "glCompressedTexImage3D", compressed, { 7 } },
	{ "glCompressedTexSubImage2D", compressed, { 7 } },
	{ "glCompressedTexSubImage3D", compressed, { 9 } },
	{ "glCompressedTextureSubImage2DEXT", compressed, { 8 } },
	{ "glCompressedTextureSubImage3DEXT", compressed, { 10 } },
	{ "glCompressedTextureSubImage2D", compressed, { 7 } },
	{ "glCompressedTextureSubImage3D", compressed, { 9 } },
	{ "glTexStorage2D", storage_2d, { 3 } },
	{ "glTexStorage3D", storage_3d, { 3 } },
	{ "glTextureStorage2DEXT", storage_2d, { 4 } },
	{ "glTextureStorage3DEXT", storage_3d, { 4 } },
	{ "glTextureStorage2D", storage_2d, { 3 } },
	{ "glTextureStorage3D", storage_3d, { 3 } },
	{},
};
