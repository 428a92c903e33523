// SPDX-License-Identifier: MIT
/* The control page and the ring in this process's address space. */
#include <linux/membarrier.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "process.h"
#include "util/clock.h"

/*
 * The control page is mapped over this variable, so that a test of it is one load from a fixed
 * address. It is defined here because it has to be in .bss although C sees it as const.
 */
#define STRINGIFY_(value) #value
#define STRINGIFY(value) STRINGIFY_(value)
/* clang-format off */
__asm__(".pushsection .bss.katra_control, \"aw\", %nobits\n"
	".balign " STRINGIFY(PAGE_MAX) "\n"
	".globl katra_control\n"
	".type katra_control, %object\n"
	".size katra_control, " STRINGIFY(PAGE_MAX) "\n"
	"katra_control: .zero " STRINGIFY(PAGE_MAX) "\n"
	".popsection");
/* clang-format on */

/*
 * Mapping and unmapping every page of a ring takes a millisecond. Most processes end before they
 * have written this many events, and only fault in the few pages that they touch.
 */
#define COLD_EVENTS 512

/* Long enough for a thread that was preempted during an event to get its CPU back. */
#define USERS_WAIT_NS (10 * NS_PER_MS)

/* The smallest page of any architecture. */
#define PAGE_MIN 4096

/* With an @fd of -1 the pages are anonymous. They replace whatever is @at, if that is given. */
void *map_pages(void *at, size_t size, int protection, int fd, uint32_t offset)
{
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	unsigned long result;

	flags |= at ? MAP_FIXED : 0;
#ifdef __i386__
	result = sys(mmap2, at, size, protection, flags, fd, offset / 4096);
#else
	result = sys(mmap, at, size, protection, flags, fd, offset);
#endif
	return result > -4096UL ? NULL : (void *)result;
}

static void *control_page(size_t *size)
{
	*size = getauxval(AT_PAGESZ);
	/* A program's copy relocation moves the variable; a careless linker may misalign it. */
	return (uintptr_t)katra_control % *size ? NULL : (void *)katra_control;
}

void control_clear(void)
{
	size_t size;
	void *page = control_page(&size);

	if (page)
		map_pages(page, size, PROT_READ, -1, 0);
	process.has_control = false;
}

/*
 * Moves a new mapping into place. A MAP_FIXED that fails, as it does if the session has just ended,
 * would leave a hole: for another thread to read, or to be given for memory of its own.
 */
static bool map_over(void *at, size_t size, int protection, int fd, uint32_t offset)
{
	void *fresh = map_pages(NULL, size, protection, fd, offset);

	if (!fresh)
		return false;
	if (sys(mremap, fresh, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, at) == (long)at)
		return true;
	sys(munmap, fresh, size);
	return false;
}

bool control_map(int fd)
{
	size_t size;
	void *page = control_page(&size);

	process.has_control = page && map_over(page, size, PROT_READ, fd, KATRA_MAP_CONTROL);
	return process.has_control;
}

/* Unmaps what is at @base, unless it is @complete and a ring. */
static bool ring_adopt(void *base, bool complete)
{
	struct katra_ring *ring = base;

	if (!complete || ring->magic != KATRA_RING_MAGIC) {
		sys(munmap, ring, ring_bytes());
		return false;
	}
	process.counter = ring->clock == KATRA_CLOCK_COUNTER;
	store_release(&process.ring, ring);
	/* Last, or the event that should warm it might find no ring. */
	store_release(&process.cold_events, 0);
	return true;
}

/* The module keeps its mappings out of forks and core dumps by itself. */
bool ring_map_parts(int fd, uint32_t table_at, uint32_t body_at)
{
	struct katra_ring_size size = process.ring_size;
	char *base = map_pages(NULL, ring_bytes(), PROT_NONE, -1, 0);

	return base && ring_adopt(base, map_over(base, size.table, PROT_READ, fd, table_at) &&
						map_over(base + size.table, size.body,
							 PROT_READ | PROT_WRITE, fd, body_at));
}

bool ring_map_whole(int fd, uint32_t offset)
{
	void *base = map_pages(NULL, ring_bytes(), PROT_READ | PROT_WRITE, fd, offset);

	if (!base)
		return false;
	sys(madvise, base, ring_bytes(), MADV_DONTFORK);
	sys(madvise, base, ring_bytes(), MADV_DONTDUMP);
	return ring_adopt(base, !sys(mprotect, base, process.ring_size.table, PROT_READ));
}

/* By reading, since a sandbox may forbid system calls by now. Each fault maps several pages. */
static void touch_lanes(struct katra_ring *ring)
{
	for (uint32_t cpu = 0; cpu < ring->nr_cpus; cpu++) {
		const struct katra_lane *lane = ring_lane(ring, cpu);

		(void)*(volatile const uint32_t *)&ring_head(ring, cpu)->head;
		for (uint32_t at = 0; at < lane->size; at += PAGE_MIN)
			(void)((volatile const char *)ring)[lane->data_offset + at];
	}
}

static bool replace_warm_ring(struct katra_ring *from, struct katra_ring *to)
{
	return __atomic_compare_exchange_n(&process.warm_ring, &from, to, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_SEQ_CST);
}

static void warm_ring(void)
{
	struct katra_ring *ring = ring_get();

	if (ring) {
		touch_lanes(ring);
		/* Either this sees ring_unmap()'s first store, or its second undoes ours. */
		if (replace_warm_ring(NULL, ring) &&
		    __atomic_load_n(&process.ring, __ATOMIC_SEQ_CST) != ring)
			replace_warm_ring(ring, NULL);
	}
	ring_put();
}

/* Counts an event, or with @now enough of them. Returns whether there is no more to count. */
bool ring_warm_up(bool now)
{
	uint32_t step = now ? COLD_EVENTS : 1, before;

	if (__atomic_load_n(&process.cold_events, __ATOMIC_RELAXED) >= COLD_EVENTS)
		return true;
	before = __atomic_fetch_add(&process.cold_events, step, __ATOMIC_RELAXED);
	if (before < COLD_EVENTS && before + step >= COLD_EVENTS)
		warm_ring();
	return before + step >= COLD_EVENTS;
}

/* In a process with threads the first call waits for milliseconds, so it is made at loading. */
bool ring_prepare_unmap(void)
{
	return !sys(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ);
}

static bool restart_critical_sections(void)
{
	return ring_prepare_unmap() && !sys(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ);
}

static bool await_users(void)
{
	uint64_t deadline = monotonic_ns() + USERS_WAIT_NS;

	while (__atomic_load_n(&process.ring_users, __ATOMIC_SEQ_CST)) {
		if (monotonic_ns() > deadline)
			return false;
		sys(sched_yield);
	}
	return true;
}

/* Where a thread may still be using the ring, its address range is given up and not unmapped. */
void ring_unmap(void)
{
	struct katra_ring *ring = __atomic_exchange_n(&process.ring, NULL, __ATOMIC_SEQ_CST);

	if (!ring)
		return;
	__atomic_store_n(&process.warm_ring, NULL, __ATOMIC_SEQ_CST);
	if (await_users() && restart_critical_sections())
		sys(munmap, ring, ring_bytes());
}

/* Keeps the ring, which may be NULL, mapped until ring_put(). */
struct katra_ring *ring_get(void)
{
	__atomic_add_fetch(&process.ring_users, 1, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&process.ring, __ATOMIC_SEQ_CST);
}

void ring_put(void)
{
	__atomic_sub_fetch(&process.ring_users, 1, __ATOMIC_RELEASE);
}

/* Counts events that reached no lane, and hands the count to the recorder as soon as it can. */
void count_missed(uint32_t count)
{
	struct katra_ring *ring;
	uint32_t *total;

	if (!__atomic_add_fetch(&process.missed, count, __ATOMIC_SEQ_CST))
		return;
	ring = ring_get();
	total = ring	       ? &ring_head(ring, 0)->missed :
		process.shared ? &process.shared->missed :
				 NULL;
	if (total)
		__atomic_add_fetch(total, __atomic_exchange_n(&process.missed, 0, __ATOMIC_SEQ_CST),
				   __ATOMIC_RELAXED);
	ring_put();
}
