// SPDX-License-Identifier: MIT
/*
 * Compressing takes about as long as making the packets, so a second thread does it. Blocks go
 * round a ring, and only the caller's thread touches the file.
 */
#include "views/export/blocks.h"

#include <libdeflate.h>
#include <pthread.h>
#include <semaphore.h>

#include "views/export/wire.h"

#define PACKET_COMPRESSED 50

/* Higher levels take half as long again, and save under a tenth. */
#define LEVEL 1

/* Enough that neither thread waits when the other loses its CPU for a time slice. */
#define RING 16

struct block {
	byte_vector packets; /* empty tells the thread to end */
	byte_vector compressed;
};

struct blocks {
	FILE *out;
	struct libdeflate_compressor *compressor; /* or NULL */
	bool has_thread;
	pthread_t thread;
	uint64_t handed, written;
	/* A block is the thread's from a post of `filled` to its post of `done`. */
	sem_t filled, done;
	struct block ring[RING];
};

static void compress_block(struct libdeflate_compressor *compressor, struct block *block)
{
	size_t room = libdeflate_zlib_compress_bound(compressor, block->packets.count);
	byte_vector *out = &block->compressed;
	size_t packet, field;

	out->count = 0;
	packet = wire_open(out, TRACE_PACKET);
	field = wire_open(out, PACKET_COMPRESSED);
	vector_reserve(out, out->count + room);
	out->count += libdeflate_zlib_compress(compressor, block->packets.items,
					       block->packets.count, out->items + out->count, room);
	wire_close(out, field);
	wire_close(out, packet);
	block->packets.count = 0;
}

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void *compress_blocks(void *context)
{
	struct blocks *blocks = context;

	for (size_t at = 0;; at = (at + 1) % RING) {
		wait_for(&blocks->filled);
		if (!blocks->ring[at].packets.count)
			return NULL;
		compress_block(blocks->compressor, &blocks->ring[at]);
		sem_post(&blocks->done);
	}
}

struct blocks *blocks_new(FILE *out, bool compress)
{
	struct blocks *blocks = xcalloc(1, sizeof(*blocks));

	blocks->out = out;
	sem_init(&blocks->filled, 0, 0);
	sem_init(&blocks->done, 0, 0);
	if (!compress)
		return blocks;
	blocks->compressor = libdeflate_alloc_compressor(LEVEL);
	if (!blocks->compressor)
		out_of_memory();
	blocks->has_thread = !pthread_create(&blocks->thread, NULL, compress_blocks, blocks);
	return blocks;
}

static void write_oldest(struct blocks *blocks)
{
	const struct block *block = &blocks->ring[blocks->written++ % RING];

	if (blocks->has_thread)
		wait_for(&blocks->done);
	fwrite_unlocked(block->compressed.items, 1, block->compressed.count, blocks->out);
}

static void hand_over(struct blocks *blocks, byte_vector *packets)
{
	struct block *block = &blocks->ring[blocks->handed % RING];
	byte_vector emptied;

	if (blocks->handed - blocks->written == RING)
		write_oldest(blocks);
	emptied = block->packets;
	block->packets = *packets;
	*packets = emptied;
	blocks->handed++;
	if (blocks->has_thread)
		sem_post(&blocks->filled);
	else
		compress_block(blocks->compressor, block);
}

void blocks_write(struct blocks *blocks, byte_vector *packets)
{
	if (!packets->count)
		return;
	if (blocks->compressor)
		hand_over(blocks, packets);
	else
		fwrite_unlocked(packets->items, 1, packets->count, blocks->out);
	packets->count = 0;
}

void blocks_finish(struct blocks *blocks)
{
	while (blocks->written < blocks->handed)
		write_oldest(blocks);
	if (blocks->has_thread) {
		sem_post(&blocks->filled);
		pthread_join(blocks->thread, NULL);
	}
	for (size_t i = 0; i < RING; i++) {
		free(blocks->ring[i].packets.items);
		free(blocks->ring[i].compressed.items);
	}
	libdeflate_free_compressor(blocks->compressor);
	sem_destroy(&blocks->filled);
	sem_destroy(&blocks->done);
	free(blocks);
}
