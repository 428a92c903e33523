// SPDX-License-Identifier: MIT
/* A channel has the same id in each process, and under each of its fds. */
#include <string.h>
#include <sys/stat.h>

#include "channels.h"
#include "phrase.h"
#include "sandbox.h"

#define SLOTS 4096
#define ID_BITS 24

/* What an fd reads from and writes to; 0 for no channel. One word, so that it needs no lock. */
union ends {
	struct {
		uint64_t in : ID_BITS;
		uint64_t out : ID_BITS;
		uint64_t tag : 64 - 2 * ID_BITS;
	};
	uint64_t word;
};

static _Alignas(8) uint64_t cache[SLOTS];

static uint32_t id_of(uint64_t device, uint64_t number)
{
	return ((device << 40 ^ number) * 0x9e3779b97f4a7c15ULL >> (64 - ID_BITS)) ?: 1;
}

/* All eventfds share one inode. */
static NOINLINE uint32_t eventfd_id(int fd)
{
	static const char folder[] = "/proc/thread-self/fdinfo/", label[] = "eventfd-id: ";
	struct phrase *info = PHRASE(160);
	char path[sizeof(folder) + 10];
	uint64_t number = 0;
	const char *at;

	phrase_add_file(info, numbered(path, sizeof(path), folder, fd));
	at = memmem(info->text, info->length, label, strlen(label));
	if (!at)
		return 0;
	for (at += strlen(label); at < info->text + info->length && *at != '\n'; at++)
		number = 10 * number + (*at - '0');
	return id_of(0, number);
}

/* Returns false if the fd is not open. */
static bool ask_kernel(int fd, union ends *ends)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;
	if (S_ISFIFO(status.st_mode)) {
		ends->in = ends->out = id_of(status.st_dev, status.st_ino);
	} else if (S_ISSOCK(status.st_mode)) {
		ends->in = pair_other_end(id_of(status.st_dev, status.st_ino));
		ends->out = ends->in ? id_of(status.st_dev, status.st_ino) : 0;
	} else if (!(status.st_mode & S_IFMT)) {
		ends->in = ends->out = eventfd_id(fd);
	}
	return true;
}

static union ends ends_of(int fd)
{
	uint64_t *slot = &cache[(unsigned int)fd % SLOTS];
	union ends kept = { .word = __atomic_load_n(slot, __ATOMIC_RELAXED) };
	union ends ends = { .tag = (unsigned int)fd / SLOTS + 1 };
	int saved;

	if (fd < 0)
		return ends;
	if (likely(kept.tag == ends.tag))
		return kept;
	saved = errno;
	if (!sandboxed() && ask_kernel(fd, &ends))
		__atomic_store_n(slot, ends.word, __ATOMIC_RELAXED);
	errno = saved;
	return ends;
}

/* What a thread waits on that wants to use the channel in @direction. */
static uint64_t object_of(uint32_t id, enum direction direction)
{
	return (uint64_t)id << 1 | direction;
}

/* A writer may need the room of many reads. */
void channel_stamp(int fd, enum direction direction)
{
	union ends ends = ends_of(fd);

	if (!ends.in)
		return;
	if (direction == DIRECTION_WRITE) {
		stamp(object_of(ends.out, DIRECTION_READ), true);
	} else {
		stamp_reset(object_of(ends.in, DIRECTION_READ));
		stamp(object_of(ends.in, DIRECTION_WRITE), false);
	}
}

void channel_waited(const struct slow_call *call, int fd, enum direction direction)
{
	union ends ends = stamping() ? ends_of(fd) : (union ends){ 0 };
	uint32_t id = direction == DIRECTION_READ ? ends.in : ends.out;
	struct signaller signaller;

	if (id && stamp_take(object_of(id, direction), call->started_ns, &signaller))
		write_waker(&signaller, call->started_ns, KATRA_WAKER_DIRECT);
}

void channel_pair(const int fds[2])
{
	struct stat one, other;
	int saved = errno;

	if (stamp_table && !sandboxed() && !fstat(fds[0], &one) && !fstat(fds[1], &other))
		pair_note(id_of(one.st_dev, one.st_ino), id_of(other.st_dev, other.st_ino));
	errno = saved;
}

/* Pages of the cache that were never written stay unused. */
static void clear(uint64_t *slot)
{
	if (__atomic_load_n(slot, __ATOMIC_RELAXED))
		__atomic_store_n(slot, 0, __ATOMIC_RELAXED);
}

void channel_forget(int fd)
{
	clear(&cache[(unsigned int)fd % SLOTS]);
}

void channel_forget_all(void)
{
	for (size_t i = 0; stamp_table && i < SLOTS; i++)
		clear(&cache[i]);
}
