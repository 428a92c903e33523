/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Locks, outermost first:
 *   katra_session.setup  a recorder's own ioctls, and the registration of its probes
 *   the kernel's list of modules with tracepoints, under which late.c is called
 *   mmap_lock            so nothing may touch user memory under katra_lock
 *   katra_lock           the list of live sessions, their states, and every client's membership
 *   katra_client.lock, and quota.c's own
 * Probes take only raw spinlocks, each by itself.
 */
#ifndef _KATRA_SESSION_H
#define _KATRA_SESSION_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <katra/payloads.h>

#include "inflight.h"
#include "owner.h"
#include "ring.h"
#include "targets.h"

/* A shorter wait makes no hitch by itself, and is not worth walking a stack for. */
#define KATRA_LONG_WAIT_NS (4 * NSEC_PER_MSEC)

#define KATRA_CACHE_BITS 6
#define KATRA_CACHE_SIZE BIT(KATRA_CACHE_BITS)

/* The block request that completed last on a CPU, for a wakeup that it may go on to make. */
struct katra_completion {
	u64 span;		/* 0 for none */
	u64 time;
	struct katra_request request;
	int error;
	unsigned int interrupt;
	bool written;
};

/* A return address, and the key of its function's name. */
struct katra_site {
	unsigned long address;
	u64 key;
	bool throttles_writes;
};

/* Used by its own CPU alone, with interrupts off. */
struct katra_cpu {
	struct katra_lane_writer lane;
	struct katra_completion completion;
	u64 completions;
	u64 routine_paid_until;
	unsigned long dirtied;	/* pages since the last vote; only by this_cpu operations */

	/* What this CPU's lane has already carried. */
	u64 strings[KATRA_CACHE_SIZE];
	u64 names[KATRA_CACHE_SIZE];
	struct katra_site sites[KATRA_CACHE_SIZE];

	char text[KATRA_STRING_MAX];
};

struct katra_session {
	/* What probes read. Constant, but for the first two, written under katra_lock. */
	u64 recording_since;
	bool recording;
	bool system_wide;
	bool counter;		/* the clock */
	u32 groups;
	u64 ns_per_tick;	/* times 2^32 */
	struct katra_owner owner;
	const struct cred *cred;	/* the owner's */
	struct pid_namespace *pid_ns;
	struct katra_cpu __percpu *cpus;
	struct katra_block *block;
	struct katra_dirty *dirty;
	struct katra_gpu *gpu;
	struct katra_inflight *uring;
	struct katra_faults *faults;
	struct katra_paths *paths;	/* the faults' */
	struct katra_stacks *stacks;	/* set before the start, if at all */
	struct katra_targets targets;

	struct kref ref;	/* the recorder's file, attached clients, and mappings */
	u32 id;
	struct pid *recorder;
	u64 created_ns;
	u8 token[KATRA_TOKEN_SIZE];
	struct katra_ring_memory user;
	struct katra_ring_memory kernel;
	atomic_t untracked;
	wait_queue_head_t wait;
	struct katra_bell bell;
	atomic_t mute_mappings;	/* of the user ring, by programs that do not wake the recorder */
	u32 requests_seen;	/* by the recorder */

	struct mutex setup;	/* for `sources` */
	unsigned long sources;	/* those started */

	/* Written under katra_lock. */
	enum katra_session_state state;
	struct list_head live;	/* until it stops */
	struct list_head clients;
	u32 snapshot_requests;
	u32 stop_requests;

	/* Under the quota's lock. */
	struct list_head charged;
	u64 bytes;
	bool closed;
};

extern struct mutex katra_lock;
extern struct list_head katra_sessions;

/* For what a probe may not do itself. */
extern struct workqueue_struct *katra_workqueue;

/* session.c */
struct katra_session *katra_session_create(struct katra_create *args);
int katra_session_start(struct katra_session *session, struct katra_start *args);
void katra_session_stop(struct katra_session *session);
void katra_session_close(struct katra_session *session);
void katra_session_stats(struct katra_session *session, struct katra_stats *stats);
int katra_session_arm(struct katra_session *session);
void katra_session_put(struct katra_session *session);

/* These need katra_lock. */
void katra_session_pause(struct katra_session *session, bool pause);
void katra_session_request_snapshot(struct katra_session *session);
void katra_session_request_stop(struct katra_session *session);

/* members.c. The first two need katra_lock. */
struct katra_session *katra_session_of(struct task_struct *task);
struct katra_session *katra_session_join(const u8 *token);
int katra_session_target(struct katra_session *session, pid_t pid);

/* quota.c */
int katra_quota_charge(struct katra_session *session, u64 bytes);
int katra_quota_grow(struct katra_session *session, u64 bytes);
void katra_quota_shrink(struct katra_session *session, u64 bytes);
void katra_quota_close(struct katra_session *session, u64 bytes_freed);
void katra_quota_uncharge(struct katra_session *session);

#endif /* _KATRA_SESSION_H */
