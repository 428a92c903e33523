// SPDX-License-Identifier: GPL-2.0
/* Attaching programs to sessions, and telling them so through their control pages. */
#include <linux/hashtable.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/time_namespace.h>

#include "client.h"
#include "event.h"

/* Bounds what one process can make others wait for under katra_lock. */
#define MAX_PROCESS_CLIENTS 64

static DEFINE_HASHTABLE(clients, 8);

#define for_each_client_near(client, pid) \
	hash_for_each_possible(clients, client, by_process, (unsigned long)(pid))

static struct katra_control *control_of(struct katra_client *client)
{
	return page_address(client->control);
}

/* A program that sees the groups must see the session too. */
static void tell(struct katra_client *client, u32 session, u32 groups)
{
	WRITE_ONCE(control_of(client)->session, session);
	/* The program's next look at the control page pairs with this. */
	smp_store_release(&control_of(client)->groups, groups);
}

static void tell_state(struct katra_client *client)
{
	struct katra_session *session = client->attached;

	if (session)
		tell(client, session->id, session->recording ? session->groups : 0);
	else
		tell(client, 0, 0);
}

static void set_attached(struct katra_client *client, struct katra_session *session)
{
	struct katra_session *old = client->attached;

	lockdep_assert_held(&katra_lock);
	list_del_init(&client->in_session);
	if (session) {
		kref_get(&session->ref);
		list_add(&client->in_session, &session->clients);
	}
	spin_lock(&client->lock);
	client->attached = session;
	spin_unlock(&client->lock);
	if (old)
		katra_session_put(old);
}

static bool enlist(struct katra_client *client)
{
	struct katra_client *other;
	int count = 0;

	mutex_lock(&katra_lock);
	for_each_client_near(other, client->process)
		count += other->process == client->process;
	if (count < MAX_PROCESS_CLIENTS)
		hash_add(clients, &client->by_process, (unsigned long)client->process);
	mutex_unlock(&katra_lock);
	return count < MAX_PROCESS_CLIENTS;
}

struct katra_client *katra_client_new(void)
{
	struct katra_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	int ret = -ENOMEM;

	if (!client)
		return ERR_PTR(ret);
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->in_session);
	client->process = get_pid(task_tgid(current));
	client->control = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (client->control)
		ret = enlist(client) ? 0 : -EMFILE;
	if (!ret)
		return client;
	katra_client_free(client);
	return ERR_PTR(ret);
}

void katra_client_free(struct katra_client *client)
{
	mutex_lock(&katra_lock);
	hash_del(&client->by_process);
	set_attached(client, NULL);
	mutex_unlock(&katra_lock);

	if (client->owned)
		katra_session_close(client->owned);
	if (client->control)
		put_page(client->control);
	put_pid(client->process);
	kfree(client);
}

int katra_client_attach(struct katra_client *client, struct katra_attach *args)
{
	struct katra_session *session;
	struct timespec64 offset = {};
	struct katra_client *each;

	/* A child that inherited the file must open its own. */
	if (client->process != task_tgid(current))
		return -EPERM;

	mutex_lock(&katra_lock);
	session = katra_session_join(args->token);
	/* The file behind a mapped control page may have lost its descriptor long ago. */
	for_each_client_near(each, client->process) {
		if (each->process != client->process)
			continue;
		set_attached(each, session);
		tell_state(each);
	}
	args->session = session ? session->id : 0;
	args->user = session ? session->user.size : (struct katra_ring_size) {};
	mutex_unlock(&katra_lock);

	timens_add_monotonic(&offset);
	args->time_offset_ns = timespec64_to_ns(&offset);
	return 0;
}

struct katra_session *katra_client_session(struct katra_client *client)
{
	struct katra_session *session;

	spin_lock(&client->lock);
	session = client->attached;
	if (session)
		kref_get(&session->ref);
	spin_unlock(&client->lock);
	return session;
}

/* With preemption off, no rseq writer can be part-way through this CPU's lane: it will restart. */
static int append(struct katra_session *session, struct katra_record *record, u32 size)
{
	const struct katra_lane_writer *lane;
	struct katra_record *slot;
	u32 head;

	record->tid = task_pid_nr_ns(current, session->pid_ns);
	lane = &session->user.lanes[get_cpu()];
	slot = katra_lane_reserve(lane, size, &head);
	if (slot) {
		record->time = katra_now(session);
		memcpy((void *)slot, record, size);
		katra_lane_commit(lane, head);
	}
	put_cpu();
	return slot ? 0 : -ENOSPC;
}

int katra_client_append(struct katra_client *client, struct katra_record *record, u32 size)
{
	int ret = -ENOTCONN;

	spin_lock(&client->lock);
	if (client->attached)
		ret = append(client->attached, record, size);
	spin_unlock(&client->lock);
	return ret;
}

bool katra_client_waiting(struct pid *process)
{
	struct katra_client *client;

	lockdep_assert_held(&katra_lock);
	for_each_client_near(client, process) {
		if (client->process == process && client->waiting)
			return true;
	}
	return false;
}

static bool wanted_by(struct katra_session *session, struct katra_client *client)
{
	struct task_struct *task;
	bool wanted;

	rcu_read_lock();
	task = pid_task(client->process, PIDTYPE_TGID);
	wanted = task && katra_session_of(task) == session &&
		 katra_owner_may_record(&session->owner, __task_cred(task));
	rcu_read_unlock();
	return wanted;
}

/* Attaches the shims of the session's members, also those yet to map their control pages. */
void katra_clients_recruit(struct katra_session *session)
{
	struct katra_client *client;
	int bucket;

	hash_for_each(clients, bucket, client, by_process) {
		if (!client->attached && wanted_by(session, client)) {
			set_attached(client, session);
			tell_state(client);
		}
	}
}

/* Passes on a change of the session's state. The caller has a reference of its own. */
void katra_clients_update(struct katra_session *session)
{
	struct katra_client *client, *next;

	list_for_each_entry_safe(client, next, &session->clients, in_session) {
		if (session->state != KATRA_SESSION_STOPPED) {
			tell_state(client);
			continue;
		}
		tell(client, 0, session->groups);
		set_attached(client, NULL);
	}
}
