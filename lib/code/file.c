// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "code/file.h"

#define BLOCK_SIZE 4096
#define BLOCK_BITS 10 /* 4 MiB: the upper levels of every search table, and the busy functions */

struct file_block {
	uint32_t file;
	uint32_t size;
	uint64_t index;
	unsigned char bytes[BLOCK_SIZE];
};

void file_pool_free(struct file_pool *pool)
{
	free(pool->blocks);
	free(pool->open.items);
}

bool file_same(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

void file_close(struct code_file *file)
{
	struct file_pool *pool = file->pool;

	if (file->fd < 0)
		return;
	close(file->fd);
	file->fd = -1;
	for (size_t i = 0; i < pool->open.count; i++)
		if (pool->open.items[i] == file)
			pool->open.items[i] = pool->open.items[--pool->open.count];
}

static void close_idlest(struct file_pool *pool)
{
	struct code_file *idlest = pool->open.items[0];

	for (size_t i = 1; i < pool->open.count; i++)
		if (pool->open.items[i]->used < idlest->used)
			idlest = pool->open.items[i];
	file_close(idlest);
}

void file_adopt(struct code_file *file, int fd)
{
	struct file_pool *pool = file->pool;

	file_close(file);
	file->fd = fd;
	file->lost = false;
	file->used = ++pool->clock;
	if (fd < 0 || file->pinned)
		return;
	if (pool->open.count == MAX_OPEN_FILES)
		close_idlest(pool);
	*vector_add(&pool->open) = file;
}

static void reopen(struct code_file *file)
{
	struct file_pool *pool = file->pool;

	if (file->fd < 0 && !file->lost && !file->pinned)
		file_adopt(file, pool->opener(pool->context, file->pid, &file->mapping));
}

static bool is_unchanged(struct code_file *file)
{
	struct stat status;

	if (file->fd >= 0 && !fstat(file->fd, &status) && file_same(&status, &file->status))
		return true;
	file_close(file);
	file->lost = true;
	return false;
}

int file_duplicate(struct code_file *file)
{
	reopen(file);
	return is_unchanged(file) ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static bool fill(struct code_file *file, struct file_block *block, uint64_t index)
{
	ssize_t size;

	reopen(file);
	if (file->lost)
		return false;
	block->file = 0;
	size = pread(file->fd, block->bytes, BLOCK_SIZE, index * BLOCK_SIZE);
	/* Asked afterwards, so that a write just before the read cannot slip through. */
	if (!is_unchanged(file) || size <= 0)
		return false;
	block->file = file->number;
	block->index = index;
	block->size = size;
	return true;
}

static const struct file_block *get_block(struct code_file *file, uint64_t index)
{
	uint64_t hash = (index + ((uint64_t)file->number << 24)) * 0x9e3779b97f4a7c15ULL;
	struct file_pool *pool = file->pool;
	struct file_block *block;

	if (!pool->blocks)
		pool->blocks = xcalloc(1 << BLOCK_BITS, sizeof(*pool->blocks));
	block = &pool->blocks[hash >> (64 - BLOCK_BITS)];
	file->used = ++pool->clock;
	if (block->file == file->number && block->index == index)
		return block;
	return fill(file, block, index) ? block : NULL;
}

bool file_read(struct code_file *file, uint64_t offset, void *to, size_t size)
{
	if (size > excess(file->status.st_size, offset))
		return false;
	for (size_t done = 0, part; done < size; done += part) {
		const struct file_block *block = get_block(file, (offset + done) / BLOCK_SIZE);
		size_t at = (offset + done) % BLOCK_SIZE;

		if (!block || at >= block->size)
			return false;
		part = MIN(size - done, block->size - at);
		memcpy((char *)to + done, block->bytes + at, part);
	}
	return true;
}
