// SPDX-License-Identifier: MIT
/*
 * usage: stutter STEP...
 *
 * Marks frames at a pace that its steps dictate:
 *   NxMS      N frames of MS milliseconds, each ended by a sleep
 *   nap=MS    sleeps without a frame
 *   spin=MS   works without a frame
 *   held      waits for a mutex whose holder sleeps for ever
 *   deadlock  waits for a mutex whose holder waits for one of this thread's
 *   window    presents to a new swapchain from now on
 *   doom=MS   a child process kills this one after so long
 */
#include <err.h>
#include <katra.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t ours = PTHREAD_MUTEX_INITIALIZER, theirs = PTHREAD_MUTEX_INITIALIZER;
static sem_t taken;
static uint64_t swapchain; /* 0 while frames are only marked */

static void nap(double ms)
{
	usleep((useconds_t)(ms * 1000));
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void spin(double ms)
{
	for (double end = now_ms() + ms; now_ms() < end;)
		;
}

static void *hold(void *wanted)
{
	pthread_setname_np(pthread_self(), "hoarder");
	pthread_mutex_lock(&theirs);
	sem_post(&taken);
	if (wanted)
		pthread_mutex_lock(wanted);
	sleep(1000);
	return NULL;
}

static void wait_for_holder(pthread_mutex_t *wanted)
{
	pthread_t thread;

	sem_init(&taken, 0, 0);
	pthread_mutex_lock(&ours);
	if (pthread_create(&thread, NULL, hold, wanted))
		errx(1, "cannot start a thread");
	sem_wait(&taken);
	pthread_mutex_lock(&theirs);
}

static void doom(double ms)
{
	pid_t victim = getpid();

	if (fork())
		return;
	nap(ms);
	_exit(kill(victim, SIGKILL));
}

static void present(void)
{
	if (swapchain)
		katra_emit(&(struct katra_event){
			.kind = KATRA_KIND_VK_PRESENT,
			.resource = { .id = swapchain, .domain = KATRA_DOMAIN_SWAPCHAIN },
		});
	else
		katra_frame_mark();
}

static void frames(const char *step)
{
	char *rest;
	long count = strtol(step, &rest, 10);

	if (*rest != 'x')
		errx(2, "unknown step %s", step);
	while (count-- > 0) {
		nap(strtod(rest + 1, NULL));
		present();
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		double ms = strtod(strchr(argv[i], '=') ? strchr(argv[i], '=') + 1 : "", NULL);

		if (!strncmp(argv[i], "nap=", 4))
			nap(ms);
		else if (!strncmp(argv[i], "spin=", 5))
			spin(ms);
		else if (!strncmp(argv[i], "doom=", 5))
			doom(ms);
		else if (!strcmp(argv[i], "held"))
			wait_for_holder(NULL);
		else if (!strcmp(argv[i], "deadlock"))
			wait_for_holder(&ours);
		else if (!strcmp(argv[i], "window"))
			swapchain++;
		else
			frames(argv[i]);
	}
	return 0;
}
