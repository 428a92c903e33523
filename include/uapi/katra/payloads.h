/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Payloads: plain scalars, laid out alike in 32 and 64 bits, with padding explicit and zero.
 * A payload may grow at its end; readers take its length from the record. Each small
 * enumeration is open at its end too.
 *
 * A "key" is the FNV-1a 64 hash of a text that a string record carries.
 */
#ifndef _UAPI_KATRA_PAYLOADS_H
#define _UAPI_KATRA_PAYLOADS_H

#include <katra/types.h>

/* X(index, identifier, name, size); the type is struct katra_<name>_payload. */
#define KATRA_PROGRAM_PAYLOADS(X)         \
	X(1, FILE, file, 40)              \
	X(2, MEM, mem, 16)                \
	X(3, SYNC, sync, 16)              \
	X(4, THREAD, thread, 16)          \
	X(5, D3D12, d3d12, 32)            \
	X(6, VULKAN, vulkan, 32)          \
	X(7, GPU, gpu, 16)                \
	X(8, IO, io, 32)                  \
	X(9, KATRA, katra, 16)            \
	X(10, SHADER, shader, 24)         \
	X(11, CACHE, cache, 24)           \
	X(12, PRESENT, present, 16)       \
	X(13, DECOMPRESS, decompress, 32) \
	X(14, RAW, raw, 32)               \
	X(23, NAMED, named, 16)           \
	X(24, CALLS, calls, 40)           \
	X(28, SUM, sum, 56)

#define KATRA_PAYLOADS(X)         \
	KATRA_PROGRAM_PAYLOADS(X) \
	X(16, SWITCH, switch, 16) \
	X(17, WAKEUP, wakeup, 8)  \
	X(18, TASK, task, 32)     \
	X(19, FAULT, fault, 32)   \
	X(20, BLOCK, block, 40)   \
	X(21, STRING, string, 16) \
	X(22, LOSS, loss, 24)     \
	X(25, JOB, job, 32)       \
	X(26, SHOWN, shown, 32)   \
	X(27, CLIENT, client, 40)

#define KATRA_ENUMERATOR(index, id, ...) KATRA_PAYLOAD_##id = (index),
enum katra_payload_type {
	KATRA_PAYLOAD_NONE,
	KATRA_PAYLOADS(KATRA_ENUMERATOR)
};

#undef KATRA_ENUMERATOR

/* The flags of a read or a write. */
#define KATRA_FILE_STREAM 0x1 /* a device or a FIFO: waiting for it is no disk I/O */
#define KATRA_FILE_STDIO 0x2
#define KATRA_FILE_TOUCHED 0x4 /* a large read, to whose every page Wine has just written */
#define KATRA_FILE_LATE 0x8 /* its begin was written with its end; the estimate is how late */

struct katra_file_payload {
	__aligned_u64 file; /* the path's key */
	__aligned_u64 offset;
	__aligned_u64 length;
	__u32 flags;
	__u32 pad;
	__katra_s64 result; /* bytes, a status code, or -1 */
};

/* A file is flooded at more short calls a second than this. A short call is within both limits. */
#define KATRA_FLOOD_CALLS 1000
#define KATRA_SUMMED_BYTES 16384
#define KATRA_SUMMED_NS 100000

/* Short reads or writes of a flooded file by one thread, which have no events of their own. */
struct katra_sum_payload {
	__aligned_u64 file; /* the path's key */
	__u32 count;
	__u32 tid; /* the record's own is another, if that thread ended the process */
	__aligned_u64 bytes;
	__aligned_u64 total_ns; /* inside the calls */
	__aligned_u64 longest_ns;
	__aligned_u64 duration_ns; /* from the first one's start to the last one's end */
	__aligned_u64 age_ns; /* from there to the record's time */
};

struct katra_mem_payload {
	__aligned_u64 size;
	__u32 align;
	__u32 arena; /* 0 is the process heap */
};

enum katra_sync_kind {
	KATRA_SYNC_EVENT,
	KATRA_SYNC_MUTEX,
	KATRA_SYNC_SEMAPHORE,
	KATRA_SYNC_FENCE,
	KATRA_SYNC_CONDVAR,
	KATRA_SYNC_RWLOCK,
	KATRA_SYNC_BARRIER,
	KATRA_SYNC_JOIN,
	KATRA_SYNC_FUTEX,
	KATRA_SYNC_SIGNAL, /* sigsuspend() and the like */
	KATRA_SYNC_ALERT, /* Wine's futex for a thread, which stands for no particular lock */
};

/* The call of the end of a sync_wait, if it took so long because that is what was asked. */
#define KATRA_SYNC_TIMED_OUT 1

struct katra_sync_payload {
	__u32 kind;
	__u32 pad;
	__aligned_u64 value;
};

enum katra_thread_action {
	KATRA_THREAD_CREATE,
	KATRA_THREAD_WAKEUP,
	KATRA_THREAD_EXIT,
	KATRA_THREAD_YIELD,
};

struct katra_thread_payload {
	__u32 action;
	__u32 pad;
	__aligned_u64 extra; /* the other thread */
};

/* What the four values of these three mean depends on the event. <katra/views.h> names them. */
struct katra_d3d12_payload {
	__aligned_u64 a, b, c, d;
};

struct katra_vulkan_payload {
	__aligned_u64 a, b, c, d;
};

struct katra_raw_payload {
	__aligned_u64 a, b, c, d;
};

enum katra_gpu_counter {
	KATRA_GPU_TIMESTAMP,
	KATRA_GPU_IDLE_BUBBLE_NS,
	KATRA_GPU_UTILIZATION_PERCENT,
};

struct katra_gpu_payload {
	__u32 counter;
	__u32 pad;
	__aligned_u64 value;
};

enum katra_io_op {
	KATRA_IO_READ,
	KATRA_IO_SUBMIT_BATCH,
	KATRA_IO_COMPLETE,
};

struct katra_io_payload {
	__u32 queue_depth; /* 0 when unknown */
	__u32 pad;
	__aligned_u64 latency_ns; /* 0 when unknown */
	__aligned_u64 bytes;
	__u32 op;
	__u32 pad2;
};

struct katra_katra_payload {
	__u16 subsystem; /* enum katra_subsystem */
	__u16 state; /* enum katra_promotion_state */
	__u32 pad;
	__aligned_u64 detail;
};

enum katra_shader_stage {
	KATRA_STAGE_VERTEX,
	KATRA_STAGE_PIXEL,
	KATRA_STAGE_COMPUTE,
};

struct katra_shader_payload {
	__u32 stage;
	__u32 pad;
	__aligned_u64 input_hash; /* of the DXIL */
	__aligned_u64 output_hash; /* of the SPIR-V */
};

enum katra_cache_layer {
	KATRA_CACHE_DXIL = 1,
	KATRA_CACHE_IR,
	KATRA_CACHE_SPIRV,
	KATRA_CACHE_PIPELINE,
};

struct katra_cache_payload {
	__u8 layer;
	__u8 hit;
	__u16 pad;
	__u32 pad2;
	__aligned_u64 key;
	__aligned_u64 size;
};

/* Not Vulkan's numbering. */
enum katra_present_mode {
	KATRA_PRESENT_VSYNC,
	KATRA_PRESENT_IMMEDIATE,
	KATRA_PRESENT_MAILBOX,
	KATRA_PRESENT_OTHER, /* hidden by a layer that paces the frames itself */
};

struct katra_present_payload {
	__aligned_u64 frame;
	__u32 present_mode;
	__u32 pad;
};

enum katra_decompress_format {
	KATRA_DECOMPRESS_GDEFLATE,
	KATRA_DECOMPRESS_GZIP,
	KATRA_DECOMPRESS_ZLIB,
	KATRA_DECOMPRESS_DEFLATE,
};

struct katra_decompress_payload {
	__aligned_u64 input_bytes;
	__aligned_u64 output_bytes;
	__u32 format;
	__u32 pad;
	__aligned_u64 latency_ns;
};

/* The thread id of the idle task, and of a task that the session's owner may not know. */
#define KATRA_TID_IDLE 0U
#define KATRA_TID_OTHER 0xffffffffU

enum katra_task_state {
	KATRA_STATE_RUNNABLE,
	KATRA_STATE_SLEEPING,
	KATRA_STATE_UNINTERRUPTIBLE,
	KATRA_STATE_STOPPED,
	KATRA_STATE_TRACED,
	KATRA_STATE_DEAD,
	KATRA_STATE_ZOMBIE,
	KATRA_STATE_PARKED,
	KATRA_STATE_IDLE,
	KATRA_STATE_UNSEEN, /* the recorder no longer polls the thread */
};

#define KATRA_SWITCH_PREEMPTED 0x01 /* inside the kernel */
#define KATRA_SWITCH_IOWAIT 0x02
#define KATRA_SWITCH_PREV_TARGET 0x04
#define KATRA_SWITCH_NEXT_TARGET 0x08
#define KATRA_SWITCH_COMPAT 0x10 /* the syscall has its 32-bit number */
#define KATRA_SWITCH_YIELDED 0x20 /* in sched_yield() */
#define KATRA_SWITCH_POLLED 0x40 /* it was worked out from /proc, so its time is an estimate */

/* In the place of a syscall's number. The state is then only "runnable or not". */
#define KATRA_SYSCALL_UNKNOWN 0x7fff

#define KATRA_PRIO_DEFAULT 120

/* The record's thread leaves the CPU. The syscall and the faults are given for a target only. */
struct katra_switch_payload {
	__u32 next_tid;
	__s16 syscall; /* that it blocked in; -1 for none, as in a page fault */
	__u8 state; /* enum katra_task_state */
	__u8 flags;
	__u32 minor_faults; /* since it last left a CPU */
	__u8 prev_prio; /* the kernel's: 120 is nice 0, under 100 is real-time */
	__u8 next_prio;
	__u16 pad;
};

enum katra_wakeup_context {
	KATRA_CONTEXT_TASK,
	KATRA_CONTEXT_SOFTIRQ,
	KATRA_CONTEXT_HARDIRQ,
	KATRA_CONTEXT_UNKNOWN, /* without the module */
};

/*
 * The record's thread is the waker, and KATRA_TID_IDLE in an interrupt. Where a block request's
 * completion made the wakeup, the record's first cause is the span of that request.
 */
struct katra_wakeup_payload {
	__u32 woken_tid;
	__u16 last_cpu;
	__u8 context;
	__u8 pad;
};

#define KATRA_TASK_TARGET 0x1
#define KATRA_TASK_KERNEL 0x2
#define KATRA_TASK_FOREIGN_NS 0x4 /* its ids are those of another pid namespace */
#define KATRA_TASK_DROPPED 0x8 /* task_exit: it lives on, but may not be recorded */
#define KATRA_TASK_CRASHED 0x10 /* task_exit: of SIGSEGV, ABRT, BUS, ILL, FPE or TRAP */
#define KATRA_TASK_KILLED 0x20 /* task_exit: of any other signal */
#define KATRA_TASK_PERF 0x40 /* perf events record its switches */
#define KATRA_TASK_POLLED 0x80 /* /proc gave this name, which may change unnoticed */
#define KATRA_TASK_APP 0x100 /* in a cut: it made graphics or libkatra calls before */

#define KATRA_COMM_SIZE 16

/*
 * Describes the record's thread. A program's task_name with pid 0 only renames a thread of its
 * process: the one whose id is the span id, or else the record's own.
 */
struct katra_task_payload {
	__u32 pid;
	__u32 parent_tid; /* task_fork: its creator; task_exec: its own id before */
	__u32 flags;
	__u32 pad;
	char comm[KATRA_COMM_SIZE];
};

#define KATRA_FAULT_MAJOR 0x1
#define KATRA_FAULT_ANONYMOUS 0x2 /* no file backs the page: swap, if major */

/* Written when the fault ends. */
struct katra_fault_payload {
	__aligned_u64 file; /* a key that is no hash, whose path follows shortly; 0 if none */
	__aligned_u64 offset; /* of the page, in the file */
	__aligned_u64 duration_ns;
	__u32 flags;
	__u32 pad;
};

enum katra_block_op {
	KATRA_BLOCK_READ,
	KATRA_BLOCK_WRITE,
	KATRA_BLOCK_FLUSH,
	KATRA_BLOCK_DISCARD,
	KATRA_BLOCK_OTHER,
};

#define KATRA_BLOCK_READAHEAD 0x1
#define KATRA_BLOCK_METADATA 0x2

/* Written when the request completes. The record's thread is the submitter. */
struct katra_block_payload {
	__aligned_u64 disk; /* the key of its name */
	__aligned_u64 sector; /* of 512 bytes, from the start of the whole disk */
	__aligned_u64 latency_ns;
	__u32 bytes;
	__u32 device; /* as st_rdev encodes it */
	__u16 queue_depth; /* requests in flight on the disk at submission, with this one */
	__u8 op;
	__u8 flags;
	__s32 error; /* 0 or a negative errno */
};

#define KATRA_STRING_MAX 4096

/* One piece of a text. The piece follows, padded with zeros to the end of the record. */
struct katra_string_payload {
	__aligned_u64 key;
	__u16 total; /* the length of the whole text */
	__u16 offset;
	__u16 length;
	__u16 pad;
};

enum katra_loss_reason {
	KATRA_LOSS_FULL, /* the lane had no room */
	KATRA_LOSS_DAMAGED, /* the lane was overwritten; the count is a lower bound */
	KATRA_LOSS_UNTRACKED, /* tasks or requests that a full table could not hold */
	KATRA_LOSS_CHUNK, /* a part of the file cannot be read */
	KATRA_LOSS_OFFLINE, /* the CPU has no lane, as it was offline at the session's start */
	KATRA_LOSS_LATE, /* stacks that were not unwound in time */
	KATRA_LOSS_SKIMMED, /* in no file: only the frames are being read, and none is missing */
};

enum katra_lane_type {
	KATRA_LANE_USER,
	KATRA_LANE_KERNEL,
	KATRA_LANE_ALL,
	KATRA_LANE_STACK, /* only in stacks_lost events */
};

/* Events are missing from the record's time on, for duration_ns. */
struct katra_loss_payload {
	__aligned_u64 count;
	__aligned_u64 duration_ns;
	__u32 lane; /* enum katra_lane_type */
	__u32 reason;
};

struct katra_named_payload {
	__aligned_u64 key; /* of the name */
	__katra_s64 value;
};

/* The call of a stack_sample event. In a syscall, its resource is the syscall's number. */
enum katra_activity {
	KATRA_ACTIVITY_USER,
	KATRA_ACTIVITY_SPIN, /* at an instruction that is made for spin loops */
	KATRA_ACTIVITY_KERNEL, /* in no syscall: a page fault, or an interrupt's work */
	KATRA_ACTIVITY_SYSCALL,
	KATRA_ACTIVITY_COMPAT_SYSCALL,
};

enum katra_calls_purpose {
	KATRA_CALLS_PEER, /* to wait for a socket, pipe or terminal; the object is its other end */
	KATRA_CALLS_RESOLVE, /* the object is a host's name */
	KATRA_CALLS_SEARCH, /* folder scans and failed look-ups; the object is the folder */
	KATRA_CALLS_YIELD,
	KATRA_CALLS_DEVICE, /* the object is the device's path */
	KATRA_CALLS_FORK, /* the object is the process's size, as text */
	KATRA_CALLS_COMMAND, /* to start one or wait for it; the object is the command */
};

/* One call, or a burst of them. A slow_call event is written when they have ended. */
struct katra_calls_payload {
	__aligned_u64 call; /* the key of the function's name */
	__aligned_u64 object; /* a key, or 0 */
	__aligned_u64 sample; /* the key of a name that a search did not find, or 0 */
	__aligned_u64 duration_ns;
	__u32 count; /* of calls; in a search, of failed look-ups */
	__u16 scans; /* of folders */
	__u8 purpose;
	__u8 timed_out;
};

/*
 * Written when a job of the DRM scheduler is done. The record's thread queued it; it is
 * KATRA_TID_IDLE if that was not seen, and the times then begin at the first thing that was.
 */
struct katra_job_payload {
	__aligned_u64 ring; /* the key of its name */
	__aligned_u64 latency_ns; /* since it was queued */
	__aligned_u64 on_ring_ns; /* since it went to the hardware, where others may be ahead */
	__u32 ring_id; /* these two tell rings and GPUs apart, within one session */
	__u32 device_id;
};

enum katra_shown_outcome {
	KATRA_SHOWN_DISPLAYED,
	KATRA_SHOWN_DROPPED, /* it never reached the display */
	KATRA_SHOWN_UNKNOWN, /* it is no longer waiting, but its time was missed */
};

enum katra_shown_source {
	KATRA_SHOWN_BY_WAIT, /* the end of a wait for the present, which is a little late */
	KATRA_SHOWN_BY_WAYLAND, /* the compositor's own time */
	KATRA_SHOWN_BY_GLX, /* the X server's own time */
};

/* What became of a present. The record's resource is the swapchain. */
struct katra_shown_payload {
	__aligned_u64 frame; /* as in the present's payload */
	__aligned_u64 shown_ns; /* CLOCK_MONOTONIC; 0 unless it was displayed */
	__aligned_u64 compositor; /* the key of its name, or 0 */
	__u32 refresh_ns; /* 0 when unknown */
	__u8 outcome;
	__u8 source;
	__u16 pad;
};

/* One process's use of one GPU, in the period that ends with the record. */
struct katra_client_payload {
	__aligned_u64 program; /* the key of its name */
	__aligned_u64 period_ns;
	__aligned_u64 busy_ns; /* on the busiest of the engines that draw or compute */
	__u32 video_kib; /* resident */
	__u32 system_kib;
	__u32 pid;
	__u32 device_id;
};

/*
 * Every field but padding: X(payload, field, offset, format, label). A field of the format KEY
 * also prints as text, under its label.
 */
#define KATRA_FIELDS(X)                              \
	X(file, file, 0, KEY, "path")                \
	X(file, offset, 8, UNSIGNED, "")             \
	X(file, length, 16, UNSIGNED, "")            \
	X(file, flags, 24, HEX, "")                  \
	X(file, result, 32, SIGNED, "")              \
	X(mem, size, 0, UNSIGNED, "")                \
	X(mem, align, 8, UNSIGNED, "")               \
	X(mem, arena, 12, UNSIGNED, "")              \
	X(sync, kind, 0, UNSIGNED, "")               \
	X(sync, value, 8, UNSIGNED, "")              \
	X(thread, action, 0, UNSIGNED, "")           \
	X(thread, extra, 8, UNSIGNED, "")            \
	X(d3d12, a, 0, UNSIGNED, "")                 \
	X(d3d12, b, 8, UNSIGNED, "")                 \
	X(d3d12, c, 16, UNSIGNED, "")                \
	X(d3d12, d, 24, UNSIGNED, "")                \
	X(vulkan, a, 0, UNSIGNED, "")                \
	X(vulkan, b, 8, UNSIGNED, "")                \
	X(vulkan, c, 16, UNSIGNED, "")               \
	X(vulkan, d, 24, UNSIGNED, "")               \
	X(gpu, counter, 0, UNSIGNED, "")             \
	X(gpu, value, 8, UNSIGNED, "")               \
	X(io, queue_depth, 0, UNSIGNED, "")          \
	X(io, latency_ns, 8, UNSIGNED, "")           \
	X(io, bytes, 16, UNSIGNED, "")               \
	X(io, op, 24, UNSIGNED, "")                  \
	X(katra, subsystem, 0, UNSIGNED, "")         \
	X(katra, state, 2, UNSIGNED, "")             \
	X(katra, detail, 8, UNSIGNED, "")            \
	X(shader, stage, 0, UNSIGNED, "")            \
	X(shader, input_hash, 8, HEX, "")            \
	X(shader, output_hash, 16, HEX, "")          \
	X(cache, layer, 0, UNSIGNED, "")             \
	X(cache, hit, 1, UNSIGNED, "")               \
	X(cache, key, 8, HEX, "")                    \
	X(cache, size, 16, UNSIGNED, "")             \
	X(present, frame, 0, UNSIGNED, "")           \
	X(present, present_mode, 8, UNSIGNED, "")    \
	X(decompress, input_bytes, 0, UNSIGNED, "")  \
	X(decompress, output_bytes, 8, UNSIGNED, "") \
	X(decompress, format, 16, UNSIGNED, "")      \
	X(decompress, latency_ns, 24, UNSIGNED, "")  \
	X(raw, a, 0, UNSIGNED, "")                   \
	X(raw, b, 8, UNSIGNED, "")                   \
	X(raw, c, 16, UNSIGNED, "")                  \
	X(raw, d, 24, UNSIGNED, "")                  \
	X(switch, next_tid, 0, UNSIGNED, "")         \
	X(switch, syscall, 4, SIGNED, "")            \
	X(switch, state, 6, UNSIGNED, "")            \
	X(switch, flags, 7, HEX, "")                 \
	X(switch, minor_faults, 8, UNSIGNED, "")     \
	X(switch, prev_prio, 12, UNSIGNED, "")       \
	X(switch, next_prio, 13, UNSIGNED, "")       \
	X(wakeup, woken_tid, 0, UNSIGNED, "")        \
	X(wakeup, last_cpu, 4, UNSIGNED, "")         \
	X(wakeup, context, 6, UNSIGNED, "")          \
	X(task, pid, 0, UNSIGNED, "")                \
	X(task, parent_tid, 4, UNSIGNED, "")         \
	X(task, flags, 8, HEX, "")                   \
	X(task, comm, 16, TEXT, "")                  \
	X(fault, file, 0, KEY, "path")               \
	X(fault, offset, 8, UNSIGNED, "")            \
	X(fault, duration_ns, 16, UNSIGNED, "")      \
	X(fault, flags, 24, HEX, "")                 \
	X(block, disk, 0, KEY, "disk_name")          \
	X(block, sector, 8, UNSIGNED, "")            \
	X(block, latency_ns, 16, UNSIGNED, "")       \
	X(block, bytes, 24, UNSIGNED, "")            \
	X(block, device, 28, HEX, "")                \
	X(block, queue_depth, 32, UNSIGNED, "")      \
	X(block, op, 34, UNSIGNED, "")               \
	X(block, flags, 35, HEX, "")                 \
	X(block, error, 36, SIGNED, "")              \
	X(string, key, 0, HEX, "")                   \
	X(string, total, 8, UNSIGNED, "")            \
	X(string, offset, 10, UNSIGNED, "")          \
	X(string, length, 12, UNSIGNED, "")          \
	X(loss, count, 0, UNSIGNED, "")              \
	X(loss, duration_ns, 8, UNSIGNED, "")        \
	X(loss, lane, 16, UNSIGNED, "")              \
	X(loss, reason, 20, UNSIGNED, "")            \
	X(named, key, 0, KEY, "name")                \
	X(named, value, 8, SIGNED, "")               \
	X(calls, call, 0, KEY, "name")               \
	X(calls, object, 8, KEY, "object_name")      \
	X(calls, sample, 16, KEY, "sample_name")     \
	X(calls, duration_ns, 24, UNSIGNED, "")      \
	X(calls, count, 32, UNSIGNED, "")            \
	X(calls, scans, 36, UNSIGNED, "")            \
	X(calls, purpose, 38, UNSIGNED, "")          \
	X(calls, timed_out, 39, UNSIGNED, "")        \
	X(sum, file, 0, KEY, "path")                 \
	X(sum, count, 8, UNSIGNED, "")               \
	X(sum, tid, 12, UNSIGNED, "")                \
	X(sum, bytes, 16, UNSIGNED, "")              \
	X(sum, total_ns, 24, UNSIGNED, "")           \
	X(sum, longest_ns, 32, UNSIGNED, "")         \
	X(sum, duration_ns, 40, UNSIGNED, "")        \
	X(sum, age_ns, 48, UNSIGNED, "")             \
	X(job, ring, 0, KEY, "ring_name")            \
	X(job, latency_ns, 8, UNSIGNED, "")          \
	X(job, on_ring_ns, 16, UNSIGNED, "")         \
	X(job, ring_id, 24, HEX, "")                 \
	X(job, device_id, 28, HEX, "")               \
	X(shown, frame, 0, UNSIGNED, "")             \
	X(shown, shown_ns, 8, UNSIGNED, "")          \
	X(shown, compositor, 16, KEY, "name")        \
	X(shown, refresh_ns, 24, UNSIGNED, "")       \
	X(shown, outcome, 28, UNSIGNED, "")          \
	X(shown, source, 29, UNSIGNED, "")           \
	X(client, program, 0, KEY, "name")           \
	X(client, period_ns, 8, UNSIGNED, "")        \
	X(client, busy_ns, 16, UNSIGNED, "")         \
	X(client, video_kib, 24, UNSIGNED, "")       \
	X(client, system_kib, 28, UNSIGNED, "")      \
	X(client, pid, 32, UNSIGNED, "")             \
	X(client, device_id, 36, HEX, "")

#define KATRA_CHECK(index, id, name, size) KATRA_ASSERT_SIZE(katra_##name##_payload, size);
KATRA_PAYLOADS(KATRA_CHECK)
#undef KATRA_CHECK

#define KATRA_CHECK(name, field, offset, ...) \
	KATRA_ASSERT_OFFSET(katra_##name##_payload, field, offset);
KATRA_FIELDS(KATRA_CHECK)
#undef KATRA_CHECK

#endif /* _UAPI_KATRA_PAYLOADS_H */
