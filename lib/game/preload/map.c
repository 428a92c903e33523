// SPDX-License-Identifier: MIT
#include <sys/mman.h>

#include "file.h"
#include "game/libkatra/memlock.h"

/*
 * The paths of mappings by their start, to name them when they go. A newer mapping may take an
 * older one's place. `check` ties the key to the address and the recording, and shows a torn entry.
 */
static struct mapping {
	uint64_t key;
	uint64_t check;
} mappings[1024];

static struct mapping *mapping_at(const void *address)
{
	return &mappings[((uint32_t)((uintptr_t)address >> 12) * 0x9e3779b1U) >> 22];
}

static uint64_t check_of(const void *address, uint64_t key)
{
	return key ^ (uintptr_t)address ^ (uint64_t)katra_session() << 48;
}

static uint64_t take_mapping(const void *address)
{
	volatile struct mapping *mapping = mapping_at(address);
	uint64_t key = mapping->key;

	if (!key || mapping->check != check_of(address, key))
		return 0;
	mapping->key = 0;
	return key;
}

static void map_begin(struct file_call *call, size_t length, int flags, int fd, uint64_t offset)
{
	*call = (struct file_call){ .file = {
					    .offset = offset, .length = length, .flags = flags } };
	if (!(flags & MAP_ANONYMOUS))
		call->file.file = fd_lookup(fd).key;
	file_begin(call, KATRA_KIND_MEMORY_MAP);
}

static void map_end(struct file_call *call, void *address)
{
	uint64_t key = call->file.file;

	if (address == MAP_FAILED) {
		file_end(call, -1);
		return;
	}
	if (key)
		*mapping_at(address) = (struct mapping){ key, check_of(address, key) };
	else
		take_mapping(address);
	file_end(call, (uintptr_t)address);
}

#define MAP_HOOK(name, offset_t)                                                       \
	HOOK(void *, name, void *at, size_t length, int protection, int flags, int fd, \
	     offset_t offset)                                                          \
	{                                                                              \
		struct file_call call;                                                 \
                                                                                       \
		if (!recording_files())                                                \
			return REAL(name)(at, length, protection, flags, fd, offset);  \
		map_begin(&call, length, flags, fd, offset);                           \
		MARK_CALL_IF(true);                                                    \
		at = REAL(name)(at, length, protection, flags, fd, offset);            \
		map_end(&call, at);                                                    \
		return at;                                                             \
	}

MAP_HOOK(mmap, unsigned long)
MAP_HOOK(mmap64, uint64_t)

HOOK(int, mlockall, int flags)
{
	/* A child attaches at its first event, and by then its ring would count as locked. */
	katra_session();
	return katra_mlockall(REAL(mlockall), flags);
}

HOOK(int, munmap, void *address, size_t length)
{
	struct file_call call = { .file = { .offset = (uintptr_t)address, .length = length } };
	int result;

	if (!recording_files())
		return REAL(munmap)(address, length);
	call.file.file = take_mapping(address);
	file_begin(&call, KATRA_KIND_MEMORY_UNMAP);
	MARK_CALL_IF(true);
	result = REAL(munmap)(address, length);
	file_end(&call, result);
	return result;
}
