/* SPDX-License-Identifier: MIT */
/* What /proc tells of one thread. Each function is false if it has gone, or may not be asked. */
#ifndef KATRA_RECORD_OBSERVE_PROCFS_H
#define KATRA_RECORD_OBSERVE_PROCFS_H

#include <stdbool.h>
#include <stdint.h>

#include <katra/payloads.h>

#include "util/alloc.h"

struct thread_id {
	uint32_t pid, tid;
};

/* A running thread's time is brought up to date at each tick, and a wait only when it is over. */
struct times {
	uint64_t run_ns;
	uint64_t queued_ns;
	uint64_t turns; /* on a CPU */
};

struct standing {
	char name[KATRA_COMM_SIZE];
	uint8_t state; /* enum katra_task_state */
	bool kernel;
	uint16_t cpu; /* that it last had */
	uint32_t threads; /* in its process */
	uint64_t minor_faults;
};

/* Where a blocked thread entered the kernel. */
struct entry_point {
	int64_t syscall; /* -1 for none, as in a page fault */
	uint64_t sp, pc;
};

typedef VECTOR(uint32_t) id_vector;

bool proc_times(struct thread_id id, struct times *times);
bool proc_standing(struct thread_id id, struct standing *standing);

/* It takes the right to trace the thread, which Yama may keep to ancestors or to root. */
bool proc_entry_point(struct thread_id id, struct entry_point *entry);

/* The kernel function that it is blocked in. */
bool proc_site(struct thread_id id, char *site, size_t size);

/* The id that the thread has in its own pid namespace. */
bool proc_inner_id(struct thread_id id, uint32_t *inner);
bool proc_is_foreign(uint32_t pid, bool *foreign);

/* Bytes that a process has made a disk read or write. */
bool proc_disk_bytes(uint32_t pid, uint64_t *bytes);

/* Fills @ids with the threads of @pid, or with all processes if that is 0. */
bool proc_list(uint32_t pid, id_vector *ids);

#endif
