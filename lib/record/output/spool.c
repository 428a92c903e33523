// SPDX-License-Identifier: MIT
#include "record/output/spool.h"

#include <pthread.h>
#include <stdlib.h>

#include "util/alloc.h"

#define QUEUED_BYTES_MAX (16U << 20)
#define QUEUE_LENGTH 1024

struct spool {
	struct ktr_file *file;
	pthread_t thread;
	bool threaded;
	bool failed; /* atomic */

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t changed;
	struct ktr_chunk *queue[QUEUE_LENGTH];
	size_t first;
	size_t count;
	size_t bytes;
	bool finishing;
};

static void append(struct spool *spool, struct ktr_chunk *chunk)
{
	if (!ktr_file_append(spool->file, chunk))
		store_release(&spool->failed, true);
	free(chunk);
}

static struct ktr_chunk *take(struct spool *spool)
{
	struct ktr_chunk *chunk = NULL;

	pthread_mutex_lock(&spool->lock);
	while (!spool->count && !spool->finishing)
		pthread_cond_wait(&spool->changed, &spool->lock);
	if (spool->count) {
		chunk = spool->queue[spool->first++ % QUEUE_LENGTH];
		spool->count--;
		spool->bytes -= ktr_chunk_bytes(chunk);
		pthread_cond_signal(&spool->changed);
	}
	pthread_mutex_unlock(&spool->lock);
	return chunk;
}

static void *write_chunks(void *spool)
{
	struct ktr_chunk *chunk;

	while ((chunk = take(spool)))
		append(spool, chunk);
	return NULL;
}

struct spool *spool_start(struct ktr_file *file)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	spool->file = file;
	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->changed, NULL);
	spool->threaded = !pthread_create(&spool->thread, NULL, write_chunks, spool);
	return spool;
}

void spool_sink(void *context, struct ktr_chunk *chunk)
{
	struct spool *spool = context;

	if (!spool->threaded) {
		append(spool, chunk);
		return;
	}
	pthread_mutex_lock(&spool->lock);
	while (spool->count == QUEUE_LENGTH || spool->bytes > QUEUED_BYTES_MAX)
		pthread_cond_wait(&spool->changed, &spool->lock);
	spool->queue[(spool->first + spool->count++) % QUEUE_LENGTH] = chunk;
	spool->bytes += ktr_chunk_bytes(chunk);
	pthread_mutex_unlock(&spool->lock);
	pthread_cond_signal(&spool->changed);
}

bool spool_failed(const struct spool *spool)
{
	return load_acquire(&spool->failed);
}

void spool_finish(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool->finishing = true;
	pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	if (spool->threaded)
		pthread_join(spool->thread, NULL);
	free(spool);
}
