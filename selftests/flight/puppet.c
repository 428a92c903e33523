// SPDX-License-Identifier: MIT
/*
 * A game that presents every few ms, and between frames does what lines on its standard input say.
 * It answers each with its pid, its frame's number and the time. The counter "frame" numbers
 * frames.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <katra.h>

#include "util/clock.h"

#define FRAME_MS 5

static int64_t frame;
static long noise;
static uint64_t asset_key;
static int asset = -1;
static sem_t wanted, loaded;

static void *load(void *unused)
{
	char block[4096];

	prctl(PR_SET_NAME, "asset-loader");
	while (!sem_wait(&wanted) && pread(asset, block, sizeof(block), 0) > 0)
		sem_post(&loaded);
	abort();
}

/* The file's name was sent once, at the start. */
static void pretend_to_read(long ms)
{
	struct katra_file_payload file = { .file = asset_key, .length = 4096 };

	katra_emit_file(KATRA_KIND_FILE_READ, KATRA_PHASE_BEGIN, 1, &file);
	usleep(ms * 1000);
	katra_emit_file(KATRA_KIND_FILE_READ, KATRA_PHASE_END, 1, &file);
}

static void present_to(uint64_t swapchain)
{
	katra_emit(&(struct katra_event){
		.kind = KATRA_KIND_VK_PRESENT,
		.resource = { .id = swapchain, .domain = KATRA_DOMAIN_SWAPCHAIN },
	});
}

/* One window goes on while the other misses @ms. */
static void stall_one_window(long ms)
{
	uint64_t end = monotonic_ns() + ms * NS_PER_MS;

	present_to(2);
	while (monotonic_ns() < end) {
		present_to(1);
		usleep(FRAME_MS * 1000);
	}
	present_to(2);
}

static void obey(const char *order, long number)
{
	if (!strcmp(order, "read")) {
		pretend_to_read(number);
	} else if (!strcmp(order, "load")) {
		sem_post(&wanted);
		sem_wait(&loaded);
	} else if (!strcmp(order, "windows")) {
		stall_one_window(number);
	} else if (!strcmp(order, "noise")) {
		noise = number;
	} else if (!strcmp(order, "pause")) {
		katra_pause();
	} else if (!strcmp(order, "resume")) {
		katra_resume();
	} else if (!strcmp(order, "snapshot")) {
		katra_snapshot();
	} else if (!strcmp(order, "raise")) {
		raise((int)number);
	} else if (!strcmp(order, "exit")) {
		exit((int)number);
	}
}

static void take_order(void)
{
	char line[64], *number;

	if (!fgets(line, sizeof(line), stdin))
		exit(EXIT_SUCCESS);
	number = line + strcspn(line, " \n");
	*number++ = 0;
	obey(line, strtol(number, NULL, 10));
	printf("%d %lld %llu\n", getpid(), (long long)frame, (unsigned long long)monotonic_ns());
	fflush(stdout);
}

int main(int argc, char **argv)
{
	uint64_t random = 1;
	struct rlimit core;
	pthread_t loader;

	getrlimit(RLIMIT_CORE, &core);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, core.rlim_max });
	setvbuf(stdin, NULL, _IONBF, 0);
	asset_key = katra_string("levels/castle.pak");
	sem_init(&wanted, 0, 0);
	sem_init(&loaded, 0, 0);
	if (argc > 1)
		asset = open(argv[1], O_RDONLY | O_CLOEXEC);
	pthread_create(&loader, NULL, load, NULL);
	for (;; frame++) {
		katra_counter("frame", frame);
		katra_frame_mark();
		for (long i = 0; i < noise; i++) {
			random = random * 6364136223846793005ULL + 1442695040888963407ULL;
			katra_counter("noise", (int64_t)random);
		}
		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, FRAME_MS) > 0)
			take_order();
	}
}
