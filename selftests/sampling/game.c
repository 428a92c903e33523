// SPDX-License-Identifier: MIT
/* Programs whose stacks are known. Each scene prints what the test needs to know of its run. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <katra.h>

#include "scene.h"

#define FRAMES 60
#define STALL_EVERY 12
#define POOL_WAITS 100
#define POOL_MOST 32

static struct spent simulating, stalling;

static void print_spent(const struct spent *spent)
{
	printf("%f %f\n", (double)spent->cpu_ns / NS_PER_MS, (double)spent->wall_ns / NS_PER_MS);
}

SCENE static void simulate(void)
{
	spin(5, &simulating);
}

SCENE static void stall(void)
{
	spin(40, &stalling);
}

SCENE static void limit(void)
{
	usleep(11000);
}

SCENE static void frames(char **unused)
{
	for (int i = 1; i <= FRAMES; i++) {
		simulate();
		if (i % STALL_EVERY == 0)
			stall();
		else
			limit();
		katra_frame_mark();
	}
	print_spent(&simulating);
	print_spent(&stalling);
}

SCENE static void *work(void *unused)
{
	spin(100, &stalling);
	limit();
	return NULL;
}

SCENE static void thread(char **unused)
{
	pthread_t worker;

	if (pthread_create(&worker, NULL, work, NULL) || pthread_join(worker, NULL))
		exit(1);
	print_spent(&stalling);
}

/* Each library is deleted before it runs, and unloaded before the next is loaded. */
SCENE static void plugins(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);
		void (*run)(void) = library ? dlsym(library, "plugin_run") : NULL;
		uint64_t start = monotonic_ns();

		if (!run || unlink(*paths))
			exit(1);
		run();
		printf("%p %llu %llu\n", run, (unsigned long long)start,
		       (unsigned long long)monotonic_ns());
		dlclose(library);
	}
}

SCENE static void touch(char **path)
{
	int fd = open(*path, O_RDONLY);
	volatile char *data = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);

	if (data == MAP_FAILED || data[0])
		exit(1);
}

/* All its waits are made from one place, and the last is longer. */
SCENE static void *idle(void *jobs)
{
	for (int i = POOL_WAITS; i--;) {
		struct timespec until = timespec_of(monotonic_ns() + (i ? 5 : 10) * NS_PER_MS);

		sem_clockwait(jobs, CLOCK_MONOTONIC, &until);
	}
	return NULL;
}

SCENE static void pool(char **size)
{
	pthread_t workers[POOL_MOST];
	int count = MIN(atoi(*size), POOL_MOST);
	sem_t jobs;

	sem_init(&jobs, 0, 0);
	for (int i = 0; i < count; i++)
		pthread_create(&workers[i], NULL, idle, &jobs);
	for (int i = 0; i < count; i++)
		pthread_join(workers[i], NULL);
}

/* Until it is killed. */
SCENE static void busy(char **unused)
{
	puts("busy");
	fflush(stdout);
	for (;;) {
		simulate();
		katra_frame_mark();
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(char **arguments);
	} scenes[] = { { "frames", frames }, { "thread", thread }, { "plugins", plugins },
		       { "touch", touch },   { "pool", pool },	   { "busy", busy } };

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play(argv + 2);
			return 0;
		}
	}
	return 2;
}
