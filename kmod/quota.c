// SPDX-License-Identifier: GPL-2.0
/* The limits on one user's sessions and on their memory, which cannot be swapped. */
#include <linux/moduleparam.h>

#include "session.h"

static unsigned int max_user_sessions = 8;
module_param(max_user_sessions, uint, 0644);
MODULE_PARM_DESC(max_user_sessions, "Sessions that a user without CAP_PERFMON may have at once");

static unsigned int max_user_mib = 512;
module_param(max_user_mib, uint, 0644);
MODULE_PARM_DESC(max_user_mib, "MiB of lanes that a user without CAP_PERFMON may have at once");

static DEFINE_SPINLOCK(quota_lock);
static LIST_HEAD(charged);

/* A session whose recorder has gone still counts for its user ring, while a game has it mapped. */
#define MAX_LINGERING 256

/* Whether @bytes more fit, for a session that @is_new or is on the list already. */
static bool fits(kuid_t account, u64 bytes, bool is_new)
{
	unsigned int open = 0, all = 0;
	struct katra_session *session;

	list_for_each_entry(session, &charged, charged) {
		if (session->owner.privileged || !uid_eq(session->owner.account, account))
			continue;
		bytes += session->bytes;
		open += !session->closed;
		all++;
	}
	if (is_new && (open >= READ_ONCE(max_user_sessions) || all - open >= MAX_LINGERING))
		return false;
	return bytes <= (u64)READ_ONCE(max_user_mib) << 20;
}

int katra_quota_charge(struct katra_session *session, u64 bytes)
{
	int ret = -EDQUOT;

	spin_lock(&quota_lock);
	if (session->owner.privileged || fits(session->owner.account, bytes, true)) {
		session->bytes = bytes;
		list_add(&session->charged, &charged);
		ret = 0;
	}
	spin_unlock(&quota_lock);
	return ret;
}

int katra_quota_grow(struct katra_session *session, u64 bytes)
{
	int ret = -EDQUOT;

	spin_lock(&quota_lock);
	if (session->owner.privileged || fits(session->owner.account, bytes, false)) {
		session->bytes += bytes;
		ret = 0;
	}
	spin_unlock(&quota_lock);
	return ret;
}

void katra_quota_shrink(struct katra_session *session, u64 bytes)
{
	spin_lock(&quota_lock);
	session->bytes -= bytes;
	spin_unlock(&quota_lock);
}

void katra_quota_close(struct katra_session *session, u64 bytes_freed)
{
	spin_lock(&quota_lock);
	session->bytes -= bytes_freed;
	session->closed = true;
	spin_unlock(&quota_lock);
}

void katra_quota_uncharge(struct katra_session *session)
{
	spin_lock(&quota_lock);
	list_del(&session->charged);
	spin_unlock(&quota_lock);
}
