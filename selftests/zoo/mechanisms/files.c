// SPDX-License-Identifier: MIT
/* File calls that take long although no disk is involved. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scene.h"

#define ARCHIVE_SIZE (8 * MIB)
#define SOUNDS 600
#define MAPPINGS 2000

static char *buffer;
static int archive;

static void cache_archive(void)
{
	buffer = map_memory(ARCHIVE_SIZE, MAP_POPULATE);
	archive = must_open("disk/world.pak", O_RDWR | O_CREAT);
	MUST(write(archive, buffer, ARCHIVE_SIZE) == ARCHIVE_SIZE && !fsync(archive));
}

/* https://github.com/ValveSoftware/Proton/issues/9789 */
static void read_archive(void)
{
	for (uint64_t end = stall_end(); now_ns() < end;)
		MUST(pread(archive, buffer, ARCHIVE_SIZE, 0) == ARCHIVE_SIZE);
}

SCENE(cached_read, RUNS, cache_archive, .stall = read_archive);

static void make_sounds(void)
{
	char path[64];

	MUST(!mkdir("sounds", 0700));
	for (int i = 0; i < SOUNDS; i++) {
		snprintf(path, sizeof(path), "sounds/voice%d.ogg", i);
		MUST(!mknod(path, S_IFREG | 0600, 0));
	}
}

static bool exists_in_any_case(const char *folder, const char *name)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;

	MUST(listing);
	do
		entry = readdir(listing);
	while (entry && strcasecmp(entry->d_name, name));
	closedir(listing);
	return entry;
}

/* As Wine does: https://github.com/ValveSoftware/Proton/issues/4122 */
static void look_for_sound(void)
{
	struct stat status;

	for (uint64_t end = stall_end(); now_ns() < end;)
		MUST(stat("sounds/Footstep.OGG", &status) &&
		     !exists_in_any_case("sounds", "Footstep.OGG"));
}

SCENE(case_scan, RUNS, make_sounds, .stall = look_for_sound);

static void make_overrides(void)
{
	MUST(!mkdir("overrides", 0700));
}

static void try_overrides(void)
{
	static unsigned int tried;
	char path[64];

	for (uint64_t end = stall_end(); now_ns() < end;) {
		snprintf(path, sizeof(path), "overrides/mesh%u.bin", tried++);
		MUST(open(path, O_RDONLY | O_CLOEXEC) < 0 && errno == ENOENT);
	}
}

SCENE(failed_opens, RUNS, make_overrides, .stall = try_overrides);

static void make_mappings(void)
{
	size_t page = getpagesize();
	char *memory = map_memory(MAPPINGS * page, MAP_POPULATE);

	for (size_t i = 0; i < MAPPINGS; i += 2)
		MUST(!mprotect(memory + i * page, page, PROT_READ));
	buffer = map_memory(MIB, MAP_POPULATE);
}

static void measure_memory_use(void)
{
	for (uint64_t end = stall_end(); now_ns() < end;) {
		int fd = must_open("/proc/self/smaps", O_RDONLY);

		while (now_ns() < end && read(fd, buffer, MIB) > 0)
			continue;
		close(fd);
	}
}

SCENE(proc_read, RUNS, make_mappings, .stall = measure_memory_use);

/* Each close waits for an RCU grace period: https://github.com/libsdl-org/SDL/issues/9092 */
static void probe_input_devices(void)
{
	for (uint64_t end = stall_end(); now_ns() < end;)
		close(must_open("/dev/input/mice", O_RDONLY | O_NONBLOCK));
}

SCENE(input_close, WAITS, .stall = probe_input_devices);
