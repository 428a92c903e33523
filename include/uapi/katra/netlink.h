/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The generic netlink family, for a second terminal or a hotkey; docs/reference/netlink.md
 * describes it.
 *
 * A session exists only for its owner and for holders of CAP_PERFMON: to anyone else it gives
 * ESRCH, as an id that is not in use does. Readers skip attributes that they do not know.
 */
#ifndef _UAPI_KATRA_NETLINK_H
#define _UAPI_KATRA_NETLINK_H

#define KATRA_GENL_NAME		"katra"
#define KATRA_GENL_VERSION	1

/* A reply names no more of a session's processes than this. */
#define KATRA_GENL_TARGETS_MAX	32

/* Each takes KATRA_A_ID and nothing else. A dump takes nothing. */
enum katra_command {
	KATRA_CMD_GET = 1,	/* replies with the session; as a dump, with each */
	KATRA_CMD_SNAPSHOT,	/* raises the recorder's katra_stats.snapshot_requests */
	KATRA_CMD_STOP,		/* raises its stop_requests */
};

enum katra_attribute {
	KATRA_A_PAD = 1,
	KATRA_A_ID,		/* u32 */
	KATRA_A_UID,		/* u32: the owner, in the caller's user namespace */
	KATRA_A_RECORDER,	/* u32: its pid in the caller's pid namespace, or 0 */
	KATRA_A_STATE,		/* u32: enum katra_session_state */
	KATRA_A_FLAGS,		/* u32: KATRA_CREATE_* */
	KATRA_A_GROUPS,		/* u32: enum katra_group */
	KATRA_A_AGE_NS,		/* u64 */
	KATRA_A_TASKS,		/* u32: as in struct katra_stats, like the next */
	KATRA_A_UNTRACKED,	/* u32 */
	KATRA_A_USER_RING,	/* nested: enum katra_ring_attribute */
	KATRA_A_KERNEL_RING,	/* likewise */
	KATRA_A_TARGET,		/* nested, one for each process: enum katra_target_attribute */

	__KATRA_A_END
};

/* A program can overwrite what these are read from in a user ring. */
enum katra_ring_attribute {
	KATRA_A_RING_LANE_SIZE = 1,	/* u32 */
	KATRA_A_RING_FULLEST,		/* u32: the bytes that wait in the fullest lane */
	KATRA_A_RING_WRITTEN,		/* u32: bytes, in all lanes; free-running */
	KATRA_A_RING_DROPPED,		/* u32: records, in all lanes; free-running */
};

enum katra_target_attribute {
	KATRA_A_TARGET_PID = 1,		/* u32: in the caller's pid namespace */
	KATRA_A_TARGET_NAME,		/* string */
};

#endif /* _UAPI_KATRA_NETLINK_H */
