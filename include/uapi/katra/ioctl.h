/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ioctls and mappings of /dev/katra; docs/reference/abi.md describes each with its errors.
 *
 * Every argument starts with its own size and may grow at its end. Bytes that the module does
 * not know must be zero, as must padding and unknown flags.
 */
#ifndef _UAPI_KATRA_IOCTL_H
#define _UAPI_KATRA_IOCTL_H

#include <linux/ioctl.h>
#include <katra/types.h>

#define KATRA_DEVICE		"/dev/katra"
#define KATRA_ABI_VERSION	1
#define KATRA_TOKEN_SIZE	16

/* mmap() offsets. Each mapping is MAP_SHARED and has exactly the size that the module gave. */
#define KATRA_MAP_CONTROL	0x00000000U	/* one page: struct katra_control */
#define KATRA_MAP_USER_TABLE	0x10000000U
#define KATRA_MAP_USER_BODY	0x20000000U
#define KATRA_MAP_KERNEL_TABLE	0x30000000U
#define KATRA_MAP_KERNEL_BODY	0x40000000U
#define KATRA_MAP_STACK_TABLE	0x50000000U
#define KATRA_MAP_STACK_BODY	0x60000000U
/*
 * The user ring's body, for a program that heeds wake_room (<katra/ring.h>). Its pages are mapped
 * as they are touched.
 */
#define KATRA_MAP_WAKING_BODY	0x70000000U

/* Must be the first call on an open file. */
struct katra_hello {
	__u32 size;
	__u32 version;		/* in: the newest that the caller knows; out: the one agreed */
	__aligned_u64 features;	/* out: none is defined in version 1 */
	__u32 groups;		/* out: the groups that this module knows */
	__u32 pad;
	char release[24];	/* out: the module's own version */
};

struct katra_ring_size {
	__u32 table;
	__u32 body;
};

#define KATRA_CREATE_SYSTEM_WIDE 0x1	/* needs CAP_PERFMON */

struct katra_create {
	__u32 size;
	__u32 flags;
	__u32 groups;
	__u32 clock;		/* enum katra_clock */
	__u32 user_lane_size;	/* powers of two, from KATRA_LANE_MIN to KATRA_LANE_MAX */
	__u32 kernel_lane_size;
	__u32 session;		/* out, as are the rest */
	__u32 pad;
	struct katra_ring_size user;
	struct katra_ring_size kernel;
	__u8 token[KATRA_TOKEN_SIZE];
};

/* Makes a running process, and its descendants, targets. */
struct katra_target {
	__u32 size;
	__s32 pid;
};

struct katra_start {
	__u32 size;
	__u32 missing;		/* out: groups with a source that this kernel lacks */
	char sources[248];	/* out: their names, parted by spaces */
};

enum katra_session_state {
	KATRA_SESSION_CREATED,
	KATRA_SESSION_RUNNING,
	KATRA_SESSION_PAUSED,
	KATRA_SESSION_STOPPED,
};

/* All out. poll() gives POLLIN when a count of requests has risen since this was last read. */
struct katra_stats {
	__u32 size;
	__u32 state;
	__u32 tasks;		/* targets that have not exited */
	__u32 untracked;	/* tasks and requests that a full table could not hold */
	__u32 snapshot_requests;
	__u32 stop_requests;
};

/* All out: one moment on two clocks. */
struct katra_clock_pair {
	__u32 size;
	__u32 pad;
	__aligned_u64 time;		/* the session's clock */
	__aligned_u64 monotonic_ns;	/* CLOCK_MONOTONIC, in the caller's time namespace */
};

/*
 * Joins the session that has the token, or else finds the one that already has the caller as a
 * target. Brings every control page of the calling process up to date.
 */
struct katra_attach {
	__u32 size;
	__u32 session;			/* out: 0 for none */
	__u8 token[KATRA_TOKEN_SIZE];
	struct katra_ring_size user;	/* out */
	__katra_s64 time_offset_ns;	/* out: what the caller's time namespace adds */
};

/* All out: the caller's ids, as the recorder sees them. */
struct katra_thread_id {
	__u32 size;
	__u32 tid;
	__u32 pid;
	__u32 pad;
};

/* Appends one record to this CPU's user lane. The module fills in its tid and time. */
struct katra_append {
	__u32 size;
	__u32 length;
	__aligned_u64 record;	/* its address */
};

/* Before the start, for a session with the group `stack`. Without this it takes no stacks. */
struct katra_stack_ring {
	__u32 size;
	__u32 lane_size;	/* a power of two, from KATRA_STACK_LANE_MIN to KATRA_LANE_MAX */
	struct katra_ring_size ring;	/* out */
};

/* Takes the oldest list of a process's mappings, and lets go of the one before it. */
struct katra_mappings {
	__u32 size;
	__u32 count;		/* in: the room; out: how many were written */
	__aligned_u64 mappings;	/* the address of struct katra_mapping[count], filled in order */
	__u32 serial;		/* out: rises by one, but 0 is replaced by the number before it */
	__u32 pid;		/* out: 0 if the list could not be made; another then follows */
};

#define KATRA_MAPPING_RELEASE 0xffffffffU	/* as an index: lets go of the list */

/* Returns an O_PATH descriptor of the file of a mapping in the list that was taken last. */
struct katra_open_mapping {
	__u32 size;
	__u32 index;
};

#define KATRA_IOC(nr)		_IO(0xb9, 0xc0 + (nr))

#define KATRA_IOC_HELLO		KATRA_IOC(0)	/* struct katra_hello */

/* For a recorder. */
#define KATRA_IOC_CREATE	KATRA_IOC(1)	/* struct katra_create */
#define KATRA_IOC_TARGET	KATRA_IOC(2)	/* struct katra_target */
#define KATRA_IOC_START		KATRA_IOC(3)	/* struct katra_start */
#define KATRA_IOC_STOP		KATRA_IOC(4)
#define KATRA_IOC_STATS		KATRA_IOC(5)	/* struct katra_stats */
#define KATRA_IOC_CLOCK		KATRA_IOC(6)	/* struct katra_clock_pair */

/* For a program that is recorded. */
#define KATRA_IOC_ATTACH	KATRA_IOC(7)	/* struct katra_attach */
#define KATRA_IOC_THREAD_ID	KATRA_IOC(8)	/* struct katra_thread_id */
#define KATRA_IOC_APPEND	KATRA_IOC(9)	/* struct katra_append */
#define KATRA_IOC_PAUSE		KATRA_IOC(10)
#define KATRA_IOC_RESUME	KATRA_IOC(11)
#define KATRA_IOC_SNAPSHOT	KATRA_IOC(12)

/* For a recorder that unwinds stacks: see <katra/stacks.h>. */
#define KATRA_IOC_STACK_RING	KATRA_IOC(13)	/* struct katra_stack_ring */
#define KATRA_IOC_MAPPINGS	KATRA_IOC(14)	/* struct katra_mappings */
#define KATRA_IOC_OPEN_MAPPING	KATRA_IOC(15)	/* struct katra_open_mapping */

/* After a recorder's ARM, poll() gives POLLPRI once a lane is filling or a program calls WAKE. */
#define KATRA_IOC_ARM		KATRA_IOC(16)
#define KATRA_IOC_WAKE		KATRA_IOC(17)

KATRA_ASSERT_SIZE(katra_hello, 48);
KATRA_ASSERT_OFFSET(katra_hello, features, 8);
KATRA_ASSERT_SIZE(katra_create, 64);
KATRA_ASSERT_OFFSET(katra_create, token, 48);
KATRA_ASSERT_SIZE(katra_target, 8);
KATRA_ASSERT_SIZE(katra_start, 256);
KATRA_ASSERT_SIZE(katra_stats, 24);
KATRA_ASSERT_SIZE(katra_clock_pair, 24);
KATRA_ASSERT_OFFSET(katra_clock_pair, time, 8);
KATRA_ASSERT_SIZE(katra_attach, 40);
KATRA_ASSERT_OFFSET(katra_attach, time_offset_ns, 32);
KATRA_ASSERT_SIZE(katra_thread_id, 16);
KATRA_ASSERT_SIZE(katra_append, 16);
KATRA_ASSERT_OFFSET(katra_append, record, 8);
KATRA_ASSERT_SIZE(katra_stack_ring, 16);
KATRA_ASSERT_SIZE(katra_mappings, 24);
KATRA_ASSERT_OFFSET(katra_mappings, mappings, 8);
KATRA_ASSERT_SIZE(katra_open_mapping, 8);

#endif /* _UAPI_KATRA_IOCTL_H */
