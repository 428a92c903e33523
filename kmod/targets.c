// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/slab.h>

#include "targets.h"

/* @targets starts zeroed. After a failure, too, it needs katra_targets_destroy(). */
int katra_targets_init(struct katra_targets *targets, unsigned int capacity)
{
	unsigned int i;

	raw_spin_lock_init(&targets->lock);
	targets->capacity = capacity;
	targets->bits = max(order_base_2(capacity), 1);
	targets->buckets = kvcalloc(BIT(targets->bits), sizeof(*targets->buckets),
				    GFP_KERNEL_ACCOUNT);
	targets->entries = kvcalloc(capacity, sizeof(*targets->entries), GFP_KERNEL_ACCOUNT);
	if (!targets->buckets || !targets->entries)
		return -ENOMEM;

	for (i = 0; i < BIT(targets->bits); i++)
		INIT_HLIST_NULLS_HEAD(&targets->buckets[i], i);
	for (i = capacity; i--;) {
		targets->entries[i].next_free = targets->free;
		targets->free = &targets->entries[i];
	}
	return 0;
}

void katra_targets_destroy(struct katra_targets *targets)
{
	kvfree(targets->buckets);
	kvfree(targets->entries);
	targets->buckets = NULL;
	targets->entries = NULL;
}

static struct katra_task *insert(struct katra_targets *targets, struct task_struct *task,
				 u32 tid, u32 pid)
{
	struct katra_task *entry = targets->free;

	if (!entry)
		return NULL;
	WRITE_ONCE(targets->free, entry->next_free);

	/* Not the node: a reader may still be passing through it. */
	memset_after(entry, 0, task);
	entry->tid = tid;
	entry->pid = pid;
	entry->minor_faults = READ_ONCE(task->min_flt);
	/* One that is found asleep has waited for the whole recording. A new one has yet to run. */
	entry->waiting_since = !!(READ_ONCE(task->__state) & TASK_NORMAL);
	entry->exited = READ_ONCE(task->flags) & PF_EXITING;
	WRITE_ONCE(targets->alive, targets->alive + !entry->exited);
	/* Such a reader must not match the entry before it is filled in. */
	smp_store_release(&entry->task, task);
	hlist_nulls_add_head_rcu(&entry->node, &targets->buckets[hash_ptr(task, targets->bits)]);
	return entry;
}

/**
 * katra_targets_add() - find or make a task's entry
 * @targets: the table
 * @task: one whose sched_process_free is still to come
 * @tid: its id, for a new entry
 * @pid: its process's id, likewise
 * @member: whether to mark the entry as a member
 *
 * Return: the entry, or NULL if the table is full.
 */
struct katra_task *katra_targets_add(struct katra_targets *targets, struct task_struct *task,
				     u32 tid, u32 pid, bool member)
{
	struct katra_task *entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&targets->lock, flags);
	entry = katra_targets_find(targets, task) ?: insert(targets, task, tid, pid);
	if (entry && member)
		WRITE_ONCE(entry->member, true);
	raw_spin_unlock_irqrestore(&targets->lock, flags);
	return entry;
}

static void mark_exited(struct katra_targets *targets, struct katra_task *entry)
{
	WRITE_ONCE(targets->alive, targets->alive - !entry->exited);
	WRITE_ONCE(entry->exited, true);
}

void katra_targets_exit(struct katra_targets *targets, struct katra_task *entry)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&targets->lock, flags);
	mark_exited(targets, entry);
	raw_spin_unlock_irqrestore(&targets->lock, flags);
}

void katra_targets_drop(struct katra_targets *targets, struct katra_task *entry)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&targets->lock, flags);
	WRITE_ONCE(entry->dropped, true);
	mark_exited(targets, entry);
	raw_spin_unlock_irqrestore(&targets->lock, flags);
}

/* Undoes katra_targets_drop(), if there was one. */
void katra_targets_readmit(struct katra_targets *targets, struct katra_task *entry)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&targets->lock, flags);
	if (entry->dropped && !(READ_ONCE(entry->task->flags) & PF_EXITING)) {
		WRITE_ONCE(entry->dropped, false);
		WRITE_ONCE(entry->named, false);
		WRITE_ONCE(entry->exited, false);
		WRITE_ONCE(targets->alive, targets->alive + 1);
	}
	raw_spin_unlock_irqrestore(&targets->lock, flags);
}

void katra_targets_remove(struct katra_targets *targets, struct katra_task *entry)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&targets->lock, flags);
	mark_exited(targets, entry);
	hlist_nulls_del_rcu(&entry->node);
	WRITE_ONCE(entry->task, NULL);
	entry->next_free = targets->free;
	WRITE_ONCE(targets->free, entry);
	raw_spin_unlock_irqrestore(&targets->lock, flags);
}
