/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Names for the values a, b, c and d of the raw, vulkan and d3d12 payloads, whose meaning depends
 * on the event. A view is a struct that lies over the payload, in a union at the end of this file:
 *
 *	union katra_vulkan_view view = { .heap = { .index = 1, .size = bytes } };
 *
 *	katra_emit_vulkan(kind, phase, span, &view.payload);
 *
 * Each view is as large as the payload, so that an initialiser sets every byte. A comment names
 * the kinds of event that have the views below it; one that ends in _end is for a span's end.
 */
#ifndef _UAPI_KATRA_VIEWS_H
#define _UAPI_KATRA_VIEWS_H

#include <katra/payloads.h>

/* The raw payload, in the module's events. See docs/reference/events.md. */

/* syscall */
struct katra_raw_syscall {
	__katra_s64 number;
	__aligned_u64 compat; /* 1 if it has its 32-bit number */
	__aligned_u64 argument; /* at the begin: the first */
	__katra_s64 result; /* at the end */
};

/* reclaim */
struct katra_raw_reclaim {
	__aligned_u64 order;
	__aligned_u64 cgroup; /* 1 for the limit of a cgroup */
	__aligned_u64 unused[2];
};

struct katra_raw_reclaim_end {
	__aligned_u64 pages;
	__aligned_u64 unused[3];
};

/* compaction */
struct katra_raw_compaction {
	__aligned_u64 synchronous;
	__aligned_u64 status; /* at the end */
	__aligned_u64 unused[2];
};

/* dma_fence_wait */
struct katra_raw_dma_fence {
	__aligned_u64 context, seqno;
	__aligned_u64 unused[2];
};

/* cpu_frequency */
struct katra_raw_frequency {
	__aligned_u64 khz, cpu;
	__aligned_u64 unused[2];
};

enum katra_overdue_state {
	KATRA_OVERDUE_ALIVE,
	KATRA_OVERDUE_EXITED, /* or it was told to, while it still presented */
	KATRA_OVERDUE_KILLED,
};

/* frame_overdue, which the recorder writes */
struct katra_raw_overdue {
	__aligned_u64 state; /* enum katra_overdue_state */
	__aligned_u64 unused[3];
};

/* signal_send */
struct katra_raw_signal {
	__aligned_u64 number;
	__aligned_u64 tid; /* of the thread that it is for; 0 for a whole process */
	__aligned_u64 pid;
	__aligned_u64 unused;
};

enum katra_waker_way {
	KATRA_WAKER_DIRECT,
	KATRA_WAKER_RELAYED, /* its signal was a request, which wineserver then passed on */
	KATRA_WAKER_GUESSED, /* it ended just before the wait did, and nothing else signalled */
	KATRA_WAKER_CREATOR,
};

/* waker. The times reach back from the event's. */
struct katra_raw_waker {
	__aligned_u64 tid;
	__aligned_u64 signal_age_ns;
	__aligned_u64 wait_age_ns;
	__aligned_u64 way;
};

enum katra_gpu_place {
	KATRA_PLACE_SYSTEM,
	KATRA_PLACE_VIDEO,
};

/* gpu_move */
struct katra_raw_move {
	__aligned_u64 from, to; /* enum katra_gpu_place */
	__aligned_u64 unused[2];
};

/* vblank */
struct katra_raw_vblank {
	__aligned_u64 crtc, sequence;
	__katra_s64 age_ns; /* from the driver's time for it to the record's */
	__aligned_u64 precise; /* 1 if the driver does not just take the interrupt's time */
};

#define KATRA_RAW_VIEWS(X)  \
	X(raw, syscall)     \
	X(raw, reclaim)     \
	X(raw, reclaim_end) \
	X(raw, compaction)  \
	X(raw, dma_fence)   \
	X(raw, frequency)   \
	X(raw, overdue)     \
	X(raw, waker)       \
	X(raw, move)        \
	X(raw, vblank)      \
	X(raw, signal)

/* The vulkan payload. A result is a VkResult. See docs/reference/vulkan.md and <katra/vulkan.h>. */

/* The end of any span that has no view of its own below. */
struct katra_vulkan_end {
	__s32 result;
	__u32 pad;
	__aligned_u64 unused[3];
};

/* vk_acquire */
struct katra_vulkan_acquire {
	__aligned_u64 timeout_ns;
	__aligned_u64 unused[3];
};

struct katra_vulkan_acquire_end {
	__s32 result;
	__u32 pad;
	__aligned_u64 image;
	__aligned_u64 unused[2];
};

/* vk_queue_submit */
struct katra_vulkan_submit {
	__aligned_u64 batches, command_buffers, fence;
	__aligned_u64 version; /* 1 for vkQueueSubmit, 2 for vkQueueSubmit2 */
};

/* vk_queue_present */
struct katra_vulkan_present {
	__aligned_u64 swapchains, semaphores, queue, first_image;
};

/* vk_swapchain_create */
struct katra_vulkan_swapchain_create {
	__u32 width, height;
	__aligned_u64 old_swapchain;
	__aligned_u64 unused[2];
};

struct katra_vulkan_swapchain_create_end {
	__s32 result;
	__u32 pad;
	__aligned_u64 swapchain;
	__aligned_u64 unused[2];
};

/* vk_swapchain */
struct katra_vulkan_swapchain {
	__u32 width, height;
	__u32 present_mode; /* VkPresentModeKHR */
	__u32 format; /* VkFormat */
	__aligned_u64 device, old_swapchain;
};

/* vk_wait */
struct katra_vulkan_wait {
	__aligned_u64 what; /* enum katra_vk_wait */
	__aligned_u64 count; /* of fences or queries */
	__aligned_u64 timeout_ns, all;
};

/* vk_wait, where `what` is KATRA_VK_WAIT_PRESENT */
struct katra_vulkan_present_wait {
	__aligned_u64 what, present_id, timeout_ns;
	__aligned_u64 unused;
};

/* vk_timeline_sync */
struct katra_vulkan_timeline_wait {
	__aligned_u64 value; /* of the first semaphore */
	__aligned_u64 semaphores, timeout_ns, all;
};

struct katra_vulkan_timeline_signal {
	__aligned_u64 value;
	__aligned_u64 queue; /* 0 for the host */
	__aligned_u64 unused[2];
};

/* fence_operation */
struct katra_vulkan_fence_create {
	__aligned_u64 flags; /* VkFenceCreateFlags */
	__aligned_u64 unused[3];
};

/* vk_pipeline_create */
struct katra_vulkan_compile {
	__aligned_u64 type; /* enum katra_vk_pipeline_type */
	__aligned_u64 pipelines;
	__aligned_u64 flags; /* the VkPipelineCreateFlags that all have */
	__aligned_u64 first_hash;
};

struct katra_vulkan_compile_end {
	__s32 result;
	__u32 pad;
	__aligned_u64 cache_hits, cache_misses, pipelines;
};

/* pipeline_create */
struct katra_vulkan_pipeline {
	__aligned_u64 type, hash;
	__aligned_u64 duration_ns; /* by the driver, or 0 */
	__aligned_u64 flags;
};

/* vk_heap */
struct katra_vulkan_heap {
	__aligned_u64 index, size;
	__aligned_u64 flags; /* VkMemoryHeapFlags */
	__aligned_u64 unused;
};

/* vk_memory_type */
struct katra_vulkan_memory_type {
	__aligned_u64 index, heap;
	__aligned_u64 flags; /* VkMemoryPropertyFlags */
	__aligned_u64 unused;
};

/* vk_heap_usage */
struct katra_vulkan_heap_usage {
	__aligned_u64 index, usage, budget, allocated;
};

/* vk_memory */
struct katra_vulkan_memory {
	__aligned_u64 size, type, device;
	__aligned_u64 flags; /* KATRA_VK_MEMORY_* */
};

/* vk_object. The last four are those of an image. */
struct katra_vulkan_object {
	__aligned_u64 size, usage;
	__u32 tiling; /* VkImageTiling */
	__u32 format; /* VkFormat */
	__u32 width, height;
};

/* vk_bind */
struct katra_vulkan_bind {
	__aligned_u64 memory, offset, size;
	__aligned_u64 unused;
};

/* vk_memory_alloc, and the first two for vk_memory_free */
struct katra_vulkan_allocation {
	__aligned_u64 size, type, heap;
	__aligned_u64 flags; /* KATRA_VK_MEMORY_* */
};

/* vk_memory_map */
struct katra_vulkan_map {
	__aligned_u64 offset, size;
	__aligned_u64 unused[2];
};

/* vk_gpu_work */
struct katra_vulkan_gpu_work {
	__aligned_u64 start_ns, duration_ns, submit_ns;
	__u32 flags; /* KATRA_VK_GPU_* */
	__u32 untimed;
};

/* vk_command_buffer. That of vkEndCommandBuffer has the view `end`. */
struct katra_vulkan_command_buffer {
	__aligned_u64 usage;
	__aligned_u64 unused[3];
};

/* vk_copy */
struct katra_vulkan_copy {
	__aligned_u64 source, destination, regions;
	__aligned_u64 amount; /* bytes between buffers, or else texels */
};

/* resource_upload */
struct katra_vulkan_upload {
	__aligned_u64 bytes, texels;
	__aligned_u64 unused[2];
};

/* vk_barrier */
struct katra_vulkan_barriers {
	__aligned_u64 memory, buffers, images;
	__aligned_u64 unused;
};

/* barrier */
struct katra_vulkan_barrier {
	__aligned_u64 source_access, destination_access, old_layout, new_layout;
};

/* descriptor_op */
struct katra_vulkan_descriptors {
	__aligned_u64 writes, copies, count, by_template;
};

/* gpu_draw */
struct katra_vulkan_draw {
	__aligned_u64 vertices, instances, draws;
	__aligned_u64 flags; /* KATRA_VK_COMMAND_* */
};

/* gpu_compute_dispatch */
struct katra_vulkan_dispatch {
	__aligned_u64 x, y, z;
	__aligned_u64 flags; /* KATRA_VK_COMMAND_* */
};

#define KATRA_VULKAN_VIEWS(X)           \
	X(vulkan, end)                  \
	X(vulkan, acquire)              \
	X(vulkan, acquire_end)          \
	X(vulkan, submit)               \
	X(vulkan, present)              \
	X(vulkan, swapchain_create)     \
	X(vulkan, swapchain_create_end) \
	X(vulkan, swapchain)            \
	X(vulkan, wait)                 \
	X(vulkan, present_wait)         \
	X(vulkan, timeline_wait)        \
	X(vulkan, timeline_signal)      \
	X(vulkan, fence_create)         \
	X(vulkan, compile)              \
	X(vulkan, compile_end)          \
	X(vulkan, pipeline)             \
	X(vulkan, heap)                 \
	X(vulkan, memory_type)          \
	X(vulkan, heap_usage)           \
	X(vulkan, memory)               \
	X(vulkan, object)               \
	X(vulkan, bind)                 \
	X(vulkan, allocation)           \
	X(vulkan, map)                  \
	X(vulkan, gpu_work)             \
	X(vulkan, command_buffer)       \
	X(vulkan, copy)                 \
	X(vulkan, upload)               \
	X(vulkan, barriers)             \
	X(vulkan, barrier)              \
	X(vulkan, descriptors)          \
	X(vulkan, draw)                 \
	X(vulkan, dispatch)

/* The d3d12 payload. An object is its interface pointer. See docs/reference/wine.md. */

/* Any end. It repeats the begin, and has these where the call gives them. */
struct katra_d3d12_end {
	__aligned_u64 created;
	__aligned_u64 unused[2];
	__s32 result;
	__u32 pad;
};

/* d3d12_queue_submit */
struct katra_d3d12_submit {
	__aligned_u64 queue, lists;
	__aligned_u64 unused[2];
};

/* d3d12_signal and d3d12_wait */
struct katra_d3d12_fence {
	__aligned_u64 queue, fence, value;
	__aligned_u64 unused;
};

/* d3d12_resource_create */
struct katra_d3d12_resource {
	__aligned_u64 unused;
	__aligned_u64 width, height;
	__aligned_u64 unused2;
};

/* d3d12_resource_upload */
struct katra_d3d12_upload {
	__aligned_u64 destination, source, bytes;
	__aligned_u64 unused;
};

/* d3d12_resource_barrier and d3d12_cmdlist_* */
struct katra_d3d12_list {
	__aligned_u64 list;
	__aligned_u64 count; /* of barriers, or the most commands */
	__aligned_u64 unused[2];
};

/* d3d12_descriptor_copy */
struct katra_d3d12_descriptor_copy {
	__aligned_u64 destination_ranges, source_ranges, heap_type;
	__aligned_u64 unused;
};

/* d3d12_descriptor_write */
struct katra_d3d12_descriptor_write {
	__aligned_u64 count;
	__aligned_u64 unused;
	__aligned_u64 heap_type;
	__aligned_u64 unused2;
};

/* d3d12_pso_create and command_list_create */
struct katra_d3d12_create {
	__aligned_u64 unused;
	__aligned_u64 type;
	__aligned_u64 unused2[2];
};

/* d3d12_root_signature_create */
struct katra_d3d12_root_signature {
	__aligned_u64 unused;
	__aligned_u64 bytes;
	__aligned_u64 unused2[2];
};

/* d3d12_make_resident and d3d12_evict */
struct katra_d3d12_residency {
	__aligned_u64 objects;
	__aligned_u64 unused[3];
};

/* d3d12_present */
struct katra_d3d12_present {
	__aligned_u64 swapchain, sync_interval, flags;
	__aligned_u64 unused;
};

/* d3d12_copyable_footprints */
struct katra_d3d12_footprints {
	__aligned_u64 first_subresource, subresources;
	__aligned_u64 total_bytes; /* at the end */
	__aligned_u64 unused;
};

/* d3d12_map and d3d12_unmap */
struct katra_d3d12_map {
	__aligned_u64 resource, subresource;
	__aligned_u64 unused[2];
};

#define KATRA_D3D12_VIEWS(X)       \
	X(d3d12, end)              \
	X(d3d12, submit)           \
	X(d3d12, fence)            \
	X(d3d12, resource)         \
	X(d3d12, upload)           \
	X(d3d12, list)             \
	X(d3d12, descriptor_copy)  \
	X(d3d12, descriptor_write) \
	X(d3d12, create)           \
	X(d3d12, root_signature)   \
	X(d3d12, residency)        \
	X(d3d12, present)          \
	X(d3d12, footprints)       \
	X(d3d12, map)

#define KATRA_VIEW(type, name) struct katra_##type##_##name name;

union katra_raw_view {
	struct katra_raw_payload payload;

	KATRA_RAW_VIEWS(KATRA_VIEW)
};

union katra_vulkan_view {
	struct katra_vulkan_payload payload;

	KATRA_VULKAN_VIEWS(KATRA_VIEW)
};

union katra_d3d12_view {
	struct katra_d3d12_payload payload;

	KATRA_D3D12_VIEWS(KATRA_VIEW)
};

#undef KATRA_VIEW

#define KATRA_CHECK(type, name) \
	KATRA_ASSERT_SIZE(katra_##type##_##name, sizeof(struct katra_##type##_payload));
KATRA_RAW_VIEWS(KATRA_CHECK)
KATRA_VULKAN_VIEWS(KATRA_CHECK)
KATRA_D3D12_VIEWS(KATRA_CHECK)
#undef KATRA_CHECK

#endif /* _UAPI_KATRA_VIEWS_H */
