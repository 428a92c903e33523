// SPDX-License-Identifier: MIT
/* Pipeline creation, with the driver's feedback on whether it had to compile. */
#include <stdlib.h>
#include <string.h>

#include "layer.h"

/* What the three kinds of create info have in common, and what the layer adds to one. */
struct pipeline {
	uint64_t flags, hash;
	const VkPipelineShaderStageCreateInfo *stages;
	uint32_t stage_count;
	const VkPipelineLibraryCreateInfoKHR *libraries;
	bool stages_ignored; /* the create info's count of them may be anything */

	uint64_t *hashes; /* of the stages, then of the libraries */
	VkPipelineCreationFeedback *own_feedback; /* for the whole, then for each stage */
	VkPipelineCreationFeedbackCreateInfo request;
	const VkPipelineCreationFeedback *feedback; /* the layer's or the program's */
};

struct creation {
	struct device *device;
	enum katra_vk_pipeline_type type;
	uint32_t count;
	bool has_cache; /* the feedback says nothing of the driver's own */
	struct pipeline *pipelines; /* NULL when out of memory */
	void *copies; /* of the create infos, with requests for feedback */
	union katra_vulkan_view arguments;
	struct call call;
};

/* A creation that the driver has left to the threads which join the operation. */
struct deferred {
	struct entry entry;
	union katra_vulkan_view arguments;
};

static const size_t info_sizes[] = {
	[KATRA_VK_PIPELINE_GRAPHICS] = sizeof(VkGraphicsPipelineCreateInfo),
	[KATRA_VK_PIPELINE_COMPUTE] = sizeof(VkComputePipelineCreateInfo),
	[KATRA_VK_PIPELINE_RAY_TRACING] = sizeof(VkRayTracingPipelineCreateInfoKHR),
};

static uint64_t flags_of(const void *chain, VkPipelineCreateFlags flags)
{
	const VkPipelineCreateFlags2CreateInfoKHR *wide =
		chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);

	return wide ? wide->flags : flags;
}

/* A library without shaders, and a link of libraries, may leave garbage in pStages. */
static void read_graphics(struct pipeline *pipeline, const VkGraphicsPipelineCreateInfo *info)
{
	const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
		CHAINED(info, GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
	bool has_shaders;

	pipeline->flags = flags_of(info->pNext, info->flags);
	pipeline->libraries = CHAINED(info, PIPELINE_LIBRARY_CREATE_INFO_KHR);
	if (parts)
		has_shaders = parts->flags &
			      (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
			       VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
	else
		has_shaders = !(pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
			      !(pipeline->libraries && pipeline->libraries->libraryCount);
	pipeline->stages = info->pStages;
	pipeline->stage_count = has_shaders ? info->stageCount : 0;
	pipeline->stages_ignored = pipeline->stage_count != info->stageCount;
}

static void read_compute(struct pipeline *pipeline, const VkComputePipelineCreateInfo *info)
{
	pipeline->flags = flags_of(info->pNext, info->flags);
	pipeline->stages = &info->stage;
	pipeline->stage_count = 1;
}

static void read_ray_tracing(struct pipeline *pipeline,
			     const VkRayTracingPipelineCreateInfoKHR *info)
{
	pipeline->flags = flags_of(info->pNext, info->flags);
	pipeline->stages = info->pStages;
	pipeline->stage_count = info->stageCount;
	pipeline->libraries = info->pLibraryInfo;
}

static void hash_pipeline(struct device *device, struct pipeline *pipeline)
{
	uint32_t libraries = pipeline->libraries ? pipeline->libraries->libraryCount : 0;
	uint32_t count = 0;

	pipeline->hashes = calloc(pipeline->stage_count + libraries + 1, sizeof(uint64_t));
	if (!pipeline->hashes)
		return;
	for (uint32_t i = 0; i < pipeline->stage_count; i++)
		pipeline->hashes[count++] = shader_hash(device, &pipeline->stages[i]);
	for (uint32_t i = 0; i < libraries; i++) {
		struct object *library = object_get(device, OBJECT_PIPELINE,
						    HANDLE(pipeline->libraries->pLibraries[i]));

		pipeline->hashes[count++] = library ? library->hash : 0;
	}
	pipeline->hash = katra_hash(pipeline->hashes, count * sizeof(uint64_t));
}

/* Older drivers write feedback for every stage, whatever count they are given. */
static void request_feedback(struct pipeline *pipeline, VkBaseInStructure *copy)
{
	const VkPipelineCreationFeedbackCreateInfo *existing =
		CHAINED(copy, PIPELINE_CREATION_FEEDBACK_CREATE_INFO);

	if (existing) {
		pipeline->feedback = existing->pPipelineCreationFeedback;
		return;
	}
	if (pipeline->stages_ignored)
		return;
	pipeline->own_feedback = calloc(1 + pipeline->stage_count, sizeof(*pipeline->own_feedback));
	if (!pipeline->own_feedback)
		return;
	pipeline->request = (VkPipelineCreationFeedbackCreateInfo){
		.sType = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
		.pNext = copy->pNext,
		.pPipelineCreationFeedback = pipeline->own_feedback,
		.pipelineStageCreationFeedbackCount = pipeline->stage_count,
		.pPipelineStageCreationFeedbacks = pipeline->own_feedback + 1,
	};
	copy->pNext = (const void *)&pipeline->request;
	pipeline->feedback = pipeline->own_feedback;
}

static void read_infos(struct creation *creation, const char *infos)
{
	uint64_t shared_flags = UINT64_MAX;

	for (uint32_t i = 0; i < creation->count; i++) {
		struct pipeline *pipeline = &creation->pipelines[i];
		const void *info = infos + i * info_sizes[creation->type];

		if (creation->type == KATRA_VK_PIPELINE_GRAPHICS)
			read_graphics(pipeline, info);
		else if (creation->type == KATRA_VK_PIPELINE_COMPUTE)
			read_compute(pipeline, info);
		else
			read_ray_tracing(pipeline, info);
		hash_pipeline(creation->device, pipeline);
		shared_flags &= pipeline->flags;
	}
	creation->arguments.compile.flags = shared_flags;
	creation->arguments.compile.first_hash = creation->pipelines[0].hash;
}

/* Returns the create infos to pass on. @may_copy is false if they must outlive the call. */
static const void *begin_creation(struct creation *creation, VkDevice handle, VkPipelineCache cache,
				  enum katra_vk_pipeline_type type, uint32_t count,
				  const void *infos, bool may_copy)
{
	struct device *device = device_of(handle);
	size_t size = info_sizes[type];

	*creation = (struct creation){ device, type, count, cache != VK_NULL_HANDLE,
				       .arguments.compile = { .type = type, .pipelines = count } };
	creation->pipelines = count ? calloc(count, sizeof(struct pipeline)) : NULL;
	if (creation->pipelines) {
		read_infos(creation, infos);
		if (may_copy && device->has_feedback && recording())
			creation->copies = calloc(count, size);
	}
	if (creation->copies) {
		infos = memcpy(creation->copies, infos, count * size);
		for (uint32_t i = 0; i < count; i++)
			request_feedback(&creation->pipelines[i], creation->copies + i * size);
	}
	objects_catch_up(device);
	creation->call = call_begin(CALL(VK_PIPELINE_CREATE, PIPELINE_CREATE), NO_RESOURCE,
				    &creation->arguments);
	return infos;
}

static void send_lookup(const struct creation *creation, const struct pipeline *pipeline,
			uint64_t id, bool hit, union katra_vulkan_view *totals)
{
	struct katra_cache_payload lookup = { KATRA_CACHE_PIPELINE, hit, .key = pipeline->hash };

	if (!creation->has_cache)
		return;
	emit_payload(hit ? KIND(CACHE_HIT) : KIND(CACHE_MISS), RESOURCE(PIPELINE, id),
		     creation->call.span, KATRA_PAYLOAD_CACHE, &lookup);
	totals->compile_end.cache_hits += hit;
	totals->compile_end.cache_misses += !hit;
}

static void send_pipeline(const struct creation *creation, const struct pipeline *pipeline,
			  uint64_t id, union katra_vulkan_view *totals)
{
	const VkPipelineCreationFeedback *feedback = pipeline->feedback;
	bool valid = feedback && feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT;

	emit_values(CALL(PIPELINE_CREATE, PIPELINE_CREATE), RESOURCE(PIPELINE, id),
		    creation->call.span,
		    VIEW(pipeline, .type = creation->type, .hash = pipeline->hash,
			 .duration_ns = valid ? feedback->duration : 0, .flags = pipeline->flags));
	for (uint32_t i = 0; pipeline->hashes && i < pipeline->stage_count; i++)
		emit_payload(KIND(VK_PIPELINE_STAGE), RESOURCE(PIPELINE, id), creation->call.span,
			     KATRA_PAYLOAD_SHADER,
			     &(struct katra_shader_payload){
				     .stage = shader_stage(pipeline->stages[i].stage),
				     .output_hash = pipeline->hashes[i],
			     });
	if (valid)
		send_lookup(
			creation, pipeline, id,
			feedback->flags &
				VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT,
			totals);
	totals->compile_end.pipelines++;
}

static uint64_t add_pipeline(struct device *device, VkPipeline handle, uint64_t hash)
{
	struct object *object = object_new(OBJECT_PIPELINE, object_new_id(), 0);

	if (!object)
		return 0;
	object->hash = hash;
	object_add(device, object, HANDLE(handle));
	return object->id;
}

static void note_results(const struct creation *creation, VkResult result, const VkPipeline *made,
			 union katra_vulkan_view *totals)
{
	bool send = creation->call.span && recording();

	for (uint32_t i = 0; i < creation->count; i++) {
		const struct pipeline *pipeline = &creation->pipelines[i];

		if (made[i]) {
			uint64_t id = add_pipeline(creation->device, made[i], pipeline->hash);

			if (send)
				send_pipeline(creation, pipeline, id, totals);
			continue;
		}
		if (send && result == VK_PIPELINE_COMPILE_REQUIRED)
			send_lookup(creation, pipeline, 0, false, totals);
		if (pipeline->flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT)
			break;
	}
}

static VkResult end_creation(struct creation *creation, VkResult result, const VkPipeline *made)
{
	union katra_vulkan_view totals = { 0 };

	if (creation->pipelines && result != VK_OPERATION_DEFERRED_KHR)
		note_results(creation, result, made, &totals);
	call_end_with(&creation->call, result, &totals);
	for (uint32_t i = 0; creation->pipelines && i < creation->count; i++) {
		free(creation->pipelines[i].hashes);
		free(creation->pipelines[i].own_feedback);
	}
	free(creation->pipelines);
	free(creation->copies);
	return result;
}

static VkResult create_graphics(VkDevice handle, VkPipelineCache cache, uint32_t count,
				const VkGraphicsPipelineCreateInfo *infos,
				const VkAllocationCallbacks *allocator, VkPipeline *out)
{
	struct creation creation;
	VkResult result;

	infos = begin_creation(&creation, handle, cache, KATRA_VK_PIPELINE_GRAPHICS, count, infos,
			       true);
	result = creation.device->next.CreateGraphicsPipelines(handle, cache, count, infos,
							       allocator, out);
	return end_creation(&creation, result, out);
}

static VkResult create_compute(VkDevice handle, VkPipelineCache cache, uint32_t count,
			       const VkComputePipelineCreateInfo *infos,
			       const VkAllocationCallbacks *allocator, VkPipeline *out)
{
	struct creation creation;
	VkResult result;

	infos = begin_creation(&creation, handle, cache, KATRA_VK_PIPELINE_COMPUTE, count, infos,
			       true);
	result = creation.device->next.CreateComputePipelines(handle, cache, count, infos,
							      allocator, out);
	return end_creation(&creation, result, out);
}

static void note_deferred(const struct creation *creation, VkDeferredOperationKHR operation)
{
	struct deferred *deferred = malloc(sizeof(*deferred));

	free(table_remove(&creation->device->deferred, HANDLE(operation)));
	if (!deferred)
		return;
	deferred->entry.handle = HANDLE(operation);
	deferred->arguments = creation->arguments;
	table_add(&creation->device->deferred, &deferred->entry);
}

static VkResult create_ray_tracing(VkDevice handle, VkDeferredOperationKHR operation,
				   VkPipelineCache cache, uint32_t count,
				   const VkRayTracingPipelineCreateInfoKHR *infos,
				   const VkAllocationCallbacks *allocator, VkPipeline *out)
{
	struct creation creation;
	VkResult result;

	infos = begin_creation(&creation, handle, cache, KATRA_VK_PIPELINE_RAY_TRACING, count,
			       infos, !operation);
	result = creation.device->next.CreateRayTracingPipelinesKHR(handle, operation, cache, count,
								    infos, allocator, out);
	if (result == VK_OPERATION_DEFERRED_KHR)
		note_deferred(&creation, operation);
	return end_creation(&creation, result, out);
}

static VkResult join_deferred(VkDevice handle, VkDeferredOperationKHR operation)
{
	struct device *device = device_of(handle);
	struct deferred *deferred = table_get(&device->deferred, HANDLE(operation));
	struct call call = { 0 };

	if (deferred)
		call = call_begin(CALL(VK_PIPELINE_CREATE, PIPELINE_CREATE), NO_RESOURCE,
				  &deferred->arguments);
	return call_end(&call, device->next.DeferredOperationJoinKHR(handle, operation));
}

static void destroy_deferred(VkDevice handle, VkDeferredOperationKHR operation,
			     const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	free(table_remove(&device->deferred, HANDLE(operation)));
	device->next.DestroyDeferredOperationKHR(handle, operation, allocator);
}

static void destroy_pipeline(VkDevice handle, VkPipeline pipeline,
			     const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	object_remove(device, OBJECT_PIPELINE, HANDLE(pipeline));
	device->next.DestroyPipeline(handle, pipeline, allocator);
}

const struct hook pipeline_hooks[] = {
	HOOK(CreateGraphicsPipelines, create_graphics, KATRA_GROUP_VULKAN),
	HOOK(CreateComputePipelines, create_compute, KATRA_GROUP_VULKAN),
	HOOK(CreateRayTracingPipelinesKHR, create_ray_tracing, KATRA_GROUP_VULKAN),
	HOOK(DeferredOperationJoinKHR, join_deferred, KATRA_GROUP_VULKAN),
	HOOK(DestroyDeferredOperationKHR, destroy_deferred, KATRA_GROUP_VULKAN),
	HOOK(DestroyPipeline, destroy_pipeline, KATRA_GROUP_VULKAN),
	{},
};
