// SPDX-License-Identifier: MIT
/* A session of the module. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <katra/stacks.h>

#include "record/session/groups.h"
#include "record/session/session.h"
#include "util/alloc.h"
#include "util/clock.h"

#define KERNEL_RING_TOTAL (32U << 20)
#define KERNEL_LANE_MOST (4U << 20)
#define STACK_RING_TOTAL (32U << 20)
#define STACK_LANE_MOST (4U << 20)
#define OLDEST_ABI_VERSION 1

static int greet(int fd, struct katra_hello *hello)
{
	int result;

	*hello = (struct katra_hello){ .size = sizeof(*hello), .version = KATRA_ABI_VERSION };
	result = ioctl(fd, KATRA_IOC_HELLO, hello);
	hello->release[sizeof(hello->release) - 1] = 0;
	return result;
}

static int open_and_greet(struct katra_hello *hello)
{
	int fd = open(KATRA_DEVICE, O_RDWR | O_CLOEXEC), cause;

	if (fd < 0 || !greet(fd, hello))
		return fd;
	cause = errno;
	close(fd);
	errno = cause;
	return -1;
}

int device_open(struct katra_hello *hello, struct error *error)
{
	int fd = open_and_greet(hello);

	if (fd >= 0 && hello->version >= OLDEST_ABI_VERSION)
		return fd;
	if (fd >= 0) {
		close(fd);
		return fail(error,
			    "cannot use " KATRA_DEVICE ": the loaded module, %s, is too old for "
			    "katra " KATRA_VERSION "; upgrade the module, as `katra doctor` says",
			    hello->release);
	}
	switch (errno) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return fail(error, "cannot open " KATRA_DEVICE ": the katra module is not loaded; "
				   "load it with `sudo modprobe katra`, or see `katra doctor`");
	case EACCES:
	case EPERM:
		return fail(error,
			    "cannot open " KATRA_DEVICE ": permission denied; join its group "
			    "with `sudo usermod -aG katra $USER`, and log in again");
	case EPROTONOSUPPORT:
		return fail(error, "cannot use " KATRA_DEVICE ": the module no longer supports "
				   "katra " KATRA_VERSION "; upgrade the tools");
	default:
		return fail(error, "cannot use " KATRA_DEVICE ": %s", strerror(errno));
	}
}

static int device_start(struct session *session, struct error *error)
{
	struct katra_start start = { .size = sizeof(start) };
	char *missing;

	if (ioctl(session->fd, KATRA_IOC_START, &start))
		return fail(error, "cannot start the session: %s", strerror(errno));
	missing = xasprintf("%.*s%s%s", (int)sizeof(start.sources), start.sources,
			    start.sources[0] && session->missing_sources[0] ? " and " : "",
			    session->missing_sources);
	snprintf(session->missing_sources, sizeof(session->missing_sources), "%s", missing);
	free(missing);
	return 0;
}

static int device_join(const struct session *session)
{
	struct katra_attach attach = { .size = sizeof(attach) };
	struct katra_hello hello;
	int fd = open_and_greet(&hello), result = 0;

	if (fd < 0)
		return errno;
	memcpy(attach.token, session->token, sizeof(attach.token));
	if (ioctl(fd, KATRA_IOC_ATTACH, &attach))
		result = errno;
	else if (attach.session != session->id)
		result = attach.session ? EBUSY : EPERM;
	close(fd);
	return result;
}

static void device_read_clock(const struct session *session, struct katra_clock_pair *pair)
{
	*pair = (struct katra_clock_pair){ .size = sizeof(*pair) };
	ioctl(session->fd, KATRA_IOC_CLOCK, pair);
}

static void device_read_stats(struct session *session, struct katra_stats *stats)
{
	*stats = (struct katra_stats){ .size = sizeof(*stats) };
	ioctl(session->fd, KATRA_IOC_STATS, stats);
}

/* The first module does not know this request. */
static bool device_arm(struct session *session)
{
	return !ioctl(session->fd, KATRA_IOC_ARM, 0);
}

static void device_stop(struct session *session)
{
	ioctl(session->fd, KATRA_IOC_STOP, 0);
}

static const struct session_ops device_ops = {
	.start = device_start,
	.join = device_join,
	.read_clock = device_read_clock,
	.read_stats = device_read_stats,
	.arm = device_arm,
	.stop = device_stop,
};

static bool map_ring(struct ring *ring, int fd, off_t table, off_t body,
		     struct katra_ring_size size)
{
	size_t total = (size_t)size.table + size.body;
	char *base = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int flags = MAP_SHARED | MAP_FIXED;

	if (base == MAP_FAILED)
		return false;
	if (mmap(base, size.table, PROT_READ | PROT_WRITE, flags, fd, table) == MAP_FAILED ||
	    mmap(base + size.table, size.body, PROT_READ, flags, fd, body) == MAP_FAILED) {
		munmap(base, total);
		return false;
	}
	ring_adopt(ring, base, total);
	return true;
}

static const char *why_no_session(int cause)
{
	switch (cause) {
	case EPERM:
		return "recording the whole system needs CAP_PERFMON and no kernel lockdown; use sudo";
	case EDQUOT:
		return "this user has reached the limit of sessions or of their memory; end a "
		       "recording, or give a smaller --lane-size";
	case ENOMEM:
	case EFBIG:
		return "its lanes need too much memory; give a smaller --lane-size";
	case E2BIG:
	case ENOTTY:
		return "the loaded module is too old for these options; upgrade the module";
	default:
		return strerror(cause);
	}
}

/*
 * A module refuses a group that is newer than itself. Returns the groups that it can be given.
 * `opengl` is recorded all the same: the preload then turns it on together with `app`.
 */
static uint32_t drop_unknown_groups(struct session *session)
{
	uint32_t *groups = &session->options.groups;
	struct katra_hello hello;
	uint32_t unknown;
	char *names;

	if (greet(session->fd, &hello))
		return *groups;
	unknown = *groups & ~hello.groups & ~KATRA_GROUP_OPENGL;
	if (!unknown)
		return *groups & hello.groups;
	names = groups_format(unknown);
	snprintf(session->missing_sources, sizeof(session->missing_sources),
		 "%s (its module, %s, is too old: upgrade the module)", names, hello.release);
	free(names);
	*groups &= ~unknown;
	return *groups & hello.groups;
}

static int open_stack_ring(struct session *session, struct error *error)
{
	struct katra_stack_ring args = {
		.size = sizeof(args),
		.lane_size = MAX(lane_size_within(STACK_RING_TOTAL, STACK_LANE_MOST),
				 KATRA_STACK_LANE_MIN),
	};

	if (ioctl(session->fd, KATRA_IOC_STACK_RING, &args))
		return fail(error, "cannot record stacks: %s, or record with --events -stack",
			    why_no_session(errno));
	if (!map_ring(&session->stack_ring, session->fd, KATRA_MAP_STACK_TABLE,
		      KATRA_MAP_STACK_BODY, args.ring))
		return fail(error, "cannot map the session's lanes: %s", strerror(errno));
	return 0;
}

int session_open_device(struct session *session, int fd, const struct session_options *options,
			struct error *error)
{
	struct katra_create create = {
		.size = sizeof(create),
		.flags = options->system_wide ? KATRA_CREATE_SYSTEM_WIDE : 0,
		.clock = options->clock,
		.user_lane_size =
			options->lane_size ?: lane_size_within(USER_RING_TOTAL, USER_LANE_MOST),
		.kernel_lane_size =
			options->lane_size ?: lane_size_within(KERNEL_RING_TOTAL, KERNEL_LANE_MOST),
	};
	char token[2 * KATRA_TOKEN_SIZE + 1];
	struct katra_clock_pair pair;

	*session = (struct session){ &device_ops, *options, .fd = fd, .has_module = true,
				     .source = SOURCE_MODULE };
	session->alarms[session->nr_alarms++] = (struct pollfd){ fd, POLLIN | POLLPRI };
	create.groups = drop_unknown_groups(session);
	if (ioctl(fd, KATRA_IOC_CREATE, &create))
		return fail(error, "cannot create a session: %s", why_no_session(errno));
	if (!map_ring(&session->user, fd, KATRA_MAP_USER_TABLE, KATRA_MAP_USER_BODY, create.user) ||
	    !map_ring(&session->kernel_ring, fd, KATRA_MAP_KERNEL_TABLE, KATRA_MAP_KERNEL_BODY,
		      create.kernel))
		return fail(error, "cannot map the session's lanes: %s", strerror(errno));
	if (create.groups & KATRA_GROUP_STACK && open_stack_ring(session, error))
		return -1;

	session->id = create.session;
	memcpy(session->token, create.token, sizeof(create.token));
	for (size_t i = 0; i < sizeof(create.token); i++)
		snprintf(token + 2 * i, 3, "%02x", create.token[i]);
	session->variable = xasprintf(KATRA_ENV_TOKEN "=%s", token);
	device_read_clock(session, &pair);
	if (options->clock == KATRA_CLOCK_MONOTONIC)
		session->time_offset_ns = (int64_t)(pair.monotonic_ns - pair.time);
	return 0;
}

static const char *why_no_target(int cause)
{
	switch (cause) {
	case ESRCH:
		return "there is no such process";
	case EACCES:
		return "it was not started with katra's shims; start it with `katra run -- COMMAND`, "
		       "or use sudo to record its kernel events alone";
	case EPERM:
		return "it is another user's, or has privileges of its own; use sudo";
	case EBUSY:
		return "it is already being recorded; end that with `katra stop`";
	default:
		return strerror(cause);
	}
}

int session_target(struct session *session, int pid, struct error *error)
{
	struct katra_target target = { .size = sizeof(target), .pid = pid };

	if (ioctl(session->fd, KATRA_IOC_TARGET, &target))
		return fail(error, "cannot record pid %d: %s", pid, why_no_target(errno));
	return 0;
}
