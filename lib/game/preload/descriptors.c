// SPDX-License-Identifier: MIT
/* A direct-mapped cache: whatever it lacks, the kernel is asked for again. */
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "descriptors.h"
#include "hook.h"

#define SLOTS 1024
#define SHORT_PATH 368

/* It holds the text and not the key, because each recording must be sent the text anew. */
struct description {
	uint16_t type;
	uint16_t length; /* SHORT_PATH if the path did not fit */
	char path[SHORT_PATH];
};

/* A seqlock whose writers give up rather than wait. `fd_plus_one` may be cleared outside it. */
static struct slot {
	uint32_t sequence;
	uint32_t generation;
	uint32_t fd_plus_one;
	struct description description;
} slots[SLOTS];

static uint32_t generation;

static size_t description_size(size_t length)
{
	return offsetof(struct description, path) + MIN(length, SHORT_PATH);
}

static bool cache_get(int fd, struct description *description)
{
	struct slot *slot = &slots[fd % SLOTS];
	uint32_t sequence = load_acquire(&slot->sequence);

	if (sequence % 2 || load_acquire(&slot->fd_plus_one) != fd + 1U ||
	    slot->generation != load_acquire(&generation))
		return false;
	memcpy(description, &slot->description, description_size(slot->description.length));
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return load_acquire(&slot->sequence) == sequence;
}

static void cache_put(int fd, const struct description *description)
{
	struct slot *slot = &slots[fd % SLOTS];
	uint32_t sequence = load_acquire(&slot->sequence) & ~1U;

	if (!__atomic_compare_exchange_n(&slot->sequence, &sequence, sequence + 1, false,
					 __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
		fd_forget(fd);
		return;
	}
	memcpy(&slot->description, description, description_size(description->length));
	slot->generation = load_acquire(&generation);
	store_release(&slot->fd_plus_one, fd + 1U);
	store_release(&slot->sequence, sequence + 2);
}

/* 0 unless the fd has a path. */
static size_t kernel_path(int fd, char *path, size_t size)
{
	static const char folder[] = "/proc/thread-self/fd/";
	char link[sizeof(folder) + 10];
	ssize_t length = readlink(numbered(link, sizeof(link), folder, fd), path, size);

	return length > 0 && path[0] == '/' ? length : 0;
}

/* Apart, so that the usual case fits on a small signal stack. */
static NOINLINE uint64_t long_path_key(int fd)
{
	char path[PATH_MAX];
	int saved = errno;
	size_t length = kernel_path(fd, path, sizeof(path));

	errno = saved;
	return length ? katra_write_string(path, length) : 0;
}

static enum fd_type kernel_type(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return FD_BAD;
	if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode))
		return FD_STORED;
	return S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ? FD_STREAM : FD_NAMELESS;
}

static void describe(int fd, const char *path, size_t length, struct description *description)
{
	int saved = errno;

	description->type = kernel_type(fd);
	description->length = 0;
	if (description->type >= FD_STREAM && path && path[0] == '/') {
		description->length = MIN(length, SHORT_PATH);
		memcpy(description->path, path, description->length);
	} else if (description->type >= FD_STREAM) {
		description->length = kernel_path(fd, description->path, SHORT_PATH);
		if (!description->length && description->type == FD_STREAM)
			description->type = FD_NAMELESS;
	}
	if (description->type != FD_BAD)
		cache_put(fd, description);
	errno = saved;
}

static uint64_t key_of(int fd, const struct description *description)
{
	if (description->length == SHORT_PATH)
		return long_path_key(fd);
	return description->length ? katra_write_string(description->path, description->length) : 0;
}

struct fd_file fd_lookup(int fd)
{
	struct description description;

	if (fd < 0)
		return (struct fd_file){ FD_BAD };
	if (!cache_get(fd, &description))
		describe(fd, NULL, 0, &description);
	return (struct fd_file){ description.type, key_of(fd, &description) };
}

uint64_t fd_opened(int fd, const char *path, size_t length)
{
	struct description description;

	describe(fd, path, length, &description);
	return key_of(fd, &description);
}

void fd_forget(int fd)
{
	struct slot *slot = &slots[(unsigned int)fd % SLOTS];

	if (load_acquire(&slot->fd_plus_one) == fd + 1U)
		store_release(&slot->fd_plus_one, 0);
}

void fd_forget_all(void)
{
	__atomic_add_fetch(&generation, 1, __ATOMIC_RELEASE);
}
