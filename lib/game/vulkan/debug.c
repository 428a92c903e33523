// SPDX-License-Identifier: MIT
/* Names and labels, from VK_EXT_debug_utils and the older VK_EXT_debug_marker. */
#include <stdlib.h>

#include "layer.h"

#define MAX_LABELS 32

/* The outermost label is often just the frame, and its passes come next. */
#define PASS_DEPTH 2

/* The open labels of a queue or a command buffer, which one thread uses at a time. */
struct labels {
	struct entry entry;
	uint32_t depth; /* may pass MAX_LABELS: the deeper ones are written as instants */
	uint64_t spans[MAX_LABELS];
};

static void set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
	static const VkObjectType kept[OBJECT_TYPES] = {
		[OBJECT_DEVICE] = VK_OBJECT_TYPE_DEVICE,
		[OBJECT_QUEUE] = VK_OBJECT_TYPE_QUEUE,
		[OBJECT_SWAPCHAIN] = VK_OBJECT_TYPE_SWAPCHAIN_KHR,
		[OBJECT_MEMORY] = VK_OBJECT_TYPE_DEVICE_MEMORY,
		[OBJECT_BUFFER] = VK_OBJECT_TYPE_BUFFER,
		[OBJECT_IMAGE] = VK_OBJECT_TYPE_IMAGE,
		[OBJECT_PIPELINE] = VK_OBJECT_TYPE_PIPELINE,
	};

	for (int i = 0; i < OBJECT_TYPES; i++)
		if (kept[i] == type)
			object_name(device, i, handle, name);
}

static VkResult set_object_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
	struct device *device = device_of(handle);

	set_name(device, info->objectType, info->objectHandle, info->pObjectName);
	return device->next.SetDebugUtilsObjectNameEXT(handle, info);
}

/* The two extensions number the core objects alike. */
static VkResult set_marker_name(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info)
{
	struct device *device = device_of(handle);
	VkObjectType type = (VkObjectType)info->objectType;

	if (info->objectType == VK_DEBUG_REPORT_OBJECT_TYPE_SWAPCHAIN_KHR_EXT)
		type = VK_OBJECT_TYPE_SWAPCHAIN_KHR;
	set_name(device, type, info->object, info->pObjectName);
	return device->next.DebugMarkerSetObjectNameEXT(handle, info);
}

static void insert_label(struct katra_resource owner, const char *name)
{
	if (recording())
		emit_named(KIND(VK_LABEL), KATRA_PHASE_INSTANT, 0, owner, name, 0);
}

static void push_label(struct device *device, const void *handle, struct katra_resource owner,
		       const char *name)
{
	struct labels *labels = table_get(&device->labels, DISPATCHABLE(handle));
	uint64_t span = 0;

	if (!labels) {
		labels = recording() ? calloc(1, sizeof(*labels)) : NULL;
		if (!labels)
			return;
		labels->entry.handle = DISPATCHABLE(handle);
		table_add(&device->labels, &labels->entry);
	}
	if (labels->depth++ >= MAX_LABELS) {
		insert_label(owner, name);
		return;
	}
	if (recording()) {
		span = katra_span_id();
		emit_named(KIND(VK_LABEL), KATRA_PHASE_BEGIN, span, owner, name, 0);
	}
	labels->spans[labels->depth - 1] = span;
}

/* Returns false if none was open, as when an earlier command buffer began the label. */
static bool pop_label(struct device *device, const void *handle, struct katra_resource owner)
{
	struct labels *labels = table_get(&device->labels, DISPATCHABLE(handle));

	if (!labels)
		return false;
	if (--labels->depth < MAX_LABELS && labels->spans[labels->depth] && recording())
		katra_write_event(&(struct katra_event){
			.kind = KIND(VK_LABEL),
			.phase = KATRA_PHASE_END,
			.span = labels->spans[labels->depth],
			.resource = owner,
		});
	if (!labels->depth)
		free(table_remove(&device->labels, DISPATCHABLE(handle)));
	return true;
}

void labels_close(struct device *device, VkCommandBuffer commands)
{
	while (pop_label(device, commands, COMMANDS(commands)))
		;
}

static void queue_begin_label(VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
	struct device *device = device_of(queue);

	push_label(device, queue, RESOURCE(QUEUE, queue_id(device, queue)), label->pLabelName);
	device->next.QueueBeginDebugUtilsLabelEXT(queue, label);
}

static void queue_end_label(VkQueue queue)
{
	struct device *device = device_of(queue);

	device->next.QueueEndDebugUtilsLabelEXT(queue);
	pop_label(device, queue, RESOURCE(QUEUE, queue_id(device, queue)));
}

static void queue_insert_label(VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
	struct device *device = device_of(queue);

	insert_label(RESOURCE(QUEUE, queue_id(device, queue)), label->pLabelName);
	device->next.QueueInsertDebugUtilsLabelEXT(queue, label);
}

static void push_command_label(struct device *device, VkCommandBuffer commands, const char *name)
{
	const struct labels *open;

	push_label(device, commands, COMMANDS(commands), name);
	open = recording() ? table_get(&device->labels, DISPATCHABLE(commands)) : NULL;
	if (open && open->depth <= PASS_DEPTH)
		passes_add(device, commands, name);
}

static void cmd_begin_label(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label)
{
	struct device *device = device_of(commands);

	push_command_label(device, commands, label->pLabelName);
	device->next.CmdBeginDebugUtilsLabelEXT(commands, label);
}

static void cmd_end_label(VkCommandBuffer commands)
{
	struct device *device = device_of(commands);

	device->next.CmdEndDebugUtilsLabelEXT(commands);
	pop_label(device, commands, COMMANDS(commands));
}

static void cmd_insert_label(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label)
{
	insert_label(COMMANDS(commands), label->pLabelName);
	device_of(commands)->next.CmdInsertDebugUtilsLabelEXT(commands, label);
}

static void cmd_begin_marker(VkCommandBuffer commands, const VkDebugMarkerMarkerInfoEXT *marker)
{
	struct device *device = device_of(commands);

	push_command_label(device, commands, marker->pMarkerName);
	device->next.CmdDebugMarkerBeginEXT(commands, marker);
}

static void cmd_end_marker(VkCommandBuffer commands)
{
	struct device *device = device_of(commands);

	device->next.CmdDebugMarkerEndEXT(commands);
	pop_label(device, commands, COMMANDS(commands));
}

static void cmd_insert_marker(VkCommandBuffer commands, const VkDebugMarkerMarkerInfoEXT *marker)
{
	insert_label(COMMANDS(commands), marker->pMarkerName);
	device_of(commands)->next.CmdDebugMarkerInsertEXT(commands, marker);
}

const struct hook debug_hooks[] = {
	HOOK(SetDebugUtilsObjectNameEXT, set_object_name, KATRA_GROUP_VULKAN),
	HOOK(QueueBeginDebugUtilsLabelEXT, queue_begin_label, KATRA_GROUP_VULKAN),
	HOOK(QueueEndDebugUtilsLabelEXT, queue_end_label, KATRA_GROUP_VULKAN),
	HOOK(QueueInsertDebugUtilsLabelEXT, queue_insert_label, KATRA_GROUP_VULKAN),
	HOOK(CmdBeginDebugUtilsLabelEXT, cmd_begin_label, KATRA_GROUP_VULKAN),
	HOOK(CmdEndDebugUtilsLabelEXT, cmd_end_label, KATRA_GROUP_VULKAN),
	HOOK(CmdInsertDebugUtilsLabelEXT, cmd_insert_label, KATRA_GROUP_VULKAN),
	HOOK(DebugMarkerSetObjectNameEXT, set_marker_name, KATRA_GROUP_VULKAN),
	HOOK(CmdDebugMarkerBeginEXT, cmd_begin_marker, KATRA_GROUP_VULKAN),
	HOOK(CmdDebugMarkerEndEXT, cmd_end_marker, KATRA_GROUP_VULKAN),
	HOOK(CmdDebugMarkerInsertEXT, cmd_insert_marker, KATRA_GROUP_VULKAN),
	{},
};
