// SPDX-License-Identifier: MIT
/* Shader modules, whose hashes are kept for the pipelines that use them later. */
#include <stdlib.h>

#include "layer.h"

#define SPIRV_HEADER_WORDS 5
#define SPIRV_OP_ENTRY_POINT 15

struct shader {
	struct entry entry;
	uint64_t hash;
};

static const struct {
	VkShaderStageFlagBits bit;
	uint32_t execution_model; /* SPIR-V's */
} stages[KATRA_VK_STAGE_UNKNOWN] = {
	[KATRA_STAGE_VERTEX] = { VK_SHADER_STAGE_VERTEX_BIT, 0 },
	[KATRA_STAGE_PIXEL] = { VK_SHADER_STAGE_FRAGMENT_BIT, 4 },
	[KATRA_STAGE_COMPUTE] = { VK_SHADER_STAGE_COMPUTE_BIT, 5 },
	[KATRA_VK_STAGE_TESSELLATION_CONTROL] = { VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, 1 },
	[KATRA_VK_STAGE_TESSELLATION_EVALUATION] = { VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
						     2 },
	[KATRA_VK_STAGE_GEOMETRY] = { VK_SHADER_STAGE_GEOMETRY_BIT, 3 },
	[KATRA_VK_STAGE_TASK] = { VK_SHADER_STAGE_TASK_BIT_EXT, 5364 },
	[KATRA_VK_STAGE_MESH] = { VK_SHADER_STAGE_MESH_BIT_EXT, 5365 },
	[KATRA_VK_STAGE_RAY_GENERATION] = { VK_SHADER_STAGE_RAYGEN_BIT_KHR, 5313 },
	[KATRA_VK_STAGE_ANY_HIT] = { VK_SHADER_STAGE_ANY_HIT_BIT_KHR, 5315 },
	[KATRA_VK_STAGE_CLOSEST_HIT] = { VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, 5316 },
	[KATRA_VK_STAGE_MISS] = { VK_SHADER_STAGE_MISS_BIT_KHR, 5317 },
	[KATRA_VK_STAGE_INTERSECTION] = { VK_SHADER_STAGE_INTERSECTION_BIT_KHR, 5314 },
	[KATRA_VK_STAGE_CALLABLE] = { VK_SHADER_STAGE_CALLABLE_BIT_KHR, 5318 },
};

uint32_t shader_stage(VkShaderStageFlagBits bit)
{
	uint32_t stage = 0;

	while (stage < KATRA_VK_STAGE_UNKNOWN && stages[stage].bit != bit)
		stage++;
	return stage;
}

static uint32_t stage_of_model(uint32_t model)
{
	uint32_t stage = 0;

	while (stage < KATRA_VK_STAGE_UNKNOWN && stages[stage].execution_model != model)
		stage++;
	return stage;
}

static uint32_t first_stage(const uint32_t *code, size_t words)
{
	size_t at = SPIRV_HEADER_WORDS;

	for (; at + 1 < words && code[at] >> 16; at += code[at] >> 16)
		if ((code[at] & 0xffff) == SPIRV_OP_ENTRY_POINT)
			return stage_of_model(code[at + 1]);
	return KATRA_VK_STAGE_UNKNOWN;
}

/* A stage gives a module, or its code, or the driver's identifier for code that it has seen. */
uint64_t shader_hash(struct device *device, const VkPipelineShaderStageCreateInfo *stage)
{
	const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
		CHAINED(stage, PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
	const VkShaderModuleCreateInfo *code = CHAINED(stage, SHADER_MODULE_CREATE_INFO);

	if (stage->module) {
		struct shader *shader = table_get(&device->shaders, HANDLE(stage->module));

		return shader ? shader->hash : 0;
	}
	if (code)
		return katra_hash(code->pCode, code->codeSize);
	return identifier ? katra_hash(identifier->pIdentifier, identifier->identifierSize) : 0;
}

static VkResult create_shader_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
				     const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateShaderModule(handle, info, allocator, out);
	struct shader *shader = result == VK_SUCCESS ? malloc(sizeof(*shader)) : NULL;

	if (!shader)
		return result;
	shader->entry.handle = HANDLE(*out);
	shader->hash = katra_hash(info->pCode, info->codeSize);
	table_add(&device->shaders, &shader->entry);
	if (recording())
		emit_payload(KIND(SHADER_CREATE), NO_RESOURCE, 0, KATRA_PAYLOAD_SHADER,
			     &(struct katra_shader_payload){
				     .stage = first_stage(info->pCode, info->codeSize / 4),
				     .output_hash = shader->hash,
			     });
	return result;
}

static void destroy_shader_module(VkDevice handle, VkShaderModule module,
				  const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	free(table_remove(&device->shaders, HANDLE(module)));
	device->next.DestroyShaderModule(handle, module, allocator);
}

const struct hook shader_hooks[] = {
	HOOK(CreateShaderModule, create_shader_module, KATRA_GROUP_VULKAN),
	HOOK(DestroyShaderModule, destroy_shader_module, KATRA_GROUP_VULKAN),
	{},
};
