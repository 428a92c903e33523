/* SPDX-License-Identifier: MIT */
/*
 * A flood of short reads or writes is added up for each thread and file, and written a millisecond
 * at a time. A thread holds a sum from sum_begin() or its kin, through the real call, to sum_end().
 * Meanwhile the calls of its signal handlers stay single.
 */
#ifndef KATRA_PRELOAD_SUMS_H
#define KATRA_PRELOAD_SUMS_H

#include "descriptors.h"
#include "hook.h"
#include "util/clock.h"

#pragma GCC visibility push(hidden)

/*
 * A tally is one word, so that whoever writes a sum out, even another thread, takes each call whole
 * and once. From the lowest bit it has ticks, bytes and calls. It is full when its top bit is set.
 */
#define TALLY_BYTES_AT 24
#define TALLY_CALLS_AT 51

/* A kind of call on a descriptor, for as long as no descriptor changes. */
struct sum_use {
	int fd;
	uint32_t era;
};

/* Only its thread changes it, but for the tally. Times are ticks of the session's clock. */
struct sum {
	__aligned_u64 tally;
	struct sum_use use; /* for which it holds without a look at the descriptor */
	uint64_t closes; /* a call that begins from now on needs a new sum */
	uint64_t began, ended; /* its first call, and its last */
	uint64_t longest;
	uint64_t file;
	enum katra_kind kind;

	/* The call under way, which so needs no registers saved. */
	uint64_t call_began;
	int64_t offset; /* these two are set only by sum_resume() */
	size_t length;
};

/*
 * The thread's latest sum, if sum_resume() may take it; else NULL, or one that fits no call.
 * It is never set while the thread may have to be silent.
 */
extern THREAD_LOCAL struct sum *latest_sum;
extern struct sum sum_is_held;

static inline struct sum_use sum_use(enum katra_kind kind, int fd)
{
	return (struct sum_use){ fd, load_acquire(&fd_changes) + (kind == KATRA_KIND_FILE_WRITE) };
}

static inline bool sum_serves(const struct sum *sum, struct sum_use use)
{
	return sum->use.fd == use.fd && sum->use.era == use.era;
}

/* The quick way to the sum that the thread's last call went into. Its clock is the counter. */
static inline struct sum *sum_resume(enum katra_kind kind, int fd, int64_t offset, size_t length)
{
	struct sum *sum = latest_sum;

	if (!sum || !katra_group_enabled(KATRA_GROUP_FILE) || !sum_serves(sum, sum_use(kind, fd)) ||
	    length > KATRA_SUMMED_BYTES)
		return NULL;
	latest_sum = &sum_is_held;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	sum->offset = offset;
	sum->length = length;
	sum->call_began = counter_read();
	if (likely(sum->call_began < sum->closes))
		return sum;
	latest_sum = sum;
	return NULL;
}

static inline void sum_add(struct sum *sum, uint64_t took, uint64_t bytes)
{
	uint64_t call = (1ULL << TALLY_CALLS_AT) + (bytes << TALLY_BYTES_AT) + took;

	if (unlikely((int64_t)__atomic_add_fetch(&sum->tally, call, __ATOMIC_RELEASE) < 0))
		sum->closes = 0;
}

/* The quick way out of sum_resume(). If it returns false, go on with sum_end(). */
static inline bool sum_end_quickly(struct sum *sum, ssize_t result)
{
	uint64_t ended = counter_read();

	if (unlikely(ended - sum->call_began > sum->longest || result < 0))
		return false;
	sum->ended = ended;
	sum_add(sum, ended - sum->call_began, result);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	latest_sum = sum;
	return true;
}

/* These two return NULL for a call that stays single. The first finds only a sum that is open. */
struct sum *sum_find(struct sum_use use);
struct sum *sum_begin(struct sum_use use, enum katra_kind kind, uint64_t file);

/* Returns false if the call was long or failed. It is then in no sum, and took *@took_ns. */
bool sum_end(struct sum *sum, int64_t result, uint64_t *took_ns);

/* Tells of a single call that could have been summed but for its length in time. */
void sums_note_single(uint64_t file, uint64_t began_ns, uint64_t took_ns);

/* The thread's next call does not take the quick way. */
void sums_forget_latest(void);
/* The thread's next read or write stays single. */
void sums_skip_next(void);

/* Before a call that may keep the thread for long. */
extern THREAD_LOCAL struct ledger *own_ledger;
void sums_write_own(void);

static inline void sums_before_wait(void)
{
	if (unlikely(own_ledger))
		sums_write_own();
}

void sums_thread_ends(void);
/* Writes those of all threads. After a @last time, every call is single. */
void sums_write_all(bool last);

#pragma GCC visibility pop

#endif
