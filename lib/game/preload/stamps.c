// SPDX-License-Identifier: MIT
/*
 * Any process may be killed while it writes, and objects take over each other's slots. So nothing
 * is locked, and a stamp that is torn or another object's fails its check.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <katra/shared.h>

#include "stamps.h"
#include "util/clock.h"

#define SETS 256
#define WAYS 4
#define PAIRS 256

struct stamp {
	uint32_t time_low, time_high, tid, check;
};

/* The same in 32 and 64 bits. */
struct stamp_table {
	struct slot {
		struct stamp first; /* since the object's signals were last used up */
		struct stamp last;
	} slots[SETS][WAYS];
	uint32_t pairs[PAIRS][2]; /* the latest */
	uint32_t pair_count;
};

_Static_assert(KATRA_SHARED_STAMPS + sizeof(struct stamp_table) <= KATRA_SHARED_RING, "no room");

struct stamp_table *stamp_table;

static uint64_t mix(uint64_t value)
{
	value *= 0x9e3779b97f4a7c15ULL;
	return (value ^ value >> 32) * 0x9e3779b97f4a7c15ULL;
}

static struct slot *ways_of(uint64_t object)
{
	return stamp_table->slots[(mix(object) >> 32) % SETS];
}

static uint32_t check_of(uint64_t object, const struct signaller *signaller)
{
	return mix(mix(object ^ signaller->time_ns) + signaller->tid) >> 32;
}

static void put(struct stamp *stamp, uint64_t object, const struct signaller *signaller)
{
	store_release(&stamp->time_low, (uint32_t)signaller->time_ns);
	store_release(&stamp->time_high, signaller->time_ns >> 32);
	store_release(&stamp->check, check_of(object, signaller));
	store_release(&stamp->tid, signaller->tid);
}

static uint64_t time_of(const struct stamp *stamp)
{
	return (uint64_t)load_acquire(&stamp->time_high) << 32 | load_acquire(&stamp->time_low);
}

static bool get(const struct stamp *stamp, uint64_t object, struct signaller *signaller)
{
	signaller->tid = load_acquire(&stamp->tid);
	if (!signaller->tid)
		return false;
	signaller->time_ns = time_of(stamp);
	return load_acquire(&stamp->check) == check_of(object, signaller);
}

/* The object's slot, or else the one that has been idle for longest. */
static struct slot *claim(uint64_t object)
{
	struct slot *ways = ways_of(object), *idlest = ways;
	struct signaller signaller;

	for (struct slot *slot = ways; slot < ways + WAYS; slot++) {
		if (get(&slot->last, object, &signaller))
			return slot;
		if (time_of(&slot->last) < time_of(&idlest->last))
			idlest = slot;
	}
	return idlest;
}

void stamp_reset(uint64_t object)
{
	struct slot *ways = ways_of(object);
	struct signaller signaller;

	for (struct slot *slot = ways; slot < ways + WAYS; slot++)
		if (get(&slot->first, object, &signaller))
			store_release(&slot->first.tid, 0);
}

void stamp(uint64_t object, bool decisive)
{
	struct signaller signaller = { .tid = katra_thread_id() }, earlier;
	struct slot *slot = claim(object);

	signaller.time_ns = monotonic_ns();
	put(&slot->last, object, &signaller);
	if (!decisive)
		stamp_reset(object);
	else if (!get(&slot->first, object, &earlier))
		put(&slot->first, object, &signaller);
}

/* Threads that stamp an object at the same moment may give it a second slot, which grows old. */
bool stamp_take(uint64_t object, uint64_t since_ns, struct signaller *signaller)
{
	const struct slot *ways = ways_of(object);
	bool found = false;

	for (const struct slot *slot = ways; slot < ways + WAYS && !found; slot++)
		found = (get(&slot->first, object, signaller) && signaller->time_ns >= since_ns) ||
			(get(&slot->last, object, signaller) && signaller->time_ns >= since_ns);
	stamp_reset(object);
	if (!found)
		*signaller = (struct signaller){ 0 };
	return found;
}

void write_waker(const struct signaller *signaller, uint64_t since_ns, enum katra_waker_way way)
{
	uint64_t now = monotonic_ns();
	union {
		struct katra_raw_waker waker;
		struct katra_raw_payload raw;
	} payload = { { signaller->tid, now - signaller->time_ns, now - since_ns, way } };

	/* A process in another time namespace may be ahead. */
	if (signaller->time_ns <= now)
		katra_write_raw(KATRA_KIND_WAKER, KATRA_PHASE_INSTANT, 0, &payload.raw);
}

void pair_note(uint32_t end, uint32_t other_end)
{
	uint32_t *pair =
		stamp_table
			->pairs[__atomic_fetch_add(&stamp_table->pair_count, 1, __ATOMIC_RELAXED) %
				PAIRS];

	store_release(&pair[1], 0);
	store_release(&pair[0], end);
	store_release(&pair[1], other_end);
}

uint32_t pair_other_end(uint32_t end)
{
	for (size_t i = 0; i < PAIRS; i++)
		for (int side = 0; side < 2; side++)
			if (load_acquire(&stamp_table->pairs[i][side]) == end)
				return load_acquire(&stamp_table->pairs[i][!side]);
	return 0;
}

/* From the file's start, since a page may be as large as all of this. */
static struct stamp_table *map_table(int fd)
{
	struct katra_shared *shared;
	struct stat status;

	if (fstat(fd, &status) || status.st_size < KATRA_SHARED_RING)
		return NULL;
	shared = mmap(NULL, KATRA_SHARED_RING, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (shared == MAP_FAILED)
		return NULL;
	if (shared->magic == KATRA_SHARED_MAGIC)
		return (void *)((char *)shared + KATRA_SHARED_STAMPS);
	munmap(shared, KATRA_SHARED_RING);
	return NULL;
}

__attribute__((constructor)) static void find_table(void)
{
	const char *path = secure_getenv(KATRA_ENV_SHARED);
	int saved = errno, fd;

	if (!path)
		return;
	silence_set_own_work(true);
	fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
	if (fd >= 0) {
		store_release(&stamp_table, map_table(fd));
		plain_syscall(SYS_close, fd, 0, 0, 0);
	}
	silence_set_own_work(false);
	errno = saved;
}
