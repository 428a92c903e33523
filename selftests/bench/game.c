// SPDX-License-Identifier: MIT
/*
 * usage: bench-game FRAMES. A game that never idles, and does the same work in every frame. Its
 * main thread simulates, and then has a pool of workers do a job each. So each thread has a long
 * wait in every frame. It prints the ns that the frames took, less the first ones.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include <katra.h>

#include "util/clock.h"

#define WORKERS 7
#define WARM_FRAMES 60

/* Each step is about five instructions: a frame has 16 million, half of them on the main thread. */
#define MAIN_STEPS 1650000
#define WORKER_STEPS (MAIN_STEPS / WORKERS)
#define STEPS_PER_CALL 20000

/* Stacks of about 24 calls and 6 KiB, by 64 different ways. */
#define DEPTH 20
#define LOCALS 256
#define BRANCHES 6

static sem_t go[WORKERS], done;

static __attribute__((noinline, used)) void compute(void)
{
	uint64_t value = 1;

	for (int i = 0; i < STEPS_PER_CALL; i++) {
		value = value * 3 + (value >> 7);
		__asm__ volatile("" : "+r"(value));
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline, used)) void descend(int depth, unsigned int way, sem_t *awaited)
{
	volatile char locals[LOCALS];

	locals[0] = 0;
	if (!depth && awaited) {
		sem_wait(awaited);
	} else if (!depth) {
		compute();
	} else if (depth <= BRANCHES && way & 1) {
		descend(depth - 1, way / 2, awaited);
		locals[1] = locals[0];
	} else {
		descend(depth - 1, depth <= BRANCHES ? way / 2 : way, awaited);
		locals[2] = locals[0];
	}
}

static void work(int steps)
{
	for (int i = 0; i < steps / STEPS_PER_CALL; i++)
		descend(DEPTH, i, NULL);
}

static void *worker(void *own)
{
	for (;;) {
		descend(DEPTH / 4, 0, own);
		work(WORKER_STEPS);
		sem_post(&done);
	}
	return NULL;
}

static void frame(void)
{
	work(MAIN_STEPS);
	for (int i = 0; i < WORKERS; i++)
		sem_post(&go[i]);
	for (int i = 0; i < WORKERS; i++)
		descend(DEPTH, 0, &done);
	katra_frame_mark();
}

int main(int argc, char **argv)
{
	long frames = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;
	uint64_t start;

	sem_init(&done, 0, 0);
	for (int i = 0; i < WORKERS; i++)
		if (sem_init(&go[i], 0, 0) || pthread_create(&thread, NULL, worker, &go[i]))
			return 1;
	for (int i = 0; i < WARM_FRAMES; i++)
		frame();
	start = monotonic_ns();
	while (frames-- > 0)
		frame();
	printf("%llu\n", (unsigned long long)(monotonic_ns() - start));
	return 0;
}
