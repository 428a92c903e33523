/* SPDX-License-Identifier: MIT */
/*
 * A thread that unwinds copies of stacks. Opening a library can take long, and the
 * drain must go on meanwhile. Jobs are done in the order in which they were added.
 */
#ifndef KATRA_RECORD_STACKS_UNWINDER_H
#define KATRA_RECORD_STACKS_UNWINDER_H

#include <katra/stacks.h>

#include "code/symbols/held.h"
#include "code/unwind.h"

struct job {
	/* In a lane, whose tail the thread sets to @next_tail when it is done with the record. */
	const struct katra_stack_record *record;
	uint32_t *tail;
	uint32_t next_tail;

	/* From the record, for when that is gone. */
	uint32_t tid;
	uint64_t time;
	uint64_t value_ns;
	uint16_t cpu;
	uint8_t kind;
	uint8_t activity;
	uint32_t syscall;

	/* The result. */
	bool whole;
	bool spins; /* for a record that does not say so itself */
	uint32_t count;
	struct unwind_frame *frames;
};

struct unwinder;

/* @fd is the module's session, or -1 for an observer's stacks. The thread starts when first woken,
 * after a command has been forked. */
struct unwinder *unwinder_new(int fd, struct held_files *held);

/* False if the thread is stuck in a file. Then nothing is freed, and the lanes must stay mapped. */
bool unwinder_free(struct unwinder *unwinder);

/* How many more jobs fit. */
size_t unwinder_room(const struct unwinder *unwinder);

/* Whether the thread is through with every record, and so with the lanes' tails. */
bool unwinder_is_idle(const struct unwinder *unwinder);

/* A thread that sleeps starts on them only at the next unwinder_wake(). */
void unwinder_add(struct unwinder *unwinder, const struct job *jobs, size_t count);
void unwinder_wake(struct unwinder *unwinder);

/* The oldest job that is still wanted, or NULL. */
const struct job *unwinder_first(const struct unwinder *unwinder);

/* The oldest that is wanted and not done, or NULL. */
const struct job *unwinder_pending(const struct unwinder *unwinder);

/* Whether the first job is done, and so has its result. */
bool unwinder_first_is_done(const struct unwinder *unwinder);

/* The first job is no longer wanted. If it is not done yet, the thread skips it. */
void unwinder_pop(struct unwinder *unwinder);

#endif
