// SPDX-License-Identifier: MIT
/* The Vulkan objects that time a queue. They are made below the layer, and give no events. */
#include "gpu.h"

#define RESULTS_SIZE (2 * sizeof(struct timestamp))
#define NOT_WRITTEN UINT64_MAX

/* Reading from the GPU's own memory would cross the bus, so system memory is preferred. */
static int readable_type(const struct device *device, uint32_t allowed)
{
	const VkFlags needed =
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
	int found = -1;

	for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
		VkFlags flags = device->memory.memoryTypes[i].propertyFlags;

		if (!(allowed & 1U << i) || (flags & needed) != needed ||
		    flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD)
			continue;
		if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
			return i;
		if (found < 0)
			found = i;
	}
	return found;
}

/* A call that fails leaves its output undefined, so a handle is kept only on success. */
static bool create_results(struct device *device, struct bracket_pool *pool)
{
	const struct device_functions *vk = &device->next;
	VkBufferCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.size = MAX_BRACKETS * RESULTS_SIZE,
		.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	};
	VkMemoryAllocateInfo allocation = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO };
	VkMemoryRequirements needs;
	VkDeviceMemory memory;
	VkBuffer buffer;
	int type;

	if (vk->CreateBuffer(device->handle, &info, NULL, &buffer))
		return false;
	pool->buffer = buffer;
	vk->GetBufferMemoryRequirements(device->handle, buffer, &needs);
	type = readable_type(device, needs.memoryTypeBits);
	allocation.allocationSize = needs.size;
	allocation.memoryTypeIndex = type;
	if (type < 0 || vk->AllocateMemory(device->handle, &allocation, NULL, &memory))
		return false;
	pool->memory = memory;
	return !vk->BindBufferMemory(device->handle, buffer, memory, 0) &&
	       !vk->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, (void **)&pool->results);
}

bool bracket_pool_init(struct device *device, struct bracket_pool *pool, uint32_t family)
{
	VkCommandPoolCreateInfo commands_info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
		.queueFamilyIndex = family,
	};
	VkQueryPoolCreateInfo queries_info = {
		.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
		.queryType = VK_QUERY_TYPE_TIMESTAMP,
		.queryCount = 2 * MAX_BRACKETS,
	};
	VkCommandPool commands;
	VkQueryPool queries;

	if (device->next.CreateCommandPool(device->handle, &commands_info, NULL, &commands))
		return false;
	pool->commands = commands;
	if (device->next.CreateQueryPool(device->handle, &queries_info, NULL, &queries))
		return false;
	pool->queries = queries;
	return create_results(device, pool);
}

void bracket_pool_destroy(struct device *device, struct bracket_pool *pool)
{
	device->next.DestroyCommandPool(device->handle, pool->commands, NULL);
	device->next.DestroyQueryPool(device->handle, pool->queries, NULL);
	device->next.DestroyBuffer(device->handle, pool->buffer, NULL);
	device->next.FreeMemory(device->handle, pool->memory, NULL);
}

/* A bracket is used again once its results are in, which is before its batch formally ends. */
static bool begin_commands(struct device *device, VkCommandBuffer commands)
{
	VkCommandBufferBeginInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
		.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
	};

	return !device->set_loader_data(device->handle, commands) &&
	       !device->next.BeginCommandBuffer(commands, &info);
}

static bool record_before(struct device *device, const struct bracket_pool *pool,
			  VkCommandBuffer commands)
{
	const struct device_functions *vk = &device->next;
	uint32_t query = 2 * pool->count;

	if (!begin_commands(device, commands))
		return false;
	vk->CmdResetQueryPool(commands, pool->queries, query, 2);
	vk->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool->queries, query);
	return !vk->EndCommandBuffer(commands);
}

static bool record_after(struct device *device, const struct bracket_pool *pool,
			 VkCommandBuffer commands)
{
	const struct device_functions *vk = &device->next;
	VkBufferMemoryBarrier written = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
		.srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
		.srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.buffer = pool->buffer,
		.offset = pool->count * RESULTS_SIZE,
		.size = RESULTS_SIZE,
	};
	uint32_t query = 2 * pool->count;

	if (!begin_commands(device, commands))
		return false;
	vk->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool->queries,
			      query + 1);
	vk->CmdCopyQueryPoolResults(commands, pool->queries, query, 2, pool->buffer, written.offset,
				    sizeof(struct timestamp),
				    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT |
					    VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
	vk->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
			       VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
			       NULL, 1, &written, 0, NULL);
	return !vk->EndCommandBuffer(commands);
}

struct bracket *bracket_new(struct device *device, struct bracket_pool *pool)
{
	VkCommandBufferAllocateInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
		.commandPool = pool->commands,
		.commandBufferCount = 2,
	};
	VkCommandBuffer commands[2];
	struct bracket *bracket;

	if (pool->count == MAX_BRACKETS ||
	    device->next.AllocateCommandBuffers(device->handle, &info, commands))
		return NULL;
	if (!record_before(device, pool, commands[0]) || !record_after(device, pool, commands[1])) {
		device->next.FreeCommandBuffers(device->handle, pool->commands, 2, commands);
		return NULL;
	}
	bracket = &pool->brackets[pool->count];
	bracket->before = commands[0];
	bracket->after = commands[1];
	bracket->results = pool->results + (size_t)2 * pool->count++;
	return bracket;
}

void bracket_clear(struct bracket *bracket)
{
	bracket->results[0] = bracket->results[1] = (struct timestamp){ .ticks = NOT_WRITTEN };
}

/* The GPU writes the words in no set order, so each must have changed. */
static bool read_timestamp(const struct timestamp *timestamp, uint64_t *ticks)
{
	if (!load_acquire(&timestamp->available))
		return false;
	*ticks = load_acquire(&timestamp->ticks);
	return *ticks != NOT_WRITTEN;
}

bool bracket_read(const struct bracket *bracket, uint64_t *start, uint64_t *end)
{
	return read_timestamp(&bracket->results[1], end) &&
	       read_timestamp(&bracket->results[0], start);
}
