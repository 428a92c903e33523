// SPDX-License-Identifier: MIT
/* A session in shared memory, for a machine without the module. */
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process.h"
#include "util/clock.h"

static int64_t read_time_offset(void)
{
	long fd = sys(openat, AT_FDCWD, "/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	char text[128] = "";

	if (fd < 0)
		return 0;
	sys(read, fd, text, sizeof(text) - 1);
	sys(close, fd);
	return parse_time_offset(text);
}

static uint64_t pid_namespace(void)
{
	struct statx status = { 0 };

	sys(statx, AT_FDCWD, "/proc/self/ns/pid", 0, STATX_INO, &status);
	return status.stx_ino;
}

/* A read of the file tells the recorder that there is a program which does not ring. */
static long open_file(void)
{
	long fd = sys(openat, AT_FDCWD, settings.shared_path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
	char byte;

	if (fd >= 0 && load_acquire(&settings.mute))
		sys(read, fd, &byte, 1);
	return fd;
}

static uint32_t attach_file(int fd)
{
	struct katra_shared *shared = process.shared;

	/* This page stays mapped for good, and a child has the same one for its control page. */
	if (!shared) {
		if (sys(lseek, fd, 0, SEEK_END) < (long)KATRA_SHARED_RING)
			return 0;
		shared = map_pages(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, fd, 0);
		if (!shared || shared->magic != KATRA_SHARED_MAGIC)
			return 0;
		process.shared = shared;
	}
	if (!shared->control.session || !control_map(fd))
		return 0;
	process.foreign = pid_namespace() != shared->pid_namespace;
	process.ring_size = (struct katra_ring_size){ shared->table_size, shared->body_size };
	ring_map_whole(fd, KATRA_SHARED_RING);
	if (!process.counter)
		process.time_offset_ns = read_time_offset();
	return shared->control.session;
}

uint32_t shared_attach(void)
{
	long fd = open_file();
	uint32_t session = 0;

	if (fd >= 0) {
		session = attach_file((int)fd);
		sys(close, fd);
	}
	if (!session)
		control_clear();
	return session;
}

void shared_map_ring(void)
{
	long fd = open_file();

	if (fd < 0)
		return;
	ring_map_whole((int)fd, KATRA_SHARED_RING);
	sys(close, fd);
}

void shared_announce_mute(void)
{
	long fd = open_file();

	if (fd >= 0)
		sys(close, fd);
}

void shared_ring_bell(void)
{
	if (!process.shared || load_acquire(&settings.mute))
		return;
	__atomic_add_fetch(&process.shared->bell, 1, __ATOMIC_RELEASE);
	sys(futex, &process.shared->bell, FUTEX_WAKE, 1);
}

static bool append(struct katra_ring *ring, uint32_t index, const struct katra_record *record,
		   bool *filling)
{
	const struct katra_lane *lane = ring_lane(ring, index);
	struct katra_lane_head *state = ring_head(ring, index);
	uint32_t head = state->head, size = KATRA_WORD_SIZE(record->word);
	uint32_t offset = head & (lane->size - 8);
	uint32_t pad = lane->size - offset < size ? lane->size - offset : 0;
	char *data = (char *)ring + lane->data_offset;
	int64_t room = (int64_t)lane->size - (head - load_acquire(&lane->tail)) - pad - size;
	uint32_t wake_room = load_acquire(&state->wake_room);

	if (wake_room && room < wake_room) {
		store_release(&state->wake_room, 0);
		*filling = true;
	}
	if (room < 0) {
		store_release(&state->dropped, state->dropped + 1);
		return false;
	}
	if (pad)
		*(uint32_t *)(data + offset) = KATRA_KIND_PAD;
	memcpy(data + (pad ? 0 : offset), record, size);
	store_release(&state->head, head + pad + size);
	return true;
}

/*
 * For a thread without rseq. It takes any spare lane that is free and never waits for one, so a
 * writer that is stopped or killed costs the others that lane only.
 */
bool shared_append(struct katra_record *record)
{
	uint32_t owner = record->tid | (process.foreign ? KATRA_OWNER_FOREIGN : 0);
	struct katra_ring *ring = ring_get();
	bool written, filling = false;

	for (uint32_t i = 0; ring && i < ring->nr_spares; i++) {
		uint32_t index = ring->nr_cpus + (record->tid + i) % ring->nr_spares, nobody = 0;
		uint32_t *lock = &ring_head(ring, index)->owner;

		if (!__atomic_compare_exchange_n(lock, &nobody, owner, false, __ATOMIC_ACQUIRE,
						 __ATOMIC_RELAXED))
			continue;
		record->time = process.counter ? counter_read() : session_monotonic_ns();
		written = append(ring, index, record, &filling);
		store_release(lock, 0);
		ring_put();
		if (filling)
			shared_ring_bell();
		return written;
	}
	ring_put();
	count_missed(1);
	return false;
}
