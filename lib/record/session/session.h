/* SPDX-License-Identifier: MIT */
/* The recorder's side of a session: the module's, or one in shared memory. */
#ifndef KATRA_RECORD_SESSION_SESSION_H
#define KATRA_RECORD_SESSION_SESSION_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#include <katra/ioctl.h>
#include <katra/shared.h>

#include "trace/source.h"
#include "util/error.h"

/* How the name of the file starts that holds the lanes without the module. */
#define RING_FILE_STEM "/katra-ring-"

struct session_options {
	uint32_t groups;
	enum katra_clock clock;
	uint32_t lane_size; /* of each user and kernel lane; 0 for sizes that suit the machine */
	bool system_wide;
	bool every_call; /* floods of calls are not summed */
};

/* A ring as it was laid out, before any program could write to it. */
struct ring {
	char *base; /* NULL for no ring */
	size_t size;
	uint32_t nr_cpus;
	uint32_t nr_lanes;
	struct katra_lane *lanes; /* a copy of the table */
};

#define SESSION_ALARMS 2

struct session {
	const struct session_ops *ops;
	struct session_options options;
	int fd;
	uint32_t id;
	bool has_module; /* it is the module's: netlink lists it, and programs open the device */
	enum source source; /* of its kernel data */
	struct observer *observer; /* which gets that data without the module; or NULL */
	const struct observer_ops *observer_ops;
	struct ring user;
	struct ring kernel_ring;
	struct ring stack_ring;
	struct held_files *held; /* gets the files of the stacks' modules, if the caller sets it */
	char *variable; /* NAME=VALUE, by which a program finds the session */
	char *warning; /* about the place of its lanes, or NULL */
	char missing_sources[sizeof(((struct katra_start *)0)->sources)];
	uint8_t token[KATRA_TOKEN_SIZE];
	struct katra_shared *shared;
	struct bell *bell; /* without the module; may be NULL */
	uint32_t rings; /* of that bell, as of the last read_stats() */
	struct pollfd alarms[SESSION_ALARMS]; /* these end a long sleep */
	size_t nr_alarms;
	int64_t time_offset_ns; /* of the recorder's time namespace */
};

struct session_ops {
	int (*start)(struct session *session, struct error *error);
	/* Makes the calling process a target. It is called between fork and exec; 0 or an errno. */
	int (*join)(const struct session *session);
	void (*read_clock)(const struct session *session, struct katra_clock_pair *pair);
	void (*read_stats)(struct session *session, struct katra_stats *stats);
	/* Before a long sleep. False if a lane could fill without raising an alarm. */
	bool (*arm)(struct session *session);
	void (*stop)(struct session *session);
	void (*release)(struct session *session);
};

/* An observer fills the kernel's rings in the module's place, but some milliseconds late. */
struct observer_ops {
	/* Every event up to this time of the session's clock is in the lanes. */
	uint64_t (*complete_until)(const struct observer *observer);
	/* Makes that time move on soon. */
	void (*hurry)(struct observer *observer);
	/* Waits until it has. With @look, the threads are looked at even if no frame is overdue. */
	void (*catch_up)(struct observer *observer, bool look);
	/* A shim has made itself known, with its process's id in its own namespace. */
	void (*meet)(struct observer *observer, uint32_t pid, bool foreign);
	/* Its last events are in the lanes afterwards. */
	void (*stop)(struct observer *observer);
	/* False if its thread is stuck. Then nothing is freed, and the rings must stay. */
	bool (*release)(struct observer *observer);
};

/* The counter where the kernel itself keeps time by it, and so vouches for it. */
enum katra_clock best_clock(void);

/* Opens /dev/katra and agrees on a version. Returns the fd. */
int device_open(struct katra_hello *hello, struct error *error);

/* The first takes over an fd from device_open(). After a failure, too, call session_close(). */
int session_open_device(struct session *session, int fd, const struct session_options *options,
			struct error *error);
int session_open_shared(struct session *session, const struct session_options *options,
			struct error *error);
void session_close(struct session *session);

/* Makes a running process and its descendants targets of a session of the module. */
int session_target(struct session *session, int pid, struct error *error);

/* The file that a program must open to take part. */
const char *session_path(const struct session *session);

/* The session's clock, ordered against the loads and stores around it. */
uint64_t session_now(const struct session *session);

/* For the two kinds of session. */
uint32_t lane_size_within(uint32_t total, uint32_t most);

/*
 * A table with a lane for each CPU that is online, and spare ones. The caller frees it. Its
 * body_size is 0 if the lanes are too large.
 */
struct katra_ring *ring_lay_out(uint32_t lane_size, uint32_t nr_spares, uint32_t spare_size);
void ring_adopt(struct ring *ring, char *base, size_t size);

#define USER_RING_TOTAL (32U << 20) /* 32-bit games have to map it */
#define USER_LANE_MOST (8U << 20)

static inline uint32_t *ring_tail(const struct ring *ring, uint32_t lane)
{
	return &((struct katra_lane *)(ring->base + sizeof(struct katra_ring)))[lane].tail;
}

static inline struct katra_lane_head *ring_head(const struct ring *ring, uint32_t lane)
{
	return (struct katra_lane_head *)(ring->base + ring->lanes[lane].head_offset);
}

#endif
