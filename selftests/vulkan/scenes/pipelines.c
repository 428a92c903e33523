// SPDX-License-Identifier: MIT
#include "scene.h"

#define PART(name) VK_GRAPHICS_PIPELINE_LIBRARY_##name##_BIT_EXT

static const VkFormat colour_format = VK_FORMAT_R8G8B8A8_UNORM;
static const VkPipelineRenderingCreateInfo rendering = { GFX_TYPE(PIPELINE_RENDERING_CREATE_INFO),
							 .colorAttachmentCount = 1,
							 .pColorAttachmentFormats =
								 &colour_format };

static VkGraphicsPipelineCreateInfo plain_info(struct gfx *gfx)
{
	static const VkViewport viewport = { 0, 0, 16, 16, 0, 1 };
	static const VkRect2D scissor = { .extent = { 16, 16 } };
	static const VkPipelineColorBlendAttachmentState attachment = { .colorWriteMask = 0xf };
	static const VkPipelineVertexInputStateCreateInfo input = { GFX_TYPE(
		PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO) };
	static const VkPipelineInputAssemblyStateCreateInfo assembly = {
		GFX_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
		.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
	};
	static const VkPipelineViewportStateCreateInfo view = {
		GFX_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1, &viewport, 1, &scissor
	};
	static const VkPipelineRasterizationStateCreateInfo raster = {
		GFX_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1
	};
	static const VkPipelineMultisampleStateCreateInfo samples = {
		GFX_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = 1
	};
	static const VkPipelineDepthStencilStateCreateInfo depth = { GFX_TYPE(
		PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO) };
	static const VkPipelineColorBlendStateCreateInfo blend = {
		GFX_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
		.pAttachments = &attachment
	};

	return (VkGraphicsPipelineCreateInfo){
		GFX_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
		.pNext = &rendering,
		.pVertexInputState = &input,
		.pInputAssemblyState = &assembly,
		.pViewportState = &view,
		.pRasterizationState = &raster,
		.pMultisampleState = &samples,
		.pDepthStencilState = &depth,
		.pColorBlendState = &blend,
		.layout = gfx->layout,
	};
}

static VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, VkShaderModule module)
{
	return (VkPipelineShaderStageCreateInfo){ GFX_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
						  .stage = stage, .module = module,
						  .pName = "main" };
}

static VkPipeline create_graphics(struct gfx *gfx, const VkGraphicsPipelineCreateInfo *info)
{
	VkPipeline pipeline;

	GFX_CHECK(vkCreateGraphicsPipelines(gfx->device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
	return pipeline;
}

VkPipeline create_plain_pipeline(struct gfx *gfx)
{
	VkShaderModule vertex = gfx_shader(gfx, gfx_plain_vert);
	VkShaderModule fragment = gfx_shader(gfx, gfx_plain_frag);
	VkPipelineShaderStageCreateInfo stages[] = { stage_of(VK_SHADER_STAGE_VERTEX_BIT, vertex),
						     stage_of(VK_SHADER_STAGE_FRAGMENT_BIT,
							      fragment) };
	VkGraphicsPipelineCreateInfo info = plain_info(gfx);
	VkPipeline pipeline;

	info.stageCount = 2;
	info.pStages = stages;
	pipeline = create_graphics(gfx, &info);
	vkDestroyShaderModule(gfx->device, vertex, NULL);
	vkDestroyShaderModule(gfx->device, fragment, NULL);
	return pipeline;
}

/* As DXVK does it: the code is in the stage, with no module. */
static VkPipeline create_library(struct gfx *gfx, VkFlags parts, VkShaderStageFlagBits bit,
				 const struct gfx_spirv *spirv)
{
	VkGraphicsPipelineLibraryCreateInfoEXT library = {
		GFX_TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), (void *)&rendering, parts
	};
	VkShaderModuleCreateInfo code = { GFX_TYPE(SHADER_MODULE_CREATE_INFO),
					  .codeSize = spirv->size, .pCode = spirv->code };
	VkPipelineShaderStageCreateInfo stage = stage_of(bit, VK_NULL_HANDLE);
	VkGraphicsPipelineCreateInfo info = plain_info(gfx);

	stage.pNext = &code;
	info.pNext = &library;
	info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
	info.stageCount = 1;
	info.pStages = &stage;
	return create_graphics(gfx, &info);
}

static void link_libraries(struct gfx *gfx)
{
	VkPipeline parts[2];
	VkPipelineLibraryCreateInfoKHR link = { GFX_TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR),
						.libraryCount = 2, .pLibraries = parts };
	VkGraphicsPipelineCreateInfo info = plain_info(gfx);

	parts[0] =
		create_library(gfx, PART(VERTEX_INPUT_INTERFACE) | PART(PRE_RASTERIZATION_SHADERS),
			       VK_SHADER_STAGE_VERTEX_BIT, &gfx_plain_vert);
	parts[1] = create_library(gfx, PART(FRAGMENT_SHADER) | PART(FRAGMENT_OUTPUT_INTERFACE),
				  VK_SHADER_STAGE_FRAGMENT_BIT, &gfx_plain_frag);
	info.pNext = &link;
	vkDestroyPipeline(gfx->device, create_graphics(gfx, &info), NULL);
	vkDestroyPipeline(gfx->device, parts[0], NULL);
	vkDestroyPipeline(gfx->device, parts[1], NULL);
}

/* The program asks for feedback on the first only. */
static void create_two(struct gfx *gfx)
{
	VkShaderModule module = gfx_shader(gfx, gfx_spin_comp);
	VkPipelineCreationFeedback whole = { 0 }, stage;
	VkPipelineCreationFeedbackCreateInfo feedback = {
		GFX_TYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO), NULL, &whole, 1, &stage
	};
	VkComputePipelineCreateInfo infos[2];
	VkPipeline made[2];

	infos[0] = infos[1] = (VkComputePipelineCreateInfo){
		GFX_TYPE(COMPUTE_PIPELINE_CREATE_INFO),
		.stage = stage_of(VK_SHADER_STAGE_COMPUTE_BIT, module), .layout = gfx->layout
	};
	infos[0].pNext = &feedback;
	infos[0].flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
	GFX_CHECK(vkCreateComputePipelines(gfx->device, VK_NULL_HANDLE, 2, infos, NULL, made));
	fact("duration", whole.duration);
	fact("untouched", infos[0].pNext == &feedback && !feedback.pNext && !infos[1].pNext);
	gfx_name(gfx, VK_OBJECT_TYPE_PIPELINE, (uint64_t)made[1], "second");
	vkDestroyPipeline(gfx->device, made[0], NULL);
	vkDestroyPipeline(gfx->device, made[1], NULL);
	vkDestroyShaderModule(gfx->device, module, NULL);
}

static void state_code(const char *name, struct gfx_spirv spirv)
{
	for (size_t i = 0; i < spirv.size / 4; i++)
		fact(name, spirv.code[i]);
}

void scene_pipelines(struct gfx *gfx)
{
	state_code("vert", gfx_plain_vert);
	state_code("frag", gfx_plain_frag);
	state_code("comp", gfx_spin_comp);
	vkDestroyPipeline(gfx->device, create_plain_pipeline(gfx), NULL);
	create_two(gfx);
	link_libraries(gfx);
}
