// SPDX-License-Identifier: MIT
#include "analysis/timeline/calls.h"

#include <katra/vulkan.h>

#include "trace/names.h"

#define PIPELINE_PROBE 3
#define VALUE_MAX ((1ULL << 40) - 1)

#define NAMES(...)                                     \
	.names = (const char *const[]){ __VA_ARGS__ }, \
	.name_count = sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *)

/* A kind without a row is a call, and goes by the kind's name. */
static const struct call_kind {
	uint8_t role;
	uint8_t name_count;
	bool asynchronous; /* it describes work that holds no thread */
	bool kernel_only; /* it counts only if the kernel wrote it */
	bool libc; /* a driver's threads make it too */
	bool named; /* its key is its name */
	const char *const *names; /* by variant; the last stands for any further one */
	struct call_words words;
} kinds[256] = {
	[KATRA_KIND_ZONE] = { ROLE_ZONE, .named = true, .words.before = "zone: " },
	[KATRA_KIND_VK_LABEL] = { ROLE_ZONE, .named = true, .words.before = "zone: " },
	[KATRA_KIND_SYSCALL] = { ROLE_QUIET, .libc = true, .words.before = "syscall: " },

	[KATRA_KIND_PSO_CREATE] = { ROLE_COMPILE },
	[KATRA_KIND_PIPELINE_CREATE] = { ROLE_COMPILE },
	[KATRA_KIND_SHADER_CREATE] = { ROLE_COMPILE },
	[KATRA_KIND_SHADER_TRANSLATE] = { ROLE_COMPILE },
	[KATRA_KIND_FENCE_WAIT] = { ROLE_GPU },

	[KATRA_KIND_VK_PIPELINE_CREATE] = { ROLE_COMPILE,
					    NAMES("vkCreateGraphicsPipelines",
						  "vkCreateComputePipelines",
						  "vkCreateRayTracingPipelinesKHR",
						  "pipeline cache probe", "vkCreate*Pipelines") },
	[KATRA_KIND_VK_MEMORY_ALLOC] = { ROLE_ALLOC, NAMES("vkAllocateMemory") },
	[KATRA_KIND_VK_MEMORY_FREE] = { ROLE_ALLOC, NAMES("vkFreeMemory") },
	[KATRA_KIND_VK_MEMORY_MAP] = { ROLE_ALLOC, NAMES("vkMapMemory") },
	[KATRA_KIND_VK_WAIT] = { ROLE_GPU, NAMES("vkWaitForFences", "vkGetQueryPoolResults",
						 "vkQueueWaitIdle", "vkDeviceWaitIdle",
						 "vkWaitForPresentKHR", "vkLatencySleepNV", NULL) },
	[KATRA_KIND_VK_TIMELINE_SYNC] = { ROLE_GPU, NAMES("vkWaitSemaphores") },
	[KATRA_KIND_VK_ACQUIRE] = { ROLE_PRESENT, NAMES("vkAcquireNextImageKHR") },
	[KATRA_KIND_VK_QUEUE_PRESENT] = { ROLE_PRESENT, NAMES("vkQueuePresentKHR") },
	[KATRA_KIND_VK_QUEUE_SUBMIT] = { ROLE_CALL, NAMES("vkQueueSubmit") },
	[KATRA_KIND_VK_SWAPCHAIN_CREATE] = { ROLE_CALL, NAMES("vkCreateSwapchainKHR") },

	[KATRA_KIND_GL_SWAP] = { ROLE_PRESENT, .named = true },
	[KATRA_KIND_GL_COMPILE] = { ROLE_COMPILE, .named = true },
	[KATRA_KIND_GL_WAIT] = { ROLE_GPU, .named = true },
	[KATRA_KIND_GL_MAP] = { ROLE_ALLOC, .named = true },
	[KATRA_KIND_GL_UPLOAD] = { ROLE_ALLOC, .named = true },

	[KATRA_KIND_FILE_READ] = { ROLE_FILE, NAMES("read"), .libc = true },
	[KATRA_KIND_FILE_WRITE] = { ROLE_FILE, NAMES("write"), .libc = true },
	[KATRA_KIND_FILE_OPEN] = { ROLE_FILE, NAMES("open"), .libc = true },
	[KATRA_KIND_FILE_CLOSE] = { ROLE_FILE, NAMES("close"), .libc = true },
	[KATRA_KIND_FILE_SYNC] = { ROLE_FILE, NAMES("fsync"), .libc = true },
	[KATRA_KIND_MEMORY_MAP] = { ROLE_FILE, NAMES("mmap"), .libc = true },
	[KATRA_KIND_MEMORY_UNMAP] = { ROLE_CALL, NAMES("munmap"), .libc = true },
	[KATRA_KIND_SLEEP] = { ROLE_CALL, .libc = true, .named = true },
	[KATRA_KIND_SYNC_WAIT] = { ROLE_CALL,
				   NAMES("event", "mutex", "semaphore", "fence",
					 "condition variable", "read-write lock", "barrier",
					 "thread join", "futex", "signal", "Windows lock", "lock"),
				   .libc = true, .words = { .after = " wait", .place = "on a" } },
	[KATRA_KIND_SLOW_CALL] = { ROLE_CALL, .libc = true, .named = true },
	[KATRA_KIND_SUBPROCESS] = { ROLE_SUBPROCESS,
				    NAMES([KATRA_CALLS_FORK] = "fork", "a command"), .libc = true },

	[KATRA_KIND_NT_READ_FILE] = { ROLE_FILE, NAMES("NtReadFile"), .libc = true },
	[KATRA_KIND_READ_FILE] = { ROLE_FILE, NAMES("ReadFile"), .libc = true },
	[KATRA_KIND_PATH_TRANSLATION] = { ROLE_SEARCH, NAMES("Wine's folder scan"), .libc = true },
	[KATRA_KIND_SERVER_CALL] = { ROLE_SERVER, .libc = true, .named = true,
				     .words = { "wineserver: ", .place = "in the request" } },

	[KATRA_KIND_DMA_FENCE_WAIT] = { ROLE_GPU, .kernel_only = true, .libc = true },
	[KATRA_KIND_RECLAIM] = { ROLE_RECLAIM, .kernel_only = true, .libc = true },
	[KATRA_KIND_COMPACTION] = { ROLE_RECLAIM, .kernel_only = true, .libc = true },

	[KATRA_KIND_PAGE_FAULT] = { .asynchronous = true },
	[KATRA_KIND_BLOCK_IO] = { .asynchronous = true },
	[KATRA_KIND_IO_READ] = { .asynchronous = true },
	[KATRA_KIND_IO_URING_SUBMIT] = { .asynchronous = true },
	[KATRA_KIND_IO_URING_COMPLETE] = { .asynchronous = true },
	[KATRA_KIND_VK_COMMAND_BUFFER] = { .asynchronous = true },
	[KATRA_KIND_GPU_DRAW] = { .asynchronous = true },
	[KATRA_KIND_GPU_COMPUTE_DISPATCH] = { .asynchronous = true },
	[KATRA_KIND_KATRA_GRAPH_OP] = { .asynchronous = true },
	[KATRA_KIND_KATRA_PREFETCH] = { .asynchronous = true },
	[KATRA_KIND_KATRA_STAGING] = { .asynchronous = true },
	[KATRA_KIND_KATRA_EPOCH] = { .asynchronous = true },
};

static void read_vulkan(struct scope *scope, const union ktr_payload *payload)
{
	if (scope->kind == KATRA_KIND_VK_PIPELINE_CREATE) {
		scope->key = payload->vulkan.compile.first_hash;
		scope->variant = MIN(payload->vulkan.compile.type, KATRA_VK_PIPELINE_RAY_TRACING);
		if (payload->vulkan.compile.flags & KATRA_VK_PIPELINE_PROBE) {
			scope->role = ROLE_CALL;
			scope->variant = PIPELINE_PROBE;
		}
	} else if (scope->kind == KATRA_KIND_VK_WAIT) {
		scope->variant = MIN(payload->vulkan.wait.what, UINT8_MAX);
		if (payload->vulkan.wait.what == KATRA_VK_WAIT_PRESENT ||
		    payload->vulkan.wait.what == KATRA_VK_WAIT_LATENCY)
			scope->role = ROLE_PRESENT;
	} else if (scope->role == ROLE_ALLOC && scope->kind != KATRA_KIND_VK_MEMORY_MAP) {
		scope->key = payload->vulkan.allocation.size;
	}
}

static void read_file(struct scope *scope, const struct katra_file_payload *file)
{
	bool stream = scope->kind == KATRA_KIND_FILE_READ && (file->flags & KATRA_FILE_STREAM);

	scope->key = file->file;
	if (stream || (scope->kind == KATRA_KIND_MEMORY_MAP && !file->file))
		scope->role = ROLE_CALL;
}

static enum role d3d12_role(unsigned int call)
{
	if (call == KATRA_D3D12_PSO_CREATE)
		return ROLE_COMPILE;
	if (call == KATRA_D3D12_RESOURCE_CREATE || call == KATRA_D3D12_MAKE_RESIDENT)
		return ROLE_ALLOC;
	return ROLE_CALL;
}

struct scope scope_of(const struct syscall_index *syscall_index, const struct ktr_event *event)
{
	const struct call_kind *kind = &kinds[event->kind];
	struct scope scope = { .role = kind->role ?: ROLE_CALL, .kind = event->kind };
	const union ktr_payload *payload = event->payload;

	if (kind->asynchronous || (kind->kernel_only && event->origin != KTR_FROM_KERNEL))
		return (struct scope){ 0 };
	if (scope.kind == KATRA_KIND_D3D12) {
		scope.role = d3d12_role(event->call);
		scope.variant = event->call;
	} else if (event->payload_type == KATRA_PAYLOAD_NAMED) {
		scope.key = payload->as_named.key;
		if (is_opengl(&scope))
			scope.value = MIN((uint64_t)payload->as_named.value, VALUE_MAX);
	} else if (event->payload_type == KATRA_PAYLOAD_VULKAN) {
		read_vulkan(&scope, payload);
	} else if (event->payload_type == KATRA_PAYLOAD_FILE) {
		read_file(&scope, &payload->as_file);
	} else if (event->payload_type == KATRA_PAYLOAD_SYNC) {
		scope.key = payload->as_sync.value;
		scope.variant = MIN(payload->as_sync.kind, UINT8_MAX);
	} else if (event->payload_type == KATRA_PAYLOAD_SHADER) {
		scope.key = payload->as_shader.input_hash;
	} else if (event->payload_type == KATRA_PAYLOAD_CALLS) {
		scope.key = payload->as_calls.object;
		scope.variant = payload->as_calls.purpose;
	} else if (scope.kind == KATRA_KIND_SYSCALL && event->payload_type == KATRA_PAYLOAD_RAW) {
		scope.variant = syscall_find(syscall_index, payload->raw.syscall.number,
					     payload->raw.syscall.compat);
		if (!syscalls[scope.variant].name)
			scope.key = syscall_key(payload->raw.syscall.number,
						payload->raw.syscall.compat);
	}
	return scope;
}

bool scope_is_own_call(const struct scope *scope)
{
	return scope->role != ROLE_NONE && !kinds[scope->kind].libc;
}

bool begins_own_call(const struct ktr_event *begin)
{
	static const struct syscall_index no_syscalls;
	struct scope scope = scope_of(&no_syscalls, begin);

	return scope_is_own_call(&scope);
}

const char *scope_name(struct dictionary *dictionary, const struct scope *scope)
{
	const struct call_kind *kind = &kinds[scope->kind];
	const char *name = NULL;

	if (kind->named)
		name = dictionary_text(dictionary, scope->key);
	else if (kind->names)
		name = kind->names[MIN(scope->variant, kind->name_count - 1)];
	else if (scope->kind == KATRA_KIND_SYSCALL && scope->role == ROLE_QUIET)
		name = syscalls[scope->variant].name		    ?:
			       syscall_name(dictionary, scope->key) ?:
								      "unknown";
	return name ?: ktr_event_name(scope->kind, scope->variant);
}

uint64_t scope_name_key(const struct scope *scope)
{
	bool keyed = kinds[scope->kind].named || scope->kind == KATRA_KIND_SYSCALL;

	return (keyed ? scope->key << 16 : 0) | (uint64_t)scope->variant << 8 | scope->kind;
}

struct call_words scope_words(const struct scope *scope)
{
	const struct call_words *words = &kinds[scope->kind].words;
	bool vowel = scope->kind == KATRA_KIND_SYNC_WAIT && scope->variant == KATRA_SYNC_EVENT;

	return (struct call_words){ words->before ?: "", words->after ?: "",
				    vowel	 ? "on an" :
				    words->place ?:
						   "in" };
}
