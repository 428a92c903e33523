/* SPDX-License-Identifier: GPL-2.0 */
/* The permission rules: what the user who made a session may see. */
#ifndef _KATRA_OWNER_H
#define _KATRA_OWNER_H

#include <linux/cred.h>
#include <linux/user_namespace.h>

struct katra_owner {
	kuid_t uid;
	kgid_t gid;
	kuid_t account;		/* whose quota it uses */
	kernel_cap_t caps;	/* in the initial user namespace */
	bool privileged;	/* CAP_PERFMON, and no lockdown */
};

void katra_owner_init(struct katra_owner *owner, const struct cred *cred, bool privileged);
bool katra_current_privileged(void);

/* Whether a task with @cred may appear under its own name and id where it touches a target. */
static inline bool katra_owner_may_name(const struct katra_owner *owner, const struct cred *cred)
{
	return owner->privileged ||
	       (uid_eq(cred->uid, owner->uid) && uid_eq(cred->euid, owner->uid));
}

/*
 * Whether a target with @cred may be recorded. Capabilities in a user namespace do not count: the
 * owner could have them too, and sandboxes do.
 */
static inline bool katra_owner_may_record(const struct katra_owner *owner, const struct cred *cred)
{
	if (owner->privileged)
		return true;
	return katra_owner_may_name(owner, cred) && uid_eq(cred->suid, owner->uid) &&
	       gid_eq(cred->gid, owner->gid) && gid_eq(cred->egid, owner->gid) &&
	       gid_eq(cred->sgid, owner->gid) &&
	       (cred->user_ns != &init_user_ns || cap_issubset(cred->cap_permitted, owner->caps));
}

/*
 * Whether one with @reader could also read the memory of a dumpable task with @cred and the same
 * ids. This is ptrace's rule: capabilities count, and a sandbox cannot look out of its namespace.
 */
static inline bool katra_may_read(const struct cred *reader, const struct cred *cred)
{
	const struct user_namespace *ns = cred->user_ns;

	if (ns == reader->user_ns)
		return cap_issubset(cred->cap_permitted, reader->cap_permitted);
	while (ns->parent && ns->parent != reader->user_ns)
		ns = ns->parent;
	return ns->parent && uid_eq(ns->owner, reader->euid);
}

#endif /* _KATRA_OWNER_H */
