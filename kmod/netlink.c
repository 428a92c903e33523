// SPDX-License-Identifier: GPL-2.0
/*
 * Generic netlink: lists sessions, and passes requests to their recorders.
 * See docs/reference/netlink.md.
 */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include <katra/netlink.h>

#include "netlink.h"
#include "session.h"

static struct genl_family family;

/*
 * The caller is whoever opened the socket, since a setuid program can be made to write to
 * another's. Privilege must be both the opener's and the sender's.
 */
static int identify(struct katra_owner *caller, const struct sk_buff *request)
{
	struct socket *socket = NETLINK_CB(request).sk->sk_socket;
	const struct file *file = socket ? socket->file : NULL;

	if (!file)
		return -EPERM;
	katra_owner_init(caller, file->f_cred,
			 katra_current_privileged() &&
			 (file_ns_capable(file, &init_user_ns, CAP_PERFMON) ||
			  file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN)));
	return 0;
}

static bool may_reach(const struct katra_owner *caller, const struct katra_session *session)
{
	return caller->privileged || uid_eq(caller->uid, session->owner.uid);
}

static int put_ring(struct sk_buff *skb, int type, const struct katra_ring_memory *ring)
{
	u32 size = 0, fullest = 0, written = 0, dropped = 0;
	struct nlattr *nest;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct katra_lane_writer *lane = &ring->lanes[cpu];
		/* In this order, so that the tail cannot have passed the head. */
		u32 tail = smp_load_acquire(lane->tail);
		u32 head = READ_ONCE(lane->shared->head);

		size = max(size, lane->size);
		fullest = max(fullest, min(head - tail, lane->size));
		written += head;
		dropped += READ_ONCE(lane->shared->dropped) + READ_ONCE(lane->shared->missed);
	}

	nest = nla_nest_start(skb, type);
	if (!nest || nla_put_u32(skb, KATRA_A_RING_LANE_SIZE, size) ||
	    nla_put_u32(skb, KATRA_A_RING_FULLEST, fullest) ||
	    nla_put_u32(skb, KATRA_A_RING_WRITTEN, written) ||
	    nla_put_u32(skb, KATRA_A_RING_DROPPED, dropped))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* The pid of the entry's process if it leads one that @caller may know of, else 0. */
static pid_t read_target(struct katra_targets *targets, struct katra_task *entry,
			 const struct katra_owner *caller, char *name)
{
	unsigned long flags;
	pid_t pid = 0;

	rcu_read_lock();
	/* The lock holds back the entry's removal, and so the task's freeing. */
	raw_spin_lock_irqsave(&targets->lock, flags);
	if (entry->task && !entry->exited && READ_ONCE(entry->member) &&
	    thread_group_leader(entry->task) &&
	    katra_owner_may_name(caller, __task_cred(entry->task))) {
		pid = task_tgid_vnr(entry->task);
		strscpy(name, entry->task->comm, TASK_COMM_LEN);
	}
	raw_spin_unlock_irqrestore(&targets->lock, flags);
	rcu_read_unlock();
	return pid;
}

static int put_targets(struct sk_buff *skb, struct katra_targets *targets,
		       const struct katra_owner *caller)
{
	unsigned int i, count = 0;

	for (i = 0; i < targets->capacity && count < KATRA_GENL_TARGETS_MAX; i++) {
		struct katra_task *entry = &targets->entries[i];
		char name[TASK_COMM_LEN];
		struct nlattr *nest;
		pid_t pid;

		pid = READ_ONCE(entry->task) ? read_target(targets, entry, caller, name) : 0;
		if (!pid)
			continue;
		nest = nla_nest_start(skb, KATRA_A_TARGET);
		if (!nest || nla_put_u32(skb, KATRA_A_TARGET_PID, pid) ||
		    nla_put_string(skb, KATRA_A_TARGET_NAME, name))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
		count++;
	}
	return 0;
}

/* katra_lock keeps the session on the list, and with that its kernel ring and its targets. */
static int put_session(struct sk_buff *skb, u32 portid, u32 seq, int flags,
		       struct katra_session *session, const struct katra_owner *caller)
{
	void *header = genlmsg_put(skb, portid, seq, &family, flags, KATRA_CMD_GET);
	struct katra_stats stats;

	lockdep_assert_held(&katra_lock);
	if (!header)
		return -EMSGSIZE;
	katra_session_stats(session, &stats);
	if (nla_put_u32(skb, KATRA_A_ID, session->id) ||
	    nla_put_u32(skb, KATRA_A_UID,
			from_kuid_munged(current_user_ns(), session->owner.uid)) ||
	    nla_put_u32(skb, KATRA_A_RECORDER, pid_vnr(session->recorder)) ||
	    nla_put_u32(skb, KATRA_A_STATE, stats.state) ||
	    nla_put_u32(skb, KATRA_A_FLAGS, session->system_wide ? KATRA_CREATE_SYSTEM_WIDE : 0) ||
	    nla_put_u32(skb, KATRA_A_GROUPS, session->groups) ||
	    nla_put_u64_64bit(skb, KATRA_A_AGE_NS, ktime_get_ns() - session->created_ns,
			      KATRA_A_PAD) ||
	    nla_put_u32(skb, KATRA_A_TASKS, stats.tasks) ||
	    nla_put_u32(skb, KATRA_A_UNTRACKED, stats.untracked) ||
	    put_ring(skb, KATRA_A_USER_RING, &session->user) ||
	    put_ring(skb, KATRA_A_KERNEL_RING, &session->kernel) ||
	    put_targets(skb, &session->targets, caller)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* The list is in order of id, so a dump goes on after the last id sent, whatever has ended. */
static int dump_sessions(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct katra_session *session;
	struct katra_owner caller;
	int ret;

	ret = identify(&caller, cb->skb);
	if (ret)
		return ret;
	mutex_lock(&katra_lock);
	list_for_each_entry(session, &katra_sessions, live) {
		if (session->id <= cb->args[0] || !may_reach(&caller, session))
			continue;
		ret = put_session(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, NLM_F_MULTI,
				  session, &caller);
		if (ret)
			break;
		cb->args[0] = session->id;
	}
	mutex_unlock(&katra_lock);
	return skb->len ?: ret;
}

static struct katra_session *find_session(const struct sk_buff *request, struct genl_info *info,
					  struct katra_owner *caller)
{
	struct katra_session *session;
	int ret;

	lockdep_assert_held(&katra_lock);
	if (GENL_REQ_ATTR_CHECK(info, KATRA_A_ID))
		return ERR_PTR(-EINVAL);
	ret = identify(caller, request);
	if (ret)
		return ERR_PTR(ret);
	list_for_each_entry(session, &katra_sessions, live) {
		if (session->id == nla_get_u32(info->attrs[KATRA_A_ID]) &&
		    may_reach(caller, session))
			return session;
	}
	return ERR_PTR(-ESRCH);
}

static int get_session(struct sk_buff *request, struct genl_info *info)
{
	struct sk_buff *reply = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	struct katra_session *session;
	struct katra_owner caller;
	int ret;

	if (!reply)
		return -ENOMEM;
	mutex_lock(&katra_lock);
	session = find_session(request, info, &caller);
	ret = PTR_ERR_OR_ZERO(session);
	if (!ret)
		ret = put_session(reply, info->snd_portid, info->snd_seq, 0, session, &caller);
	mutex_unlock(&katra_lock);

	if (!ret)
		return genlmsg_reply(reply, info);
	nlmsg_free(reply);
	return ret;
}

static int pass_on(struct sk_buff *request, struct genl_info *info)
{
	struct katra_session *session;
	struct katra_owner caller;

	mutex_lock(&katra_lock);
	session = find_session(request, info, &caller);
	if (!IS_ERR(session) && info->genlhdr->cmd == KATRA_CMD_SNAPSHOT)
		katra_session_request_snapshot(session);
	else if (!IS_ERR(session))
		katra_session_request_stop(session);
	mutex_unlock(&katra_lock);
	return PTR_ERR_OR_ZERO(session);
}

static const struct nla_policy policy[] = {
	[KATRA_A_ID] = { .type = NLA_U32 },
};

static const struct genl_small_ops operations[] = {
	{ .cmd = KATRA_CMD_GET, .doit = get_session, .dumpit = dump_sessions },
	{ .cmd = KATRA_CMD_SNAPSHOT, .doit = pass_on },
	{ .cmd = KATRA_CMD_STOP, .doit = pass_on },
};

/* It has no module alias, so asking for the family does not let any user load the module. */
static struct genl_family family __ro_after_init = {
	.name = KATRA_GENL_NAME,
	.version = KATRA_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.policy = policy,
	.maxattr = ARRAY_SIZE(policy) - 1,
	.small_ops = operations,
	.n_small_ops = ARRAY_SIZE(operations),
};

int __init katra_netlink_init(void)
{
	return genl_register_family(&family);
}

void katra_netlink_exit(void)
{
	genl_unregister_family(&family);
}
