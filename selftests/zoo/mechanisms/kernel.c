// SPDX-License-Identifier: MIT
/* The kernel's own locks, limits and work. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "scene.h"

#define ARENA_MAX (768 * MIB)
#define NOISE_MAX (128 * MIB)
#define SWAPPED_MAX (512 * MIB)
#define QUOTA_FRAME 20
/* The frames want over half of a CPU, and get 180 ms in each 500. */
#define QUOTA "180000 500000"
#define QUOTA_WORK_NS (12 * MS)

static char *memory;
static size_t size;
static int cpu_stat;

static void try_arena(size_t bytes)
{
	MUST(!munmap(map_memory(bytes, MAP_POPULATE), bytes));
}

static void size_arena(void)
{
	size = size_for_the_stall(try_arena, ARENA_MAX / 2) * 2;
}

static void free_arena(void)
{
	await_job();
	if (memory)
		MUST(!munmap(memory, size));
}

static void fill_arena(void)
{
	memory = map_memory(size, MAP_POPULATE);
}

/* Filling holds the lock for reading, and the first mmap() after it has begun waits for it. */
static void allocate_beside_loader(void)
{
	for (start_job(); job_is_running();) {
		compute(MS);
		MUST(!munmap(map_memory(64 * KIB, 0), 64 * KIB));
	}
}

SCENE(mmap_lock, WAITS, size_arena, free_arena, allocate_beside_loader, .worker = "level-loader",
      .job = fill_arena);

static void fill_with_noise(size_t bytes)
{
	MUST(getrandom(memory, bytes, 0) > 0);
}

static void size_noise(void)
{
	memory = map_memory(NOISE_MAX, 0);
	size = size_for_the_stall(fill_with_noise, NOISE_MAX);
	memset(memory, 1, size);
}

static void make_noise(void)
{
	fill_with_noise(size);
}

SCENE(long_syscall, RUNS, size_noise, .stall = make_noise);

static void map_heap(void)
{
	memory = map_memory(SWAPPED_MAX, 0);
}

/* A page of one repeated word would not be compressed at all. */
static void swap_heap_out(void)
{
	uint64_t end = now_ns() + 2 * STALL_NS;

	for (size = 0; size < SWAPPED_MAX && (size < 8 * MIB || now_ns() < end); size += MIB) {
		for (size_t i = 0; i < MIB; i += 64)
			memory[size + i] = (char)(i * i >> 13);
		MUST(!madvise(memory + size, MIB, MADV_PAGEOUT));
	}
}

static void walk_heap(void)
{
	for (size_t i = 0; i < size; i += 4 * KIB)
		(void)*(volatile char *)(memory + i);
}

SCENE(zram, RUNS, map_heap, swap_heap_out, walk_heap);

static void join_cgroup(void)
{
	write_text("cgroup/cgroup.procs", "0");
	cpu_stat = must_open("cgroup/cpu.stat", O_RDONLY);
}

static uint64_t throttled_ns(void)
{
	char text[1024] = "";
	const char *line;

	MUST(pread(cpu_stat, text, sizeof(text) - 1, 0) > 0);
	line = strstr(text, "throttled_usec");
	MUST(line);
	return strtoull(strchr(line, ' '), NULL, 10) * 1000;
}

/*
 * The work is longer than the slices in which a quota is handed out, so it mostly runs out there.
 * The cgroup's own count tells that from a delay of the host's.
 * https://github.com/kubernetes/kubernetes/issues/67577
 */
static void work_under_quota(unsigned int number)
{
	uint64_t throttled = throttled_ns();
	struct moment start = moment();

	if (number == QUOTA_FRAME)
		write_text("cgroup/cpu.max", QUOTA);
	compute(QUOTA_WORK_NS);
	if (now_ns() - start.ns > STALL_NS / 3 && throttled_ns() - throttled > STALL_NS / 3)
		confess(start);
}

SCENE(cpu_quota, WAITS, join_cgroup, .frame = work_under_quota, .frames = 120);
