// SPDX-License-Identifier: MIT
#include "record/gpu/sampler.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "record/gpu/clients.h"
#include "util/clock.h"

/*
 * After a long frame the other programs are read early, since the frame is explained before the
 * second is out. The game itself is not: its submits may need the lock that a reading takes.
 */
#define PERIOD_NS NS_PER_S
#define SOON_NS (200 * NS_PER_MS)
#define IS_LONG(frame_ns, last_ns) ((frame_ns) > (last_ns) + MAX((last_ns) / 2, 4 * NS_PER_MS))

#define STOP_PATIENCE_S 1

struct gpu_reader {
	pthread_t thread;
	struct clients clients; /* the thread's own */

	pthread_mutex_t lock; /* for the rest; never held during a look */
	pthread_cond_t change;
	uint32_t game;
	bool early, stopping;
	client_uses uses;
};

static void wait_until(struct gpu_reader *reader, uint64_t time)
{
	struct timespec until = { (time_t)(time / NS_PER_S), (long)(time % NS_PER_S) };

	pthread_cond_clockwait(&reader->change, &reader->lock, CLOCK_MONOTONIC, &until);
}

static void look(struct gpu_reader *reader, bool with_game)
{
	uint32_t game = reader->game;
	client_uses uses = { 0 };

	reader->early = false;
	pthread_mutex_unlock(&reader->lock);
	clients_look(&reader->clients, game, with_game, &uses);
	pthread_mutex_lock(&reader->lock);
	for (size_t i = 0; i < uses.count; i++)
		*vector_add(&reader->uses) = uses.items[i];
	free(uses.items);
}

static void *run(void *context)
{
	struct gpu_reader *reader = context;
	uint64_t whole_at = 0, early_at = 0;

	pthread_setname_np(pthread_self(), "katra-gpu");
	pthread_mutex_lock(&reader->lock);
	while (!reader->stopping) {
		uint64_t now = monotonic_ns();
		uint64_t due = reader->early ? MIN(whole_at, early_at) : whole_at;

		if (now < due) {
			wait_until(reader, due);
			continue;
		}
		if (reader->early)
			early_at = now + SOON_NS;
		look(reader, now >= whole_at);
		if (now >= whole_at)
			whole_at = now + PERIOD_NS;
	}
	pthread_mutex_unlock(&reader->lock);
	return NULL;
}

static struct gpu_reader *start_reader(uint32_t game)
{
	struct gpu_reader *reader = xcalloc(1, sizeof(*reader));
	sigset_t all, before;
	int error;

	reader->game = game;
	pthread_mutex_init(&reader->lock, NULL);
	pthread_cond_init(&reader->change, NULL);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&reader->thread, NULL, run, reader);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error)
		return reader;
	free(reader);
	return NULL;
}

void gpu_sampler_present(struct gpu_sampler *sampler, uint64_t time)
{
	uint64_t frame_ns = excess(time, sampler->presented_ns);

	sampler->long_frame |= IS_LONG(frame_ns, sampler->frame_ns);
	sampler->presented_ns = time;
	sampler->frame_ns = frame_ns;
}

static void write_use(struct drain *drain, const struct client_use *use)
{
	union ktr_payload payload = { .as_client = use->payload };

	if (use->name[0]) {
		payload.as_client.program = katra_hash(use->name, strlen(use->name));
		ktr_write_string(drain->writer, payload.as_client.program, use->name);
	}
	drain_note_with(drain, KATRA_KIND_GPU_CLIENT, KATRA_PAYLOAD_CLIENT, &payload);
}

void gpu_sampler_step(struct gpu_sampler *sampler, struct drain *drain, uint32_t game)
{
	struct gpu_reader *reader;

	if (game && !sampler->tried && drain->session->options.groups & KATRA_GROUP_GPU &&
	    !access("/dev/dri", F_OK))
		sampler->reader = start_reader(game);
	sampler->tried = sampler->tried || game;
	reader = sampler->reader;
	if (!reader)
		return;
	pthread_mutex_lock(&reader->lock);
	reader->game = game ?: reader->game;
	if (sampler->long_frame) {
		reader->early = true;
		pthread_cond_signal(&reader->change);
	}
	sampler->long_frame = false;
	for (size_t i = 0; i < reader->uses.count; i++)
		write_use(drain, &reader->uses.items[i]);
	reader->uses.count = 0;
	pthread_mutex_unlock(&reader->lock);
}

void gpu_sampler_finish(struct gpu_sampler *sampler)
{
	struct gpu_reader *reader = sampler->reader;
	struct timespec until;

	if (!reader)
		return;
	sampler->reader = NULL;
	pthread_mutex_lock(&reader->lock);
	reader->stopping = true;
	pthread_cond_signal(&reader->change);
	pthread_mutex_unlock(&reader->lock);
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += STOP_PATIENCE_S;
	/* A thread that hangs in the driver keeps its memory: the trace must still be finished. */
	if (pthread_timedjoin_np(reader->thread, NULL, &until)) {
		pthread_detach(reader->thread);
		return;
	}
	clients_free(&reader->clients);
	free(reader->uses.items);
	free(reader);
}
