// SPDX-License-Identifier: MIT
/*
 * usage: zoo marks|vulkan|threaded sleep|limiter|vsync WORK_MS PERIOD_MS NAME SCENE...
 *        zoo script NAME limiter|vsync|uncapped PERIOD_NS FILE
 *
 * A scene is "STALL DECOY HOP...": the frame loop waits, through the hops, for the stall, while a
 * thread that nothing waits for runs the decoy. The output has a line for each stall and frame.
 */
#include "zoo.h"

#include <inttypes.h>
#include <katra.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define FRAMES_BETWEEN 8
#define FRAMES_IN_FLIGHT 2

static struct {
	bool vulkan, threaded;
	const char *pacing;
	uint64_t work_ns, period_ns;
	char **scenes;

	_Atomic(struct hop *) cue;
	atomic_bool over;
	atomic_uint frames;
	uint64_t presents[FRAMES_MAX];
	sem_t queued, room;
} game;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

void sleep_until(uint64_t ns)
{
	struct timespec time = { (time_t)(ns / (1000 * MS)), (long)(ns % (1000 * MS)) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL))
		continue;
}

void name_thread(const char *name)
{
	prctl(PR_SET_NAME, name);
}

void pin_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int i = 0; i < CPU_SETSIZE; i++)
		if (cpu < 0 || i == cpu)
			CPU_SET(i, &cpus);
	MUST(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static void let_frames_pass(unsigned int count)
{
	for (unsigned int end = game.frames + count; game.frames < end;)
		usleep(30000);
}

static void *run_decoy(void *decoy)
{
	name_thread("decoy");
	stall_run(decoy);
	return NULL;
}

static void play(char *scene)
{
	char *words[WORDS_MAX + 1] = { 0 };
	struct stall decoy;
	pthread_t thread;
	struct hop *hops;

	for (int i = 0; i < WORDS_MAX && scene; i++)
		words[i] = strsep(&scene, " ");
	if (!words[1])
		errx(2, "a scene needs a stall and a decoy");
	stall_prepare(&decoy, words[1]);
	hops = hops_start(words + 2, words[0]);
	let_frames_pass(FRAMES_BETWEEN);
	MUST(!pthread_create(&thread, NULL, run_decoy, &decoy));
	game.cue = hops;
	while (game.cue)
		usleep(30000);
	pthread_join(thread, NULL);
	let_frames_pass(FRAMES_BETWEEN / 2);
	hops_end(hops);
	stall_clean_up(&decoy);
}

static void *direct(void *unused)
{
	name_thread("director");
	let_frames_pass(FRAMES_BETWEEN / 2);
	for (char **scene = game.scenes; *scene; scene++)
		play(*scene);
	game.over = true;
	return NULL;
}

static void present(void)
{
	if (game.frames == FRAMES_MAX)
		errx(1, "a scene did not end");
	if (game.vulkan)
		graphics_frame();
	else
		katra_frame_mark();
	game.presents[game.frames] = now_ns();
	game.frames++;
}

/* As under DXVK, the game's thread only queues its frames. */
static void *present_queued(void *unused)
{
	name_thread("presenter");
	for (;;) {
		while (sem_wait(&game.queued))
			continue;
		if (game.over)
			return NULL;
		present();
		sem_post(&game.room);
	}
}

static void pace(uint64_t start)
{
	uint64_t until = start + game.period_ns;

	if (!strcmp(game.pacing, "sleep"))
		until = now_ns() + game.period_ns - game.work_ns;
	else if (!strcmp(game.pacing, "vsync"))
		until = (now_ns() / game.period_ns + 1) * game.period_ns;
	sleep_until(until);
}

static void run_frames(void)
{
	while (!game.over) {
		uint64_t start = now_ns();

		spin(game.work_ns);
		if (game.cue) {
			hops_call(game.cue);
			game.cue = NULL;
		}
		pace(start);
		if (!game.threaded) {
			present();
			continue;
		}
		while (!game.over && sem_wait(&game.room))
			continue;
		sem_post(&game.queued);
	}
}

int main(int argc, char **argv)
{
	pthread_t director, presenter;

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc == 3 && !strcmp(argv[1], "outsider"))
		return be_outsider(argv[2]);
	if (argc == 4 && !strcmp(argv[1], "serve"))
		return serve(argv[2], argv[3]);
	if (argc == 6 && !strcmp(argv[1], "script"))
		return play_script(argv[2], argv[3], strtoull(argv[4], NULL, 10), argv[5]);
	if (argc < 6)
		errx(2, "see the usage at the top of zoo.c");
	game.vulkan = strcmp(argv[1], "marks") != 0;
	game.threaded = !strcmp(argv[1], "threaded");
	game.pacing = argv[2];
	game.work_ns = strtoul(argv[3], NULL, 10) * MS;
	game.period_ns = strtoul(argv[4], NULL, 10) * MS;
	game.scenes = argv + 6;
	name_thread(argv[5]);
	if (game.vulkan)
		graphics_open();

	sem_init(&game.queued, 0, 0);
	sem_init(&game.room, 0, FRAMES_IN_FLIGHT);
	MUST(!pthread_create(&presenter, NULL, present_queued, NULL));
	MUST(!pthread_create(&director, NULL, direct, NULL));
	run_frames();
	sem_post(&game.queued);
	pthread_join(presenter, NULL);
	pthread_join(director, NULL);
	for (unsigned int i = 0; i < game.frames; i++)
		printf("frame %" PRIu64 "\n", game.presents[i]);
	return 0;
}
