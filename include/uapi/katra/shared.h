/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * How a program finds its recording: the environment, and without the module a file in shared
 * memory. That file holds struct katra_shared and, from KATRA_SHARED_RING, a user ring.
 *
 * A program only maps the file. The first libkatra also read() it, and never rang the bell: the
 * recorder takes a read for such a program, and then no longer sleeps for long.
 */
#ifndef _UAPI_KATRA_SHARED_H
#define _UAPI_KATRA_SHARED_H

#include <katra/ring.h>

#define KATRA_ENV_TOKEN		"KATRA_TOKEN"	/* a session's token, in hexadecimal */
#define KATRA_ENV_SHARED	"KATRA_SHARED"	/* the path of the shared file */
#define KATRA_ENV_IDLE		"KATRA_IDLE"	/* "1": open the device and wait for a session */
#define KATRA_ENV_GROUPS	"KATRA_GROUPS"	/* the names of the groups that are on */

#define KATRA_SHARED_MAGIC	0x6d68736bU	/* "kshm" */
#define KATRA_SHARED_STAMPS	0x7000U		/* from here to the ring: for the preloads alone */
#define KATRA_SHARED_RING	0x10000U

/* Set in a spare lane's owner when that tid means nothing to the recorder. */
#define KATRA_OWNER_FOREIGN	0x80000000U

struct katra_shared {
	struct katra_control control;
	__u32 magic;
	__u32 groups;			/* what a resume puts back */
	__u32 table_size;
	__u32 body_size;
	__aligned_u64 pid_namespace;	/* the inode number of the recorder's */
	__u32 snapshot_requests;	/* raised atomically, as is the next */
	__u32 missed;			/* events of programs that could not map the ring */
	__u32 bell;			/* to wake the recorder: raise it, then FUTEX_WAKE */
	__u32 reserved;
};

/*
 * An ordinary user gets no samples from inside the kernel, and /proc shows the registers only of a
 * blocked thread. So a shim tells from where a thread makes a call that may keep the kernel busy.
 * The slots fill the rest of the file's first page, and a thread uses the one of its id.
 */
struct katra_call_slot {
	__u32 tid;			/* stored last, and 0 after the call */
	__u32 number;			/* changes with each call */
	__aligned_u64 sp;		/* the caller's */
	__aligned_u64 pc;		/* the return address */
	__u32 reserved[10];
};

#define KATRA_SHARED_SLOTS	128U		/* where they start */
#define KATRA_CALL_SLOTS	61U

static inline struct katra_call_slot *katra_call_slot_of(struct katra_shared *shared, __u32 tid)
{
	return (struct katra_call_slot *)((char *)shared + KATRA_SHARED_SLOTS) +
	       tid % KATRA_CALL_SLOTS;
}

KATRA_ASSERT_SIZE(katra_call_slot, 64);
KATRA_ASSERT_SIZE(katra_shared, 48);
KATRA_ASSERT_OFFSET(katra_shared, pid_namespace, 24);

#endif /* _UAPI_KATRA_SHARED_H */
