// SPDX-License-Identifier: MIT
/* A direct-mapped cache: whatever it lacks, the kernel is asked for again. */
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "channels.h"
#include "descriptors.h"
#include "hook.h"

#define SLOTS 1024

/* It holds the text and not the key, because each recording must be sent the text anew. */
struct description {
	uint16_t type;
	uint16_t length; /* FD_PATH_MAX if the path did not fit */
	char path[FD_PATH_MAX]; /* of a nameless fd, its other end */
};

/* A seqlock whose writers give up rather than wait. `fd_plus_one` may be cleared outside it. */
static struct slot {
	uint32_t sequence;
	uint32_t generation;
	uint32_t fd_plus_one;
	struct description description;
} slots[SLOTS];

static uint32_t generation;
uint32_t fd_changes;

static size_t description_size(size_t length)
{
	return offsetof(struct description, path) + MIN(length, FD_PATH_MAX);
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

size_t fd_link(int fd, char *text, size_t size)
{
	static const char folder[] = "/proc/thread-self/fd/";
	char link[sizeof(folder) + 10];
	int saved = errno;
	ssize_t length = readlink(numbered(link, sizeof(link), folder, fd), text, size);

	errno = saved;
	return MAX(length, 0);
}

/* 0 unless the fd has a path. */
static size_t kernel_path(int fd, char *path, size_t size)
{
	size_t length = fd_link(fd, path, size);

	return length && path[0] == '/' ? length : 0;
}

/* Apart, so that the usual case fits on a small signal stack. */
static NOINLINE uint64_t long_path_key(int fd)
{
	char path[PATH_MAX];
	size_t length = kernel_path(fd, path, sizeof(path));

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
		description->length = MIN(length, FD_PATH_MAX);
		memcpy(description->path, path, description->length);
	} else if (description->type >= FD_STREAM) {
		description->length = kernel_path(fd, description->path, FD_PATH_MAX);
		if (!description->length && description->type == FD_STREAM)
			description->type = FD_NAMELESS;
	}
	if (description->type != FD_BAD)
		cache_put(fd, description);
	errno = saved;
}

static uint64_t key_of(int fd, const struct description *description)
{
	if (description->type == FD_NAMELESS)
		return 0;
	if (description->length == FD_PATH_MAX)
		return long_path_key(fd);
	return description->length ? katra_write_string(description->path, description->length) : 0;
}

static void look_up(int fd, struct description *description)
{
	if (fd < 0) {
		description->type = FD_BAD;
		description->length = 0;
	} else if (!cache_get(fd, description)) {
		describe(fd, NULL, 0, description);
	}
}

struct fd_file fd_lookup(int fd)
{
	struct description description;

	look_up(fd, &description);
	return (struct fd_file){ description.type, key_of(fd, &description) };
}

enum fd_type fd_type(int fd)
{
	struct description description;

	look_up(fd, &description);
	return description.type;
}

uint64_t fd_opened(int fd, const char *path, size_t length)
{
	struct description description;

	describe(fd, path, length, &description);
	fd_note_change();
	return key_of(fd, &description);
}

void fd_add_path(int fd, struct phrase *phrase)
{
	struct description description;

	look_up(fd, &description);
	if (description.type >= FD_STREAM)
		phrase_add_bytes(phrase, description.path, description.length);
}

void fd_keep_peer(int fd, const struct phrase *peer)
{
	struct description description = { FD_NAMELESS, MIN(peer->length, FD_PATH_MAX) };

	memcpy(description.path, peer->text, description.length);
	cache_put(fd, &description);
}

bool fd_recall_peer(int fd, struct phrase *peer)
{
	struct description description;

	if (!cache_get(fd, &description) || description.type != FD_NAMELESS)
		return false;
	phrase_add_bytes(peer, description.path, description.length);
	return description.length;
}

void fd_forget(int fd)
{
	struct slot *slot = &slots[(unsigned int)fd % SLOTS];

	if (load_acquire(&slot->fd_plus_one) == fd + 1U)
		store_release(&slot->fd_plus_one, 0);
	fd_note_change();
	channel_forget(fd);
}

void fd_forget_all(void)
{
	__atomic_add_fetch(&generation, 1, __ATOMIC_RELEASE);
	fd_note_change();
	channel_forget_all();
}

int stream_fd(FILE *stream)
{
	int saved = errno, fd = stream ? fileno_unlocked(stream) : -1;

	errno = saved;
	return fd;
}
