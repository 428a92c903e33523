// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "scene.h"

#define PARTICLES 512
#define TRIAL_SIZE (2 * MIB)
#define TRIALS 4

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

/* Loads, stores and branches, so that it cannot be mistaken for a spin on a flag. */
static __attribute__((noinline)) void move_particles(uint32_t *particles)
{
	for (unsigned int i = 0; i < 16 * PARTICLES; i++) {
		uint32_t *particle = &particles[i % PARTICLES];
		uint32_t other = particles[*particle % PARTICLES];

		*particle = *particle * 1664525 + 1013904223 + i;
		if (other & 1)
			*particle ^= other >> 7;
		else
			particles[other % PARTICLES] += *particle >> 11;
	}
}

void compute(uint64_t ns)
{
	uint32_t particles[PARTICLES] = { 0 };

	for (uint64_t end = now_ns() + ns; now_ns() < end;)
		move_particles(particles);
}

void compute_for_the_stall(void)
{
	compute(STALL_NS);
}

void nap(uint64_t ns)
{
	struct timespec left = { (time_t)(ns / (1000 * MS)), (long)(ns % (1000 * MS)) };

	while (nanosleep(&left, &left))
		continue;
}

void pin_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	MUST(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

char *map_memory(size_t size, int flags)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags,
			    -1, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

int must_open(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0700);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

void write_text(const char *path, const char *text)
{
	int fd = must_open(path, O_WRONLY | O_CREAT);

	MUST(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
	close(fd);
}

/* How many bytes make one use() last for a stall. An emulated CPU needs far fewer than a real one.
 */
size_t size_for_the_stall(void (*use)(size_t size), size_t most)
{
	uint64_t best = UINT64_MAX, trials;

	for (int i = 0; i < TRIALS; i++) {
		uint64_t start = now_ns(), took;

		use(TRIAL_SIZE);
		took = now_ns() - start + 1;
		best = took < best ? took : best;
	}
	trials = STALL_NS / best + 1;
	return trials < most / TRIAL_SIZE ? trials * TRIAL_SIZE : most;
}
