// SPDX-License-Identifier: MIT
#include "gfx.h"

#include "shaders/plain.frag.h"
#include "shaders/plain.vert.h"
#include "shaders/spin.comp.h"

const struct gfx_spirv gfx_spin_comp = { spin_comp, sizeof(spin_comp) };
const struct gfx_spirv gfx_plain_vert = { plain_vert, sizeof(plain_vert) };
const struct gfx_spirv gfx_plain_frag = { plain_frag, sizeof(plain_frag) };

VkShaderModule gfx_shader(struct gfx *gfx, struct gfx_spirv spirv)
{
	VkShaderModuleCreateInfo info = { GFX_TYPE(SHADER_MODULE_CREATE_INFO),
					  .codeSize = spirv.size, .pCode = spirv.code };
	VkShaderModule module;

	GFX_CHECK(vkCreateShaderModule(gfx->device, &info, NULL, &module));
	return module;
}

VkPipeline gfx_compile(struct gfx *gfx, uint32_t seed, uint32_t complexity)
{
	static const VkSpecializationMapEntry entries[] = { { 0, 0, 4 }, { 1, 4, 4 } };
	uint32_t values[] = { seed, complexity };
	VkSpecializationInfo constants = { 2, entries, sizeof(values), values };
	VkComputePipelineCreateInfo info = {
		GFX_TYPE(COMPUTE_PIPELINE_CREATE_INFO),
		.stage = { GFX_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
			   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
			   .module = gfx_shader(gfx, gfx_spin_comp), .pName = "main",
			   .pSpecializationInfo = &constants },
		.layout = gfx->layout,
	};
	VkPipeline pipeline;

	GFX_CHECK(vkCreateComputePipelines(gfx->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
	vkDestroyShaderModule(gfx->device, info.stage.module, NULL);
	return pipeline;
}

void gfx_job_open(struct gfx *gfx, struct gfx_job *job)
{
	VkDescriptorPoolCreateInfo pool = {
		GFX_TYPE(DESCRIPTOR_POOL_CREATE_INFO),
		.maxSets = 1,
		.poolSizeCount = 1,
		.pPoolSizes = &(VkDescriptorPoolSize){ VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1 },
	};
	VkDescriptorSetAllocateInfo set = { GFX_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
					    .descriptorSetCount = 1,
					    .pSetLayouts = &gfx->set_layout };
	VkDescriptorBufferInfo output = { .range = VK_WHOLE_SIZE };
	VkWriteDescriptorSet write = { GFX_TYPE(WRITE_DESCRIPTOR_SET), .descriptorCount = 1,
				       .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
				       .pBufferInfo = &output };

	job->pipeline = gfx_compile(gfx, 0, 1);
	job->output = gfx_bound_buffer(gfx, 256, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
	GFX_CHECK(vkCreateDescriptorPool(gfx->device, &pool, NULL, &job->pool));
	set.descriptorPool = job->pool;
	GFX_CHECK(vkAllocateDescriptorSets(gfx->device, &set, &job->set));
	output.buffer = job->output.buffer;
	write.dstSet = job->set;
	vkUpdateDescriptorSets(gfx->device, 1, &write, 0, NULL);
}

/* lavapipe cuts a shader's loops short, so the work is spread over workgroups. */
void gfx_job_record(struct gfx *gfx, const struct gfx_job *job, uint32_t rounds)
{
	uint32_t steps = 20000;

	vkCmdBindPipeline(gfx->commands, VK_PIPELINE_BIND_POINT_COMPUTE, job->pipeline);
	vkCmdBindDescriptorSets(gfx->commands, VK_PIPELINE_BIND_POINT_COMPUTE, gfx->layout, 0, 1,
				&job->set, 0, NULL);
	vkCmdPushConstants(gfx->commands, gfx->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &steps);
	vkCmdDispatch(gfx->commands, rounds, 1, 1);
}

void gfx_job_close(struct gfx *gfx, struct gfx_job *job)
{
	vkDestroyDescriptorPool(gfx->device, job->pool, NULL);
	gfx_free_buffer(gfx, job->output);
	vkDestroyPipeline(gfx->device, job->pipeline, NULL);
}
