// SPDX-License-Identifier: MIT
/* What each kind of span means and is called, and the time spent in each. */
#include <stdlib.h>
#include <string.h>

#include <katra/vulkan.h>

#include "analysis/timeline.h"
#include "trace/names.h"

#define CALLS_MAX 4096
#define NAME_MAX_BYTES 200
#define PIPELINE_PROBE 3

/* Spans of the other kinds are calls, unless they describe work that holds no thread. */
#define ASYNC (ROLE_RECLAIM + 1)

static const struct {
	uint8_t role;
	const char *name;
} kinds[256] = {
	[KATRA_KIND_ZONE] = { ROLE_ZONE },
	[KATRA_KIND_VK_LABEL] = { ROLE_ZONE },
	[KATRA_KIND_SYSCALL] = { ROLE_QUIET },
	[KATRA_KIND_PSO_CREATE] = { ROLE_COMPILE },
	[KATRA_KIND_PIPELINE_CREATE] = { ROLE_COMPILE },
	[KATRA_KIND_SHADER_CREATE] = { ROLE_COMPILE },
	[KATRA_KIND_SHADER_TRANSLATE] = { ROLE_COMPILE },
	[KATRA_KIND_VK_PIPELINE_CREATE] = { ROLE_COMPILE },
	[KATRA_KIND_VK_MEMORY_ALLOC] = { ROLE_ALLOC, "vkAllocateMemory" },
	[KATRA_KIND_VK_MEMORY_FREE] = { ROLE_ALLOC, "vkFreeMemory" },
	[KATRA_KIND_VK_MEMORY_MAP] = { ROLE_ALLOC, "vkMapMemory" },
	[KATRA_KIND_VK_WAIT] = { ROLE_GPU },
	[KATRA_KIND_VK_TIMELINE_SYNC] = { ROLE_GPU, "vkWaitSemaphores" },
	[KATRA_KIND_FENCE_WAIT] = { ROLE_GPU },
	[KATRA_KIND_DMA_FENCE_WAIT] = { ROLE_GPU },
	[KATRA_KIND_VK_ACQUIRE] = { ROLE_PRESENT, "vkAcquireNextImageKHR" },
	[KATRA_KIND_VK_QUEUE_PRESENT] = { ROLE_PRESENT, "vkQueuePresentKHR" },
	[KATRA_KIND_VK_QUEUE_SUBMIT] = { ROLE_CALL, "vkQueueSubmit" },
	[KATRA_KIND_VK_SWAPCHAIN_CREATE] = { ROLE_CALL, "vkCreateSwapchainKHR" },
	[KATRA_KIND_GL_SWAP] = { ROLE_PRESENT },
	[KATRA_KIND_GL_COMPILE] = { ROLE_COMPILE },
	[KATRA_KIND_GL_WAIT] = { ROLE_GPU },
	[KATRA_KIND_GL_MAP] = { ROLE_ALLOC },
	[KATRA_KIND_GL_UPLOAD] = { ROLE_ALLOC },
	[KATRA_KIND_NT_READ_FILE] = { ROLE_FILE, "NtReadFile" },
	[KATRA_KIND_READ_FILE] = { ROLE_FILE, "ReadFile" },
	[KATRA_KIND_FILE_READ] = { ROLE_FILE, "read" },
	[KATRA_KIND_FILE_WRITE] = { ROLE_FILE, "write" },
	[KATRA_KIND_FILE_OPEN] = { ROLE_FILE, "open" },
	[KATRA_KIND_FILE_CLOSE] = { ROLE_FILE, "close" },
	[KATRA_KIND_FILE_SYNC] = { ROLE_FILE, "fsync" },
	[KATRA_KIND_PATH_TRANSLATION] = { ROLE_FILE, "Wine's folder scan" },
	[KATRA_KIND_MEMORY_MAP] = { ROLE_FILE, "mmap" },
	[KATRA_KIND_MEMORY_UNMAP] = { ROLE_CALL, "munmap" },
	[KATRA_KIND_SERVER_CALL] = { ROLE_SERVER },
	[KATRA_KIND_RECLAIM] = { ROLE_RECLAIM },
	[KATRA_KIND_COMPACTION] = { ROLE_RECLAIM },
	[KATRA_KIND_PAGE_FAULT] = { ASYNC },
	[KATRA_KIND_BLOCK_IO] = { ASYNC },
	[KATRA_KIND_IO_READ] = { ASYNC },
	[KATRA_KIND_IO_URING_SUBMIT] = { ASYNC },
	[KATRA_KIND_IO_URING_COMPLETE] = { ASYNC },
	[KATRA_KIND_VK_COMMAND_BUFFER] = { ASYNC },
	[KATRA_KIND_GPU_DRAW] = { ASYNC },
	[KATRA_KIND_GPU_COMPUTE_DISPATCH] = { ASYNC },
	[KATRA_KIND_KATRA_GRAPH_OP] = { ASYNC },
	[KATRA_KIND_KATRA_PREFETCH] = { ASYNC },
	[KATRA_KIND_KATRA_STAGING] = { ASYNC },
	[KATRA_KIND_KATRA_EPOCH] = { ASYNC },
};

static void read_vulkan(struct scope *scope, const struct katra_vulkan_payload *call)
{
	if (scope->kind == KATRA_KIND_VK_PIPELINE_CREATE) {
		scope->key = call->d;
		scope->variant = MIN(call->a, KATRA_VK_PIPELINE_RAY_TRACING);
		if (call->c & KATRA_VK_PIPELINE_PROBE) {
			scope->role = ROLE_CALL;
			scope->variant = PIPELINE_PROBE;
		}
	} else if (scope->kind == KATRA_KIND_VK_WAIT) {
		scope->variant = MIN(call->a, UINT8_MAX);
		if (call->a == KATRA_VK_WAIT_PRESENT)
			scope->role = ROLE_PRESENT;
	} else if (scope->role == ROLE_ALLOC && scope->kind != KATRA_KIND_VK_MEMORY_MAP) {
		scope->key = call->a;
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

struct scope scope_of(const struct timeline *timeline, const struct ktr_event *event)
{
	struct scope scope = { .role = kinds[event->kind].role ?: ROLE_CALL, .kind = event->kind };
	const union ktr_payload *payload = event->payload;
	bool kernel_only = scope.role == ROLE_RECLAIM || scope.kind == KATRA_KIND_DMA_FENCE_WAIT;

	if (scope.role == ASYNC || (kernel_only && event->origin != KTR_FROM_KERNEL))
		return (struct scope){ 0 };
	if (scope.kind == KATRA_KIND_D3D12) {
		scope.role = d3d12_role(event->call);
		scope.variant = event->call;
	} else if (event->payload_type == KATRA_PAYLOAD_NAMED) {
		scope.key = payload->as_named.key;
		if (is_opengl(&scope))
			scope.value = MIN((uint64_t)payload->as_named.value, (1ULL << 40) - 1);
	} else if (event->payload_type == KATRA_PAYLOAD_VULKAN) {
		read_vulkan(&scope, &payload->as_vulkan);
	} else if (event->payload_type == KATRA_PAYLOAD_FILE) {
		read_file(&scope, &payload->as_file);
	} else if (event->payload_type == KATRA_PAYLOAD_SYNC) {
		scope.key = payload->as_sync.value;
		scope.variant = MIN(payload->as_sync.kind, UINT8_MAX);
	} else if (event->payload_type == KATRA_PAYLOAD_SHADER) {
		scope.key = payload->as_shader.input_hash;
	} else if (scope.kind == KATRA_KIND_SYSCALL && event->payload_type == KATRA_PAYLOAD_RAW) {
		scope.variant = syscall_find(&timeline->syscalls, (int64_t)payload->as_raw.a,
					     payload->as_raw.b);
	}
	return scope;
}

static bool is_named_by_key(const struct scope *scope)
{
	return scope->role == ROLE_ZONE || scope->kind == KATRA_KIND_SLEEP ||
	       scope->kind == KATRA_KIND_SERVER_CALL || is_opengl(scope);
}

#define PICK(index, ...)                                            \
	({                                                          \
		static const char *const words[] = { __VA_ARGS__ }; \
		words[MIN((size_t)(index), ARRAY_SIZE(words) - 1)]; \
	})

const char *scope_name(const struct timeline *timeline, const struct scope *scope)
{
	const char *name = kinds[scope->kind].name;

	if (is_named_by_key(scope))
		name = ktr_string(timeline->reader, scope->key);
	else if (scope->kind == KATRA_KIND_VK_PIPELINE_CREATE)
		name = PICK(scope->variant, "vkCreateGraphicsPipelines", "vkCreateComputePipelines",
			    "vkCreateRayTracingPipelinesKHR", "pipeline cache probe",
			    "vkCreate*Pipelines");
	else if (scope->kind == KATRA_KIND_VK_WAIT)
		name = PICK(scope->variant, "vkWaitForFences", "vkGetQueryPoolResults",
			    "vkQueueWaitIdle", "vkDeviceWaitIdle", "vkWaitForPresentKHR", NULL);
	else if (scope->kind == KATRA_KIND_SYNC_WAIT)
		name = PICK(scope->variant, "event", "mutex", "semaphore", "fence",
			    "condition variable", "read-write lock", "barrier", "thread join",
			    "futex", "lock");
	else if (scope->kind == KATRA_KIND_SYSCALL && scope->role == ROLE_QUIET)
		name = syscalls[scope->variant].name;
	return name ?: ktr_event_name(scope->kind, scope->variant);
}

static struct call *new_call(const struct timeline *timeline, const struct scope *scope)
{
	struct call *call = xcalloc(1, sizeof(*call));
	const char *before = "", *after = "";

	if (scope->kind == KATRA_KIND_SERVER_CALL)
		before = "wineserver: ";
	else if (scope->kind == KATRA_KIND_SYSCALL)
		before = "syscall: ";
	else if (scope->role == ROLE_ZONE)
		before = "zone: ";
	else if (scope->kind == KATRA_KIND_SYNC_WAIT)
		after = " wait";
	call->name =
		xasprintf("%s%.*s%s", before, NAME_MAX_BYTES, scope_name(timeline, scope), after);
	call->waits = scope->kind == KATRA_KIND_SYNC_WAIT || scope->kind == KATRA_KIND_SLEEP;
	return call;
}

void calls_add(struct timeline *timeline, const struct scope *scope, uint64_t duration)
{
	uint64_t key = (is_named_by_key(scope) ? scope->key << 16 : 0) |
		       (uint64_t)scope->variant << 8 | scope->kind;
	struct call *call = map_get(&timeline->calls, key);

	if (unlikely(!call)) {
		if (timeline->calls.count >= CALLS_MAX)
			return;
		call = new_call(timeline, scope);
		map_put(&timeline->calls, key, call);
	}
	call->count++;
	call->total_ns = add_capped(call->total_ns, duration);
	call->max_ns = MAX(call->max_ns, duration);
}

static int by_total(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return ORDER(b->total_ns, a->total_ns) ?: strcmp(a->name, b->name);
}

void calls_finish(struct timeline *timeline, struct analysis *analysis)
{
	map_for_each(&timeline->calls, slot)
		*vector_add(&analysis->calls) = *(struct call *)slot->value;
	map_clear(&timeline->calls, free);
	vector_sort(&analysis->calls, by_total);
}
