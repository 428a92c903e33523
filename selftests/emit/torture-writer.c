// SPDX-License-Identifier: MIT
/* usage: torture-writer FD. Writes records from threads and signal handlers until told to stop. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <katra.h>

#include "torture.h"
#include "util/macros.h"

#define THREADS 3

static struct board *board;
static __thread struct stream *handler_stream;

static struct stream *new_stream(void)
{
	uint32_t index = __atomic_fetch_add(&board->streams_used, 1, __ATOMIC_RELAXED);

	if (index >= MAX_STREAMS)
		abort();
	store_release(&board->streams[index].tid, gettid());
	return &board->streams[index];
}

static void write_next(struct stream *stream)
{
	uint64_t span = (uint64_t)(stream - board->streams) << 32 | stream->begun;
	uint64_t rest[KATRA_RECORD_MAX / 8];
	unsigned int words = torture_words(span);

	for (unsigned int i = 0; i < words; i++)
		rest[i] = torture_word(span, i);
	store_release(&stream->begun, stream->begun + 1);
	katra_write(KATRA_SPAN_WORD(TORTURE_KIND, KATRA_PHASE_INSTANT, 0, 8 * words), span, rest);
	store_release(&stream->done, stream->done + 1);
}

static void on_signal(int number)
{
	if (handler_stream)
		write_next(handler_stream);
}

static void *write_records(void *unused)
{
	struct stream *stream = new_stream();

	handler_stream = new_stream();
	while (!load_acquire(&board->stop))
		write_next(stream);
	return NULL;
}

static void publish(__u32 *total, enum katra_statistic which)
{
	static uint32_t published[2];
	uint32_t now = katra_statistic(which);

	__atomic_add_fetch(total, now - published[which], __ATOMIC_RELAXED);
	published[which] = now;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc != 2 || !katra_enabled())
		return 2;
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED,
		     (int)strtol(argv[1], NULL, 10), 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, write_records, NULL))
			return 3;

	for (unsigned int i = 0; !load_acquire(&board->stop); i++) {
		pthread_kill(threads[i % THREADS], SIGUSR1);
		publish(&board->restarts, KATRA_STAT_RESTARTS);
		publish(&board->fallbacks, KATRA_STAT_FALLBACKS);
		usleep(100);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
