// SPDX-License-Identifier: GPL-2.0
/* How a process comes to be in a session. Its children follow through sources/task.c. */
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "client.h"
#include "event.h"
#include "stacks/stacks.h"

static bool is_member(struct katra_session *session, struct task_struct *task)
{
	struct katra_task *entry = katra_targets_find(&session->targets, task);

	return entry && READ_ONCE(entry->member) && !READ_ONCE(entry->dropped);
}

struct katra_session *katra_session_of(struct task_struct *task)
{
	struct katra_session *session;

	lockdep_assert_held(&katra_lock);
	list_for_each_entry(session, &katra_sessions, live) {
		if (is_member(session, task))
			return session;
	}
	return NULL;
}

/*
 * Under RCU, which holds back sched_process_free for every thread on the list. A thread that is
 * being created is put at the list's end before task_newtask fires. So either this walk meets it,
 * or that probe finds its creator already in the table.
 */
static int add_process(struct katra_session *session, struct task_struct *process)
{
	struct task_struct *thread;
	int ret = 0;

	for_each_thread(process, thread) {
		struct katra_task *entry = katra_follow(session, thread, true);

		if (entry)
			katra_targets_readmit(&session->targets, entry);
		else if (thread == process)
			ret = -ENOSPC;
		/* Orders the addition before the next step; pairs with sources/task.c. */
		smp_mb();
	}
	return ret;
}

static bool visible(struct katra_session *session, struct task_struct *task)
{
	return task_tgid_nr_ns(task, session->pid_ns);
}

static bool token_matches(const struct katra_session *session, const u8 *token)
{
	u8 difference = 0;
	int i;

	/* In constant time. */
	for (i = 0; i < KATRA_TOKEN_SIZE; i++)
		difference |= session->token[i] ^ token[i];
	return !difference;
}

/* Whether the caller found no room at its birth, was counted then, and would find none now. */
static bool left_out(struct katra_session *session)
{
	return katra_targets_full(&session->targets) &&
	       !katra_targets_find(&session->targets, current) &&
	       is_member(session, rcu_dereference(current->real_parent));
}

/* The session that the caller's process is in, or can join with @token; else NULL. */
struct katra_session *katra_session_join(const u8 *token)
{
	struct katra_session *session;
	int ret;

	/* A full table may have had no room for this thread. */
	session = katra_session_of(current) ?: katra_session_of(current->group_leader);
	if (session)
		return katra_owner_may_record(&session->owner, current_cred()) ? session : NULL;

	list_for_each_entry(session, &katra_sessions, live) {
		if (!token_matches(session, token) || !visible(session, current) ||
		    !katra_owner_may_record(&session->owner, current_cred()))
			continue;
		rcu_read_lock();
		ret = left_out(session) ? -ENOSPC : add_process(session, current);
		rcu_read_unlock();
		if (ret)
			return NULL;
		katra_sampler_arm_all(session);
		return session;
	}
	return NULL;
}

/* For a process that has not asked for it just now. Under RCU. */
static bool may_take(struct katra_session *session, struct task_struct *task)
{
	bool dumpable;

	if (session->owner.privileged)
		return visible(session, task);
	task_lock(task);
	dumpable = katra_task_dumpable(task);
	task_unlock(task);
	return dumpable && visible(session, task) &&
	       katra_owner_may_record(&session->owner, __task_cred(task));
}

/* An exec that came between may_take() and the addition found no entry to drop. Under RCU. */
static int take(struct katra_session *session, struct task_struct *process)
{
	struct task_struct *thread;
	struct katra_task *entry;
	int ret = add_process(session, process);

	if (ret || may_take(session, process))
		return ret;
	for_each_thread(process, thread) {
		entry = katra_targets_find(&session->targets, thread);
		if (entry)
			katra_targets_drop(&session->targets, entry);
	}
	return -EPERM;
}

static bool was_dropped(struct katra_session *session, struct task_struct *task)
{
	struct katra_task *entry = katra_targets_find(&session->targets, task);

	return entry && READ_ONCE(entry->dropped);
}

/* The list of processes is in order of birth, so one pass meets each parent before its children. */
static void add_descendants(struct katra_session *session)
{
	struct task_struct *process;

	for_each_process(process) {
		if (is_member(session, rcu_dereference(process->real_parent)) &&
		    !katra_session_of(process) && !was_dropped(session, process) &&
		    may_take(session, process))
			take(session, process);
	}
}

static int target(struct katra_session *session, pid_t pid)
{
	struct task_struct *task = pid_task(find_vpid(pid), PIDTYPE_PID);
	struct katra_session *other;
	int ret;

	if (!task)
		return -ESRCH;
	if (!may_take(session, task))
		return -EPERM;
	if (!session->owner.privileged && !katra_client_waiting(task_tgid(task)))
		return -EACCES;
	other = katra_session_of(task);
	if (other && other != session)
		return -EBUSY;

	ret = take(session, task);
	if (!ret)
		add_descendants(session);
	return ret;
}

int katra_session_target(struct katra_session *session, pid_t pid)
{
	int ret = -ESHUTDOWN;

	mutex_lock(&katra_lock);
	if (session->state != KATRA_SESSION_STOPPED) {
		rcu_read_lock();
		ret = target(session, pid);
		rcu_read_unlock();
	}
	if (!ret) {
		if (session->recording)
			katra_name_targets(session);
		katra_sampler_arm_all(session);
		katra_clients_recruit(session);
	}
	mutex_unlock(&katra_lock);
	return ret;
}
