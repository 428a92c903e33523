// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/security.h>

#include "owner.h"

/* Subordinate ids would otherwise multiply a user's quota. */
static kuid_t account_of(const struct cred *cred)
{
	const struct user_namespace *ns;
	kuid_t account = cred->euid;

	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		account = ns->owner;
	return account;
}

void katra_owner_init(struct katra_owner *owner, const struct cred *cred, bool privileged)
{
	*owner = (struct katra_owner) {
		.uid = cred->euid,
		.gid = cred->egid,
		.account = account_of(cred),
		.privileged = privileged,
	};
	if (cred->user_ns == &init_user_ns)
		owner->caps = cred->cap_permitted;
}

/* Every ordinary recording asks this, so a no is not worth an audit record. */
bool katra_current_privileged(void)
{
	return (ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
		ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN)) &&
	       !security_locked_down(LOCKDOWN_PERF);
}
