/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks of a session: a preallocated hash, keyed by task, that probes read without a lock.
 *
 * An entry stays until sched_process_free, an RCU grace period after its task was reaped and last
 * ran. So it is stable while the task can still run, and under RCU if pid_alive(); a mere
 * reference to the task is not enough. Entries are reused at once. A reader that reuse has carried
 * into another chain sees that from the chain's end, and starts again.
 */
#ifndef _KATRA_TARGETS_H
#define _KATRA_TARGETS_H

#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/rculist_nulls.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "routine.h"

/* What a process looked like when its mappings were last listed. stacks/mappings.c has the lock. */
struct katra_listed {
	u32 serial;			/* 0 for never */
	u32 failures;
	u32 map_count;
	bool new_code;			/* it has faulted code in since; set without the lock */
	unsigned long exec_vm;
	u64 exec_id;
	u64 time;
	u64 paid_until;
};

enum katra_fault_stage {
	KATRA_FAULT_BEGUN,
	KATRA_FAULT_WAITED,	/* for I/O */
	KATRA_FAULT_WRITTEN,
};

struct katra_task {
	struct hlist_nulls_node node;
	struct task_struct *task;	/* NULL when free */
	u32 tid;			/* in the recorder's pid namespace */
	u32 pid;

	/* Read and written with READ_ONCE() and WRITE_ONCE(). */
	bool member;			/* not merely seen by a system-wide session */
	bool dropped;			/* by an exec that the owner may not watch */
	bool named;			/* the trace has its present name */
	bool exited;			/* written under the table's lock */

	/* Touched only by the task itself, or by the scheduler as it switches the task. */
	u8 open_spans;
	u8 fault_stage;
	bool undescribed;		/* the wait that has just ended is routine */
	u32 fault_number;		/* of those that had ended when this one began */
	unsigned long minor_faults;
	unsigned long fault_address;
	u64 fault_time;
	u64 blocked_time;
	unsigned long futex_sp;		/* 0 unless it has blocked on a futex */
	struct katra_routine routine;
	u64 waiting_since;		/* 0 if it is runnable; kept up during a pause too */
	unsigned long stack_top;	/* 0 if unknown; written before the task first runs */

	struct katra_listed listed;	/* in the entry of a process's first thread */

	struct katra_task *next_free;
};

struct katra_targets {
	struct hlist_nulls_head *buckets;
	unsigned int bits;
	unsigned int capacity;
	struct katra_task *entries;

	/* Guards the chains' writers and what follows. Nests inside the runqueue locks. */
	raw_spinlock_t lock ____cacheline_aligned;
	struct katra_task *free;
	unsigned int alive;
};

int katra_targets_init(struct katra_targets *targets, unsigned int capacity);
void katra_targets_destroy(struct katra_targets *targets);
struct katra_task *katra_targets_add(struct katra_targets *targets, struct task_struct *task,
				     u32 tid, u32 pid, bool member);
void katra_targets_exit(struct katra_targets *targets, struct katra_task *entry);
void katra_targets_drop(struct katra_targets *targets, struct katra_task *entry);
void katra_targets_readmit(struct katra_targets *targets, struct katra_task *entry);
void katra_targets_remove(struct katra_targets *targets, struct katra_task *entry);

/* Without the lock, so it may no longer be true. */
static inline bool katra_targets_full(const struct katra_targets *targets)
{
	return !READ_ONCE(targets->free);
}

static __always_inline struct katra_task *katra_targets_find(const struct katra_targets *targets,
							     const struct task_struct *task)
{
	u32 bucket = hash_ptr(task, targets->bits);
	struct hlist_nulls_node *node;
	struct katra_task *entry;

	do {
		hlist_nulls_for_each_entry_rcu(entry, node, &targets->buckets[bucket], node) {
			/* Pairs with the release in katra_targets_add(). */
			if (smp_load_acquire(&entry->task) == task)
				return entry;
		}
	} while (unlikely(get_nulls_value(node) != bucket));
	return NULL;
}

#endif /* _KATRA_TARGETS_H */
