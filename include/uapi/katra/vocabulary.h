/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The event vocabulary. Each table is the one definition of its indices and names: the enums
 * here and the tools' printers are expanded from it.
 *
 * Indices and names are ABI: append, never renumber. Kinds below 128 are those of Katra3D's
 * profiler, which keeps that range to grow in. docs/reference/events.md says what each event
 * carries.
 */
#ifndef _UAPI_KATRA_VOCABULARY_H
#define _UAPI_KATRA_VOCABULARY_H

/* X(index, identifier, name, scope, producer) */
#define KATRA_KINDS(X)                                                              \
	X(0, NT_READ_FILE, "nt_read_file", WINDOWS_FACING, "wine")                  \
	X(1, READ_FILE, "read_file", WINDOWS_FACING, "wine")                        \
	X(2, FILE_READ, "file_read", WINDOWS_FACING, "preload")                     \
	X(3, FILE_OPEN, "file_open", WINDOWS_FACING, "preload")                     \
	X(4, FILE_CLOSE, "file_close", WINDOWS_FACING, "preload")                   \
	X(5, MEMORY_MAP, "memory_map", WINDOWS_FACING, "preload")                   \
	X(6, MEMORY_UNMAP, "memory_unmap", WINDOWS_FACING, "preload")               \
	X(7, SYNC_WAIT, "sync_wait", WINDOWS_FACING, "preload")                     \
	X(8, SYNC_SIGNAL, "sync_signal", WINDOWS_FACING, "preload")                 \
	X(9, THREAD_CREATE, "thread_create", WINDOWS_FACING, "preload")             \
	X(10, THREAD_WAKEUP, "thread_wakeup", WINDOWS_FACING, "preload")            \
	X(11, MEMORY_ALLOC, "memory_alloc", WINDOWS_FACING, "preload")              \
	X(12, MEMORY_FREE, "memory_free", WINDOWS_FACING, "preload")                \
	X(13, D3D12, "d3d12", WINDOWS_FACING, "wine")                               \
	X(14, RESOURCE_UPLOAD, "resource_upload", WINDOWS_FACING, "vulkan")         \
	X(15, FENCE_OPERATION, "fence_operation", WINDOWS_FACING, "vulkan")         \
	X(16, SHADER_CREATE, "shader_create", WINDOWS_FACING, "vulkan")             \
	X(17, PSO_CREATE, "pso_create", WINDOWS_FACING, "wine")                     \
	X(18, PRESENT, "present", WINDOWS_FACING, "wine")                           \
	X(19, WIN_UNIX_TRANSITION, "win_unix_transition", WINE_PROTON, "library")   \
	X(20, SERVER_CALL, "server_call", WINE_PROTON, "wine")                      \
	X(21, PATH_TRANSLATION, "path_translation", WINE_PROTON, "wine")            \
	X(22, COMPATIBILITY_ALLOC, "compatibility_alloc", WINE_PROTON, "library")   \
	X(23, SYSCALL, "syscall", LINUX, "kernel")                                  \
	X(24, IO_URING_SUBMIT, "io_uring_submit", LINUX, "kernel")                  \
	X(25, IO_URING_COMPLETE, "io_uring_complete", LINUX, "kernel")              \
	X(26, IO_READ, "io_read", LINUX, "kernel")                                  \
	X(27, PAGE_FAULT, "page_fault", LINUX, "kernel")                            \
	X(28, CONTEXT_SWITCH, "context_switch", LINUX, "kernel")                    \
	X(29, SCHEDULER_WAKEUP, "scheduler_wakeup", LINUX, "kernel")                \
	X(30, FS_LATENCY, "fs_latency", LINUX, "preload")                           \
	X(31, COMMAND_LIST_CREATE, "command_list_create", D3D12_VKD3D, "wine")      \
	X(32, BARRIER, "barrier", D3D12_VKD3D, "vulkan")                            \
	X(33, DESCRIPTOR_OP, "descriptor_op", D3D12_VKD3D, "vulkan")                \
	X(34, RESOURCE_STATE_TRACK, "resource_state_track", D3D12_VKD3D, "library") \
	X(35, PIPELINE_CREATE, "pipeline_create", D3D12_VKD3D, "vulkan")            \
	X(36, SHADER_TRANSLATE, "shader_translate", D3D12_VKD3D, "library")         \
	X(37, CACHE_HIT, "cache_hit", D3D12_VKD3D, "vulkan")                        \
	X(38, CACHE_MISS, "cache_miss", D3D12_VKD3D, "vulkan")                      \
	X(39, FENCE_WAIT, "fence_wait", D3D12_VKD3D, "wine")                        \
	X(40, FENCE_SIGNAL, "fence_signal", D3D12_VKD3D, "wine")                    \
	X(41, VK_QUEUE_SUBMIT, "vk_queue_submit", VULKAN, "vulkan")                 \
	X(42, VK_COMMAND_BUFFER, "vk_command_buffer", VULKAN, "vulkan")             \
	X(43, VK_PIPELINE_CREATE, "vk_pipeline_create", VULKAN, "vulkan")           \
	X(44, VK_MEMORY_ALLOC, "vk_memory_alloc", VULKAN, "vulkan")                 \
	X(45, VK_COPY, "vk_copy", VULKAN, "vulkan")                                 \
	X(46, VK_BARRIER, "vk_barrier", VULKAN, "vulkan")                           \
	X(47, VK_TIMELINE_SYNC, "vk_timeline_sync", VULKAN, "vulkan")               \
	X(48, VK_PRESENT, "vk_present", VULKAN, "vulkan")                           \
	X(49, GPU_TIMESTAMP, "gpu_timestamp", GPU, "vulkan")                        \
	X(50, GPU_IDLE_BUBBLE, "gpu_idle_bubble", GPU, "vulkan")                    \
	X(51, GPU_UTILIZATION, "gpu_utilization", GPU, "vulkan")                    \
	X(52, GPU_DRAW, "gpu_draw", GPU, "vulkan")                                  \
	X(53, GPU_COMPUTE_DISPATCH, "gpu_compute_dispatch", GPU, "vulkan")          \
	X(54, KATRA_SUBSYSTEM_STATE, "katra_subsystem_state", KATRA, "library")     \
	X(55, KATRA_GRAPH_OP, "katra_graph_op", KATRA, "library")                   \
	X(56, KATRA_COUNTER, "katra_counter", KATRA, "library")                     \
	X(57, KATRA_PREFETCH, "katra_prefetch", KATRA, "library")                   \
	X(58, KATRA_DECOMPRESS, "katra_decompress", KATRA, "library")               \
	X(59, KATRA_STAGING, "katra_staging", KATRA, "library")                     \
	X(60, KATRA_EPOCH, "katra_epoch", KATRA, "library")                         \
	X(61, KATRA_ALLOCATE, "katra_allocate", KATRA, "library")                   \
	X(62, KATRA_IO_WAIT, "katra_io_wait", KATRA, "library")                     \
	X(128, BLOCK_IO, "block_io", LINUX, "kernel")                               \
	X(129, TASK_NAME, "task_name", LINUX, "kernel")                             \
	X(130, TASK_FORK, "task_fork", LINUX, "kernel")                             \
	X(131, TASK_EXEC, "task_exec", LINUX, "kernel")                             \
	X(132, TASK_EXIT, "task_exit", LINUX, "kernel")                             \
	X(133, STRING, "string", KATRA, "kernel")                                   \
	X(134, LOST, "lost", KATRA, "recorder")                                     \
	X(135, PAUSE, "pause", KATRA, "kernel")                                     \
	X(136, RESUME, "resume", KATRA, "kernel")                                   \
	X(137, SNAPSHOT, "snapshot", KATRA, "kernel")                               \
	X(138, CLOCK_EPOCH, "clock_epoch", KATRA, "recorder")                       \
	X(139, ZONE, "katra_zone", KATRA, "library")                                \
	X(140, MARK, "katra_mark", KATRA, "library")                                \
	X(141, WAIT_SITE, "wait_site", LINUX, "kernel")                             \
	X(142, RECLAIM, "reclaim", LINUX, "kernel")                                 \
	X(143, COMPACTION, "compaction", LINUX, "kernel")                           \
	X(144, DMA_FENCE_WAIT, "dma_fence_wait", LINUX, "kernel")                   \
	X(145, CPU_FREQUENCY, "cpu_frequency", LINUX, "kernel")                     \
	X(146, VK_ACQUIRE, "vk_acquire", VULKAN, "vulkan")                          \
	X(147, VK_QUEUE_PRESENT, "vk_queue_present", VULKAN, "vulkan")              \
	X(148, VK_SWAPCHAIN_CREATE, "vk_swapchain_create", VULKAN, "vulkan")        \
	X(149, VK_SWAPCHAIN, "vk_swapchain", VULKAN, "vulkan")                      \
	X(150, VK_WAIT, "vk_wait", VULKAN, "vulkan")                                \
	X(151, VK_PIPELINE_STAGE, "vk_pipeline_stage", VULKAN, "vulkan")            \
	X(152, VK_DEVICE, "vk_device", VULKAN, "vulkan")                            \
	X(153, VK_HEAP, "vk_heap", VULKAN, "vulkan")                                \
	X(154, VK_MEMORY_TYPE, "vk_memory_type", VULKAN, "vulkan")                  \
	X(155, VK_HEAP_USAGE, "vk_heap_usage", VULKAN, "vulkan")                    \
	X(156, VK_MEMORY, "vk_memory", VULKAN, "vulkan")                            \
	X(157, VK_OBJECT, "vk_object", VULKAN, "vulkan")                            \
	X(158, VK_BIND, "vk_bind", VULKAN, "vulkan")                                \
	X(159, VK_NAME, "vk_name", VULKAN, "vulkan")                                \
	X(160, VK_DESTROY, "vk_destroy", VULKAN, "vulkan")                          \
	X(161, VK_MEMORY_FREE, "vk_memory_free", VULKAN, "vulkan")                  \
	X(162, VK_MEMORY_MAP, "vk_memory_map", VULKAN, "vulkan")                    \
	X(163, VK_MEMORY_UNMAP, "vk_memory_unmap", VULKAN, "vulkan")                \
	X(164, VK_LABEL, "vk_label", VULKAN, "vulkan")                              \
	X(165, VK_GPU_WORK, "vk_gpu_work", GPU, "vulkan")                           \
	X(170, FILE_WRITE, "file_write", LINUX, "preload")                          \
	X(171, FILE_SYNC, "file_sync", LINUX, "preload")                            \
	X(172, SLEEP, "sleep", LINUX, "preload")                                    \
	X(173, GL_PRESENT, "gl_present", OPENGL, "preload")                         \
	X(174, GL_SWAP, "gl_swap", OPENGL, "preload")                               \
	X(175, GL_SWAP_INTERVAL, "gl_swap_interval", OPENGL, "preload")             \
	X(176, GL_COMPILE, "gl_compile", OPENGL, "preload")                         \
	X(177, GL_WAIT, "gl_wait", OPENGL, "preload")                               \
	X(178, GL_MAP, "gl_map", OPENGL, "preload")                                 \
	X(179, GL_UPLOAD, "gl_upload", OPENGL, "preload")                           \
	X(180, FRAME_OVERDUE, "frame_overdue", KATRA, "recorder")                   \
	X(181, STACK_SAMPLE, "stack_sample", LINUX, "recorder")                     \
	X(182, WAIT_STACK, "wait_stack", LINUX, "recorder")                         \
	X(183, STACKS_LOST, "stacks_lost", KATRA, "recorder")                       \
	X(184, SLOW_CALL, "slow_call", LINUX, "preload")                            \
	X(185, SUBPROCESS, "subprocess", LINUX, "preload")                          \
	X(186, LIBRARY_LOAD, "library_load", LINUX, "preload")                      \
	X(187, SIGNAL_SEND, "signal_send", LINUX, "preload")                        \
	X(188, DIRTY_WRITER, "dirty_writer", LINUX, "kernel")                       \
	X(189, CPU_THROTTLED, "cpu_throttled", LINUX, "recorder")                   \
	X(190, GPU_JOB, "gpu_job", GPU, "kernel")                                   \
	X(191, GPU_MOVE, "gpu_move", GPU, "kernel")                                 \
	X(192, VBLANK, "vblank", GPU, "kernel")                                     \
	X(193, FRAME_SHOWN, "frame_shown", GPU, "vulkan")                           \
	X(194, GPU_CLIENT, "gpu_client", GPU, "recorder")                           \
	X(195, VK_SUBMIT_LABEL, "vk_submit_label", VULKAN, "vulkan")                \
	X(196, WAIT_STATE, "wait_state", LINUX, "recorder")                         \
	X(197, PRESSURE, "pressure", LINUX, "recorder")                             \
	X(198, CPU_USER, "cpu_user", LINUX, "recorder")                             \
	X(199, DISK_USER, "disk_user", LINUX, "recorder")                           \
	X(200, WAKER, "waker", LINUX, "preload")                                    \
	X(201, READ_SUM, "read_sum", LINUX, "preload")                              \
	X(202, WRITE_SUM, "write_sum", LINUX, "preload")

/* The tables below are X(index, identifier, name). */

/* The call of a KATRA_KIND_D3D12 event, which prints under the call's name. */
#define KATRA_D3D12_CALLS(X)                                        \
	X(0, QUEUE_SUBMIT, "d3d12_queue_submit")                    \
	X(1, SIGNAL, "d3d12_signal")                                \
	X(2, WAIT, "d3d12_wait")                                    \
	X(3, RESOURCE_CREATE, "d3d12_resource_create")              \
	X(4, RESOURCE_UPLOAD, "d3d12_resource_upload")              \
	X(5, RESOURCE_BARRIER, "d3d12_resource_barrier")            \
	X(6, DESCRIPTOR_COPY, "d3d12_descriptor_copy")              \
	X(7, DESCRIPTOR_WRITE, "d3d12_descriptor_write")            \
	X(8, CMDLIST_RESET, "d3d12_cmdlist_reset")                  \
	X(9, CMDLIST_CLOSE, "d3d12_cmdlist_close")                  \
	X(10, CMDLIST_EXECUTE, "d3d12_cmdlist_execute")             \
	X(11, PSO_CREATE, "d3d12_pso_create")                       \
	X(12, ROOT_SIGNATURE_CREATE, "d3d12_root_signature_create") \
	X(13, MAKE_RESIDENT, "d3d12_make_resident")                 \
	X(14, EVICT, "d3d12_evict")                                 \
	X(15, PRESENT, "d3d12_present")                             \
	X(16, COPYABLE_FOOTPRINTS, "d3d12_copyable_footprints")     \
	X(17, MAP, "d3d12_map")                                     \
	X(18, UNMAP, "d3d12_unmap")

/* The call of an event whose payload is KATRA_PAYLOAD_VULKAN. */
#define KATRA_VULKAN_CALLS(X)                                      \
	X(0, QUEUE_SUBMIT, "queue_submit")                         \
	X(1, QUEUE_PRESENT, "queue_present")                       \
	X(2, COMMAND_BUFFER_BEGIN, "command_buffer_begin")         \
	X(3, COMMAND_BUFFER_END, "command_buffer_end")             \
	X(4, PIPELINE_CREATE, "pipeline_create")                   \
	X(5, MEMORY_ALLOCATE, "memory_allocate")                   \
	X(6, MEMORY_MAP, "memory_map")                             \
	X(7, OBJECT_CREATE, "object_create")                       \
	X(8, CMD_COPY, "cmd_copy")                                 \
	X(9, CMD_COPY_BUFFER_TO_IMAGE, "cmd_copy_buffer_to_image") \
	X(10, CMD_PIPELINE_BARRIER, "cmd_pipeline_barrier")        \
	X(11, TIMELINE_SIGNAL, "timeline_signal")                  \
	X(12, TIMELINE_WAIT, "timeline_wait")                      \
	X(13, DESCRIPTOR_UPDATE, "descriptor_update")              \
	X(14, FENCE_CREATE, "fence_create")                        \
	X(63, OTHER, "other")

#define KATRA_PHASES(X)          \
	X(0, INSTANT, "instant") \
	X(1, BEGIN, "begin")     \
	X(2, END, "end")         \
	X(3, COUNTER, "counter")

#define KATRA_SCOPES(X)                        \
	X(0, WINDOWS_FACING, "windows_facing") \
	X(1, WINE_PROTON, "wine_proton")       \
	X(2, LINUX, "linux")                   \
	X(3, D3D12_VKD3D, "d3d12_vkd3d")       \
	X(4, VULKAN, "vulkan")                 \
	X(5, GPU, "gpu")                       \
	X(6, KATRA, "katra")                   \
	X(7, OPENGL, "opengl")

#define KATRA_SUBSYSTEMS(X)          \
	X(0, TRACE, "trace")         \
	X(1, REPORT, "report")       \
	X(2, REPLAY, "replay")       \
	X(3, GRAPH, "graph")         \
	X(4, FLOW, "flow")           \
	X(5, IO, "io")               \
	X(6, MEMORY, "memory")       \
	X(7, SYNC, "sync")           \
	X(8, SCHEDULE, "schedule")   \
	X(9, D_STORAGE, "d_storage") \
	X(10, SHADER, "shader")      \
	X(11, CACHE, "cache")        \
	X(12, D3D12, "d3d12")        \
	X(13, VULKAN, "vulkan")      \
	X(14, COURTS, "courts")      \
	X(15, ABI, "abi")

#define KATRA_PROMOTION_STATES(X)                        \
	X(0, OBSERVE, "observe")                         \
	X(1, SHADOW, "shadow")                           \
	X(2, NATIVE_EXPERIMENTAL, "native_experimental") \
	X(3, NATIVE_DEFAULT, "native_default")           \
	X(4, FALLBACK, "fallback")

/* What the id of an event's resource identifies. Programs number their own from 256. */
#define KATRA_DOMAINS(X)                        \
	X(0, NONE, "none")                      \
	X(1, SWAPCHAIN, "swapchain")            \
	X(2, QUEUE, "queue")                    \
	X(3, PIPELINE, "pipeline")              \
	X(4, MEMORY, "memory")                  \
	X(5, BUFFER, "buffer")                  \
	X(6, IMAGE, "image")                    \
	X(7, FENCE, "fence")                    \
	X(8, SEMAPHORE, "semaphore")            \
	X(9, IO_URING, "io_uring")              \
	X(10, DEVICE, "device")                 \
	X(11, COMMAND_BUFFER, "command_buffer") \
	X(12, THREAD, "thread")                 \
	X(13, SYSCALL, "syscall")

/* Events are switched on and off in groups. The index is a bit number. */
#define KATRA_GROUPS(X)                   \
	X(0, APP, "app")                  \
	X(1, SCHED, "sched")              \
	X(2, FAULT, "fault")              \
	X(3, BLOCK, "block")              \
	X(4, RECLAIM, "reclaim")          \
	X(5, VULKAN, "vulkan")            \
	X(6, GPU, "gpu")                  \
	X(7, COMMANDS, "commands")        \
	X(8, FILE, "file")                \
	X(9, SYNC, "sync")                \
	X(10, ALLOC, "alloc")             \
	X(11, SYSCALL, "syscall")         \
	X(12, IO_URING, "io_uring")       \
	X(13, WINE, "wine")               \
	X(14, D3D12, "d3d12")             \
	X(15, MINOR_FAULT, "minor_fault") \
	X(16, OPENGL, "opengl")           \
	X(17, STACK, "stack")

#define KATRA_ENUMERATOR(index, id, ...) KATRA_KIND_##id = (index),
enum katra_kind {
	KATRA_KINDS(KATRA_ENUMERATOR)
	/* Not an event: the rest of the lane is unused. */
	KATRA_KIND_PAD = 255,
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_D3D12_##id = (index),
enum katra_d3d12_call {
	KATRA_D3D12_CALLS(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_VULKAN_##id = (index),
enum katra_vulkan_call {
	KATRA_VULKAN_CALLS(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_PHASE_##id = (index),
enum katra_phase {
	KATRA_PHASES(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_SCOPE_##id = (index),
enum katra_scope {
	KATRA_SCOPES(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_SUBSYSTEM_##id = (index),
enum katra_subsystem {
	KATRA_SUBSYSTEMS(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_PROMOTION_##id = (index),
enum katra_promotion_state {
	KATRA_PROMOTION_STATES(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_DOMAIN_##id = (index),
enum katra_domain {
	KATRA_DOMAINS(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_ENUMERATOR(index, id, ...) KATRA_GROUP_##id = 1 << (index),
enum katra_group {
	KATRA_GROUPS(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

#define KATRA_GROUP_BIT(index, ...) | 1U << (index)
#define KATRA_GROUPS_ALL (0 KATRA_GROUPS(KATRA_GROUP_BIT))

#endif /* _UAPI_KATRA_VOCABULARY_H */
