/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Late probes: those on tracepoints of other modules, which come and go during a session.
 *
 * A driver's trace header is not among the kernel's headers, so the compiler cannot check such a
 * probe. It may look only into structures that those headers do define, and must name the module
 * that was built with them.
 */
#ifndef _KATRA_LATE_H
#define _KATRA_LATE_H

#include <linux/notifier.h>

#include "session.h"

struct katra_late_probe {
	const char *names[2];	/* the tracepoint's, and one that it had before */
	void *function;
	/* Optional. Only the kernel's own module of this name will do, or the same built in. */
	const char *module;
	/* Optional. A field that the event got together with the probe's prototype. */
	const char *field;
};

#define KATRA_LATE_PROBES 8

/* Between attaching and detaching, only the notifier changes this, and never twice at once. */
struct katra_late {
	struct notifier_block notifier;
	struct katra_session *session;
	const struct katra_late_probe *const *probes;	/* ends with NULL */
	struct tracepoint *attached[KATRA_LATE_PROBES];
	bool was_attached;
};

/* A probe that cannot be registered, now or later, is counted as untracked. */
int katra_late_attach(struct katra_late *late, struct katra_session *session,
		      const struct katra_late_probe *const *probes);

/* When this returns, none of the probes is running. */
void katra_late_detach(struct katra_late *late);

#endif /* _KATRA_LATE_H */
