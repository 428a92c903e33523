// SPDX-License-Identifier: MIT
/* A session in shared memory: the module's user ring, laid out by the recorder in a file. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/session/bell.h"
#include "record/session/folders.h"
#include "record/session/session.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/files.h"

/* The first release's recorder reads each file that has six characters there, like its libkatra. */
#define NAME_PATTERN "2XXXXXX"

#define SPARE_LANES 8
#define SPARE_LANE_MOST (1U << 20)

static int shared_start(struct session *session, struct error *error)
{
	store_release(&session->shared->control.groups, session->options.groups);
	return 0;
}

static int shared_join(const struct session *session)
{
	return 0;
}

/* The narrowest of a few brackets, since any one of them may be interrupted. */
static void shared_read_clock(const struct session *session, struct katra_clock_pair *pair)
{
	uint64_t narrowest = UINT64_MAX;

	if (session->options.clock == KATRA_CLOCK_MONOTONIC) {
		pair->time = session_now(session);
		pair->monotonic_ns = pair->time + session->time_offset_ns;
		return;
	}
	for (int i = 0; i < 3; i++) {
		uint64_t before = session_now(session), ns = monotonic_ns();
		uint64_t width = session_now(session) - before;

		if (width <= narrowest) {
			narrowest = width;
			pair->time = before + width / 2;
			pair->monotonic_ns = ns;
		}
	}
}

/* A writer that was killed has left nothing half done in its spare lane, only the lock. */
static void free_orphaned_lanes(const struct ring *ring)
{
	for (uint32_t lane = ring->nr_cpus; lane < ring->nr_lanes; lane++) {
		uint32_t *lock = &ring_head(ring, lane)->owner, owner = load_acquire(lock);

		if (owner && !(owner & KATRA_OWNER_FOREIGN) && kill((pid_t)owner, 0) &&
		    errno == ESRCH)
			__atomic_compare_exchange_n(lock, &owner, 0, false, __ATOMIC_RELEASE,
						    __ATOMIC_RELAXED);
	}
}

static void shared_read_stats(struct session *session, struct katra_stats *stats)
{
	struct katra_shared *shared = session->shared;
	uint32_t missed = __atomic_exchange_n(&shared->missed, 0, __ATOMIC_RELAXED);
	uint32_t rings = load_acquire(&shared->bell);

	/* The program may have set a deadline that the observer does not expect. */
	if (rings != session->rings && session->observer)
		session->observer_ops->hurry(session->observer);
	session->rings = rings;
	if (missed)
		__atomic_add_fetch(&ring_head(&session->user, 0)->missed, missed, __ATOMIC_RELAXED);
	free_orphaned_lanes(&session->user);
	*stats = (struct katra_stats){
		.state = shared->control.groups ? KATRA_SESSION_RUNNING : KATRA_SESSION_PAUSED,
		.snapshot_requests = load_acquire(&shared->snapshot_requests),
	};
}

static bool shared_arm(struct session *session)
{
	bool was_ignored = bell_is_ignored(session->bell);

	if (!was_ignored && bell_arm(session->bell))
		return true;
	if (!was_ignored && bell_is_ignored(session->bell) && session->observer)
		session->observer_ops->hurry(session->observer);
	return false;
}

static void shared_stop(struct session *session)
{
	store_release(&session->shared->control.session, 0);
	store_release(&session->shared->control.groups, session->options.groups);
}

static void shared_release(struct session *session)
{
	bell_free(session->bell);
	if (session->shared) {
		shared_stop(session);
		munmap(session->shared, KATRA_SHARED_RING);
	}
	if (session->fd >= 0)
		unlink(session_path(session));
}

static const struct session_ops shared_ops = {
	.start = shared_start,
	.join = shared_join,
	.read_clock = shared_read_clock,
	.read_stats = shared_read_stats,
	.arm = shared_arm,
	.stop = shared_stop,
	.release = shared_release,
};

static struct katra_ring *lay_out(const struct session_options *options)
{
	uint32_t lane_size =
		options->lane_size ?: lane_size_within(USER_RING_TOTAL * 3 / 4, USER_LANE_MOST);
	struct katra_ring *table =
		ring_lay_out(lane_size, SPARE_LANES, MIN(lane_size, SPARE_LANE_MOST));

	table->clock = options->clock;
	return table;
}

/* Returns 0 or an errno. */
static int create_file(struct session *session, const struct katra_ring *table)
{
	size_t size = (size_t)table->table_size + table->body_size;
	struct stat namespace = { 0 };
	char *base;
	int result;

	session->fd = mkostemp((char *)session_path(session), O_CLOEXEC);
	/* A lock of the process would end when the unwinder closes the file, as a mapping of the
	 * game. */
	if (session->fd < 0 || fcntl(session->fd, F_OFD_SETLK, &(struct flock){ F_WRLCK }))
		return errno;
	/* A page that tmpfs could not supply later would kill the game with SIGBUS. */
	result = posix_fallocate(session->fd, 0, (off_t)(KATRA_SHARED_RING + size));
	if (result)
		return result;
	base = mmap(NULL, KATRA_SHARED_RING + size, PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_POPULATE, session->fd, 0);
	if (base == MAP_FAILED)
		return errno;

	memcpy(base + KATRA_SHARED_RING, table, table->table_size);
	ring_adopt(&session->user, base + KATRA_SHARED_RING, size);
	stat("/proc/self/ns/pid", &namespace);
	session->id = getpid();
	session->shared = (struct katra_shared *)base;
	*session->shared = (struct katra_shared){
		.control.session = session->id,
		.magic = KATRA_SHARED_MAGIC,
		.groups = session->options.groups,
		.table_size = table->table_size,
		.body_size = table->body_size,
		.pid_namespace = namespace.st_ino,
	};
	return 0;
}

static int create_in(struct session *session, const struct katra_ring *table, const char *folder)
{
	char *pattern = xasprintf("%s" RING_FILE_STEM "??????*", folder);
	int cause;

	remove_abandoned(pattern, offsetof(struct katra_shared, magic), KATRA_SHARED_MAGIC);
	free(pattern);
	free(session->variable);
	session->variable = xasprintf(KATRA_ENV_SHARED "=%s" RING_FILE_STEM NAME_PATTERN, folder);
	cause = create_file(session, table);
	if (cause && session->fd >= 0) {
		unlink(session_path(session));
		close(session->fd);
		session->fd = -1;
	}
	return cause;
}

static const char *remedy_for(int cause)
{
	switch (cause) {
	case ENOSPC:
	case EDQUOT:
	case ENOMEM:
		return "make room there, or give a smaller --lane-size";
	case EFBIG:
		return "raise the limit on a file's size (ulimit -f), or give a smaller --lane-size";
	case EROFS:
		return "mount it for writing, with `sudo mount -o remount,rw /dev/shm`";
	case EACCES:
	case EPERM:
		return "let everyone write there, with `sudo chmod 1777 /dev/shm`";
	default:
		return "it should be a tmpfs in which everyone may write";
	}
}

static int create_anywhere(struct session *session, const struct katra_ring *table,
			   struct error *error)
{
	const struct shared_folders folders = shared_folders();
	int cause = create_in(session, table, folders.paths[0]);

	if (!cause)
		return 0;
	for (size_t i = 1; i < folders.count; i++) {
		const char *folder = folders.paths[i];

		if (create_in(session, table, folder))
			continue;
		session->warning = xasprintf(
			"cannot use %s: %s; %s. For now the lanes are in %s%s", folders.paths[0],
			strerror(cause), remedy_for(cause), folder,
			folder_is_in_memory(folder) ? "" : ", on a disk, which can slow the game");
		return 0;
	}
	return fail(error,
		    "cannot make the lanes in %s, nor in any folder for temporary files: %s; %s",
		    folders.paths[0], strerror(cause), remedy_for(cause));
}

int session_open_shared(struct session *session, const struct session_options *options,
			struct error *error)
{
	struct katra_ring *table = lay_out(options);
	char offsets[128];
	int result;

	*session = (struct session){ &shared_ops, *options, .fd = -1 };
	read_line("/proc/self/timens_offsets", offsets, sizeof(offsets));
	session->time_offset_ns = parse_time_offset(offsets);
	if (table->body_size)
		result = create_anywhere(session, table, error);
	else
		result = fail(error, "cannot make lanes of 2G or more; give a smaller --lane-size");
	if (!result)
		session->bell = bell_new(session);
	free(table);
	return result;
}
