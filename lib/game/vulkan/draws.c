// SPDX-License-Identifier: MIT
/* Draws and dispatches. */
#include "layer.h"

#define INDEXED KATRA_VK_COMMAND_INDEXED
#define INDIRECT KATRA_VK_COMMAND_INDIRECT
#define MESH KATRA_VK_COMMAND_MESH
#define RAYS KATRA_VK_COMMAND_RAYS

static void note_draw(VkCommandBuffer commands, uint32_t vertices, uint32_t instances,
		      uint32_t draws, uint32_t flags)
{
	if (recording_commands())
		emit_values(CALL(GPU_DRAW, OTHER), COMMANDS(commands), 0,
			    VIEW(draw, .vertices = vertices, .instances = instances, .draws = draws,
				 .flags = flags));
}

static void note_dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z,
			  uint32_t flags)
{
	if (recording_commands())
		emit_values(CALL(GPU_COMPUTE_DISPATCH, OTHER), COMMANDS(commands), 0,
			    VIEW(dispatch, .x = x, .y = y, .z = z, .flags = flags));
}

static void draw(VkCommandBuffer commands, uint32_t vertices, uint32_t instances, uint32_t first,
		 uint32_t first_instance)
{
	note_draw(commands, vertices, instances, 1, 0);
	device_of(commands)->next.CmdDraw(commands, vertices, instances, first, first_instance);
}

static void draw_indexed(VkCommandBuffer commands, uint32_t indices, uint32_t instances,
			 uint32_t first, int32_t vertex_offset, uint32_t first_instance)
{
	note_draw(commands, indices, instances, 1, INDEXED);
	device_of(commands)->next.CmdDrawIndexed(commands, indices, instances, first, vertex_offset,
						 first_instance);
}

static void draw_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
			  uint32_t draws, uint32_t stride)
{
	note_draw(commands, 0, 0, draws, INDIRECT);
	device_of(commands)->next.CmdDrawIndirect(commands, buffer, offset, draws, stride);
}

static void draw_indexed_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
				  uint32_t draws, uint32_t stride)
{
	note_draw(commands, 0, 0, draws, INDEXED | INDIRECT);
	device_of(commands)->next.CmdDrawIndexedIndirect(commands, buffer, offset, draws, stride);
}

static void draw_indirect_count(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
				VkBuffer count_buffer, VkDeviceSize count_offset, uint32_t draws,
				uint32_t stride)
{
	note_draw(commands, 0, 0, draws, INDIRECT);
	device_of(commands)->next.CmdDrawIndirectCount(commands, buffer, offset, count_buffer,
						       count_offset, draws, stride);
}

static void draw_indexed_indirect_count(VkCommandBuffer commands, VkBuffer buffer,
					VkDeviceSize offset, VkBuffer count_buffer,
					VkDeviceSize count_offset, uint32_t draws, uint32_t stride)
{
	note_draw(commands, 0, 0, draws, INDEXED | INDIRECT);
	device_of(commands)->next.CmdDrawIndexedIndirectCount(
		commands, buffer, offset, count_buffer, count_offset, draws, stride);
}

static void draw_multi(VkCommandBuffer commands, uint32_t draws, const VkMultiDrawInfoEXT *list,
		       uint32_t instances, uint32_t first_instance, uint32_t stride)
{
	note_draw(commands, 0, instances, draws, 0);
	device_of(commands)->next.CmdDrawMultiEXT(commands, draws, list, instances, first_instance,
						  stride);
}

static void draw_multi_indexed(VkCommandBuffer commands, uint32_t draws,
			       const VkMultiDrawIndexedInfoEXT *list, uint32_t instances,
			       uint32_t first_instance, uint32_t stride,
			       const int32_t *vertex_offset)
{
	note_draw(commands, 0, instances, draws, INDEXED);
	device_of(commands)->next.CmdDrawMultiIndexedEXT(commands, draws, list, instances,
							 first_instance, stride, vertex_offset);
}

static void draw_mesh(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
	note_draw(commands, 0, 0, 1, MESH);
	device_of(commands)->next.CmdDrawMeshTasksEXT(commands, x, y, z);
}

static void draw_mesh_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
			       uint32_t draws, uint32_t stride)
{
	note_draw(commands, 0, 0, draws, MESH | INDIRECT);
	device_of(commands)->next.CmdDrawMeshTasksIndirectEXT(commands, buffer, offset, draws,
							      stride);
}

static void draw_mesh_indirect_count(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
				     VkBuffer count_buffer, VkDeviceSize count_offset,
				     uint32_t draws, uint32_t stride)
{
	note_draw(commands, 0, 0, draws, MESH | INDIRECT);
	device_of(commands)->next.CmdDrawMeshTasksIndirectCountEXT(
		commands, buffer, offset, count_buffer, count_offset, draws, stride);
}

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
	note_dispatch(commands, x, y, z, 0);
	device_of(commands)->next.CmdDispatch(commands, x, y, z);
}

static void dispatch_base(VkCommandBuffer commands, uint32_t base_x, uint32_t base_y,
			  uint32_t base_z, uint32_t x, uint32_t y, uint32_t z)
{
	note_dispatch(commands, x, y, z, 0);
	device_of(commands)->next.CmdDispatchBase(commands, base_x, base_y, base_z, x, y, z);
}

static void dispatch_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset)
{
	note_dispatch(commands, 0, 0, 0, INDIRECT);
	device_of(commands)->next.CmdDispatchIndirect(commands, buffer, offset);
}

static void trace_rays(VkCommandBuffer commands, const VkStridedDeviceAddressRegionKHR *raygen,
		       const VkStridedDeviceAddressRegionKHR *miss,
		       const VkStridedDeviceAddressRegionKHR *hit,
		       const VkStridedDeviceAddressRegionKHR *callable, uint32_t x, uint32_t y,
		       uint32_t z)
{
	note_dispatch(commands, x, y, z, RAYS);
	device_of(commands)->next.CmdTraceRaysKHR(commands, raygen, miss, hit, callable, x, y, z);
}

static void trace_rays_indirect(VkCommandBuffer commands,
				const VkStridedDeviceAddressRegionKHR *raygen,
				const VkStridedDeviceAddressRegionKHR *miss,
				const VkStridedDeviceAddressRegionKHR *hit,
				const VkStridedDeviceAddressRegionKHR *callable,
				VkDeviceAddress size)
{
	note_dispatch(commands, 0, 0, 0, RAYS | INDIRECT);
	device_of(commands)->next.CmdTraceRaysIndirectKHR(commands, raygen, miss, hit, callable,
							  size);
}

const struct hook draw_hooks[] = {
	HOOK(CmdDraw, draw, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawIndexed, draw_indexed, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawIndirect, draw_indirect, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawIndexedIndirect, draw_indexed_indirect, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawIndirectCount, draw_indirect_count, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawIndexedIndirectCount, draw_indexed_indirect_count, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawMultiEXT, draw_multi, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawMultiIndexedEXT, draw_multi_indexed, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawMeshTasksEXT, draw_mesh, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawMeshTasksIndirectEXT, draw_mesh_indirect, KATRA_GROUP_COMMANDS),
	HOOK(CmdDrawMeshTasksIndirectCountEXT, draw_mesh_indirect_count, KATRA_GROUP_COMMANDS),
	HOOK(CmdDispatch, dispatch, KATRA_GROUP_COMMANDS),
	HOOK(CmdDispatchBase, dispatch_base, KATRA_GROUP_COMMANDS),
	HOOK(CmdDispatchIndirect, dispatch_indirect, KATRA_GROUP_COMMANDS),
	HOOK(CmdTraceRaysKHR, trace_rays, KATRA_GROUP_COMMANDS),
	HOOK(CmdTraceRaysIndirectKHR, trace_rays_indirect, KATRA_GROUP_COMMANDS),
	{},
};
