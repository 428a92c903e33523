// SPDX-License-Identifier: MIT
/*
 * Preloaded into vkcube by the demo. It gives three frames the troubles of a real game, with files
 * from the working directory, and tells katra nothing about them.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <katra.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "zoo.h"

#define FRAMES_APART 60
#define WARM_UP_CALLS 15
#define PIECE ((size_t)64 << 10)
#define PIECES 8

static pthread_mutex_t textures = PTHREAD_MUTEX_INITIALIZER;
static sem_t streaming;

static void *stream_textures(void *unused)
{
	int fd = open("textures/level1.pak", O_RDONLY | O_CLOEXEC);
	volatile char *pack = mmap(NULL, PIECES * PIECE, PROT_READ, MAP_SHARED, fd, 0);

	prctl(PR_SET_NAME, "streamer");
	MUST(!madvise((void *)pack, PIECES * PIECE, MADV_RANDOM));
	pthread_mutex_lock(&textures);
	sem_post(&streaming);
	for (int i = 0; i < PIECES; i++)
		(void)pack[i * PIECE];
	pthread_mutex_unlock(&textures);
	return NULL;
}

static void wait_for_textures(void)
{
	pthread_t streamer;

	sem_init(&streaming, 0, 0);
	MUST(!pthread_create(&streamer, NULL, stream_textures, NULL));
	pthread_detach(streamer);
	sem_wait(&streaming);
	pthread_mutex_lock(&textures);
	pthread_mutex_unlock(&textures);
}

static void load_music(void)
{
	int fd = open("music/boss.ogg", O_RDONLY | O_CLOEXEC);
	char page[4096];

	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	for (int i = 0; i < PIECES - 2; i++)
		MUST(pread(fd, page, sizeof(page), (off_t)(i * PIECE)) > 0);
	close(fd);
}

static void *mix_audio(void *unused)
{
	struct timespec used;

	prctl(PR_SET_NAME, "audio-mixer");
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	while (!used.tv_sec && used.tv_nsec < (long)(250 * MS));
	return NULL;
}

static void share_a_cpu(void)
{
	cpu_set_t all, one = { 0 };
	pthread_t mixer;

	MUST(!sched_getaffinity(0, sizeof(all), &all));
	CPU_SET(sched_getcpu(), &one);
	MUST(!sched_setaffinity(0, sizeof(one), &one));
	MUST(!pthread_create(&mixer, NULL, mix_audio, NULL));
	while (pthread_tryjoin_np(mixer, NULL))
		continue;
	MUST(!sched_setaffinity(0, sizeof(all), &all));
}

/* vkcube asks for events once a frame, and again after each that it gets. */
__attribute__((visibility("default"))) void *xcb_poll_for_event(void *connection);

void *xcb_poll_for_event(void *connection)
{
	static void (*const troubles[])(void) = { wait_for_textures, load_music, share_a_cpu };
	static void *(*next)(void *);
	static unsigned int calls, done;

	/* lavapipe generates code in the first frames, which takes an emulated CPU seconds. */
	if (!next) {
		next = dlsym(RTLD_NEXT, "xcb_poll_for_event");
		katra_pause();
	}
	if (calls == WARM_UP_CALLS)
		katra_resume();
	if (++calls % FRAMES_APART == 0 && done < sizeof(troubles) / sizeof(troubles[0]))
		troubles[done++]();
	return next(connection);
}
