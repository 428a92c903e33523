// SPDX-License-Identifier: MIT
#include <string.h>

#include "hook.h"

/* What dlsym() allocates while it looks for the allocator comes from here. What it frees leaks. */
static _Alignas(16) char early_heap[4096];
static size_t early_used;

/* NULL unless the allocator that free() belongs to has one. */
static size_t (*usable_size)(void *block);

static void *early_alloc(uint64_t size)
{
	size_t at;

	if (size > sizeof(early_heap))
		return NULL;
	at = __atomic_fetch_add(&early_used, ALIGN_UP(size + 1, 16), __ATOMIC_RELAXED);
	return at + size < sizeof(early_heap) ? early_heap + at : NULL;
}

static size_t early_room(const void *block)
{
	size_t at = (uintptr_t)block - (uintptr_t)early_heap;

	return at < sizeof(early_heap) ? sizeof(early_heap) - at : 0;
}

static void note(enum katra_kind kind, const void *block, uint64_t size, size_t align)
{
	struct katra_mem_payload mem = { .size = size, .align = align };

	katra_write_mem(kind, KATRA_PHASE_INSTANT, (uintptr_t)block, &mem);
}

static size_t size_of(void *block)
{
	return block && usable_size ? usable_size(block) : 0;
}

#define ALLOCATE(size, align, real_call)                                  \
	do {                                                              \
		void *made;                                               \
                                                                          \
		if (!recording(KATRA_GROUP_ALLOC))                        \
			return real_call;                                 \
		made = real_call;                                         \
		if (made)                                                 \
			note(KATRA_KIND_MEMORY_ALLOC, made, size, align); \
		return made;                                              \
	} while (0)

HOOK(void *, malloc, size_t size)
{
	if (unlikely(silence.resolving))
		return early_alloc(size);
	ALLOCATE(size, 0, REAL(malloc)(size));
}

HOOK(void *, calloc, size_t count, size_t size)
{
	if (unlikely(silence.resolving))
		return early_alloc((uint64_t)count * size);
	ALLOCATE((uint64_t)count * size, 0, REAL(calloc)(count, size));
}

HOOK(void *, memalign, size_t align, size_t size)
{
	ALLOCATE(size, align, REAL(memalign)(align, size));
}

HOOK(void *, aligned_alloc, size_t align, size_t size)
{
	ALLOCATE(size, align, REAL(aligned_alloc)(align, size));
}

HOOK(int, posix_memalign, void **block, size_t align, size_t size)
{
	int error = REAL(posix_memalign)(block, align, size);

	if (recording(KATRA_GROUP_ALLOC) && !error)
		note(KATRA_KIND_MEMORY_ALLOC, *block, size, align);
	return error;
}

HOOK(void, free, void *block)
{
	if (unlikely(early_room(block) || silence.resolving))
		return;
	if (recording(KATRA_GROUP_ALLOC) && block)
		note(KATRA_KIND_MEMORY_FREE, block, size_of(block), 0);
	REAL(free)(block);
}

HOOK(void *, realloc, void *block, size_t size)
{
	size_t old_size;
	void *moved;

	if (unlikely(early_room(block))) {
		moved = hook_malloc(size);
		return moved ? memmove(moved, block, MIN(size, early_room(block))) : NULL;
	}
	if (!recording(KATRA_GROUP_ALLOC))
		return REAL(realloc)(block, size);
	old_size = size_of(block);
	moved = REAL(realloc)(block, size);
	if (block && (moved || !size))
		note(KATRA_KIND_MEMORY_FREE, block, old_size, 0);
	if (moved)
		note(KATRA_KIND_MEMORY_ALLOC, moved, size, 0);
	return moved;
}

DEFINE_REAL(malloc_usable_size);

__attribute__((constructor)) static void find_usable_size(void)
{
	void *function = real_function(&real_malloc_usable_size);

	if (object_holding(function) == object_holding(REAL(free)))
		usable_size = function;
}
