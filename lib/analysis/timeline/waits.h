/* SPDX-License-Identifier: MIT */
/* What the syscall and the kernel function that a thread blocked in say about its wait. */
#ifndef KATRA_ANALYSIS_TIMELINE_WAITS_H
#define KATRA_ANALYSIS_TIMELINE_WAITS_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/cause.h"
#include "trace/dictionary.h"
#include "trace/syscalls.h"

enum syscall_class {
	SYSCALL_OTHER,
	SYSCALL_NONE, /* it was in none, as in a page fault */
	SYSCALL_SLEEP,
	SYSCALL_TIMED, /* waits for an event, and takes a timeout */
	SYSCALL_FILE,
	SYSCALL_DEVICE,
	SYSCALL_CHILD, /* waits for a child process */
};

struct syscall {
	const char *name; /* NULL when it is not known */
	enum syscall_class class;
	const char *aliases[2]; /* other names that the kernel has for it */
};

/* The first stands for a syscall that is not known, and the second for none. */
extern const struct syscall syscalls[];

/* From an architecture's numbers to indices of syscalls[]. */
struct syscall_index {
	uint8_t of[2][KTR_SYSCALL_NUMBERS]; /* native, compat */
};

void syscall_index_init(struct syscall_index *index, const char *arch);

static inline uint8_t syscall_find(const struct syscall_index *index, int64_t number, bool compat)
{
	if (number < 0)
		return 1;
	return number < KTR_SYSCALL_NUMBERS ? index->of[compat][number] : 0;
}

/* Stands for any syscall, whether syscalls[] has it or not. It is 0 for a number out of range. */
static inline uint16_t syscall_key(uint64_t number, bool compat)
{
	return number < KTR_SYSCALL_NUMBERS ? 2 * (number + 1) + compat : 0;
}

/* The kernel's name for it, or NULL. */
const char *syscall_name(const struct dictionary *dictionary, uint64_t key);

/* A kernel function that tells what a wait in it was for. */
struct known_site {
	const char *part; /* of its name */
	enum cause cause;
	bool within_faults; /* it is the cause even if the thread was in a page fault */
	bool outside_syscalls; /* only then does it count */
	bool hard; /* it counts only for a wait that no signal can end, and that is not for I/O */
	bool followed; /* whoever ends the wait has made it long */
};

/* The first stands for any other site. */
extern const struct known_site known_sites[];

uint8_t known_site_find(const char *symbol);

#endif
