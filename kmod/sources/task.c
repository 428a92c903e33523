// SPDX-License-Identifier: GPL-2.0
/* Tasks' births, names and ends. These keep the table of targets right even during a pause. */
#include <linux/binfmts.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "event.h"
#include "probes.h"

static void announce(struct katra_session *session, struct katra_task *entry, enum katra_kind kind,
		     const char *comm, u32 parent_tid)
{
	unsigned long flags;

	local_irq_save(flags);
	if (READ_ONCE(session->recording) && katra_permitted(session, entry))
		katra_write_task(session, entry, kind, comm, parent_tid);
	else
		WRITE_ONCE(entry->named, false);
	local_irq_restore(flags);
}

static void probe_newtask(void *data, KATRA_NEWTASK_PARAMS)
{
	struct katra_session *session = data;
	struct katra_task *parent, *child;

	/* Orders the child's joining the task list before the look-up; pairs with add_process(). */
	smp_mb();
	parent = katra_targets_find(&session->targets, current);
	if (parent ? READ_ONCE(parent->dropped) : !session->system_wide)
		return;
	child = katra_follow(session, task, parent && READ_ONCE(parent->member));
	if (!child)
		return;
	if (clone_flags & CLONE_THREAD)
		child->stack_top = user_stack_pointer(task_pt_regs(task));
	announce(session, child, KATRA_KIND_TASK_FORK, task->comm, parent ? parent->tid : 0);
}

static void probe_free(void *data, struct task_struct *task)
{
	struct katra_session *session = data;
	struct katra_task *entry = katra_targets_find(&session->targets, task);

	if (entry)
		katra_targets_remove(&session->targets, entry);
}

static void probe_exit(void *data, KATRA_EXIT_PARAMS)
{
	struct katra_session *session = data;
	struct katra_task *entry = katra_targets_find(&session->targets, task);

	if (!entry)
		return;
	katra_targets_exit(&session->targets, entry);
	announce(session, entry, KATRA_KIND_TASK_EXIT, task->comm, 0);
}

static void drop(struct katra_session *session, struct katra_task *entry)
{
	unsigned long flags;

	katra_targets_drop(&session->targets, entry);
	local_irq_save(flags);
	if (READ_ONCE(session->recording))
		katra_write_task(session, entry, KATRA_KIND_TASK_EXIT, current->comm, 0);
	local_irq_restore(flags);
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	struct katra_session *session = data;
	struct katra_task *entry;
	u32 old_tid;

	/* Orders the change of dumpability before the look-up; pairs with add_process(). */
	smp_mb();
	entry = katra_targets_find(&session->targets, task);
	if (!entry)
		return;
	/* A thread that calls exec takes over its leader's id. */
	old_tid = entry->tid;
	entry->tid = entry->pid;
	if (READ_ONCE(entry->dropped))
		return;
	if (!session->owner.privileged &&
	    (bprm->secureexec || bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP))
		drop(session, entry);
	else
		announce(session, entry, KATRA_KIND_TASK_EXEC, task->comm, old_tid);
}

/* This fires before the new name is copied into the task. */
static void probe_rename(void *data, struct task_struct *task, const char *comm)
{
	struct katra_session *session = data;
	struct katra_task *entry;

	/*
	 * A write to /proc can rename a thread that has since been reaped, whose entry may be freed
	 * at any moment. One that is still hashed keeps its entry for as long as the RCU lock.
	 */
	rcu_read_lock();
	entry = pid_alive(task) ? katra_targets_find(&session->targets, task) : NULL;
	if (entry)
		announce(session, entry, KATRA_KIND_TASK_NAME, comm, 0);
	rcu_read_unlock();
}

KATRA_PROBE(on_free, sched_process_free, probe_free);
KATRA_PROBE(on_exec, sched_process_exec, probe_exec);
KATRA_PROBE(on_exit, sched_process_exit, probe_exit);
KATRA_PROBE(on_newtask, task_newtask, probe_newtask);
KATRA_PROBE(on_rename, task_rename, probe_rename);

const struct katra_source katra_task_source = {
	.name = "tasks",
	.probes = { &on_free, &on_exec, &on_exit, &on_newtask },
};

const struct katra_source katra_name_source = {
	.name = "names",
	.probes = { &on_rename },
};
