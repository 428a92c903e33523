// SPDX-License-Identifier: MIT
#include "record/session/bell.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/thread.h"

#define JOIN_NS NS_PER_S

struct bell {
	struct session *session;
	uint32_t *futex;
	int rings; /* an eventfd */
	int reads; /* of the file, from inotify: see <katra/shared.h> */
	pthread_t thread;
	bool started;
	bool ignored; /* atomic, as is the next */
	bool ending;
};

static void *relay(void *context)
{
	struct bell *bell = context;
	uint32_t heard = 0;

	pthread_setname_np(pthread_self(), "katra-bell");
	while (!syscall(SYS_futex, bell->futex, FUTEX_WAIT, heard, NULL) || errno == EAGAIN ||
	       errno == EINTR) {
		heard = load_acquire(bell->futex);
		if (load_acquire(&bell->ending))
			break;
		bell_ring(bell);
	}
	store_release(&bell->ignored, true);
	bell_ring(bell);
	return NULL;
}

struct bell *bell_new(struct session *session)
{
	struct bell *bell = xcalloc(1, sizeof(*bell));

	*bell = (struct bell){ session, &session->shared->bell,
			       eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), inotify_init1(IN_CLOEXEC) };
	if (bell->rings < 0 ||
	    inotify_add_watch(bell->reads, session_path(session), IN_ACCESS | IN_ONESHOT) < 0) {
		bell_free(bell);
		return NULL;
	}
	session->alarms[0] = (struct pollfd){ bell->rings, POLLIN };
	session->alarms[1] = (struct pollfd){ bell->reads, POLLIN };
	session->nr_alarms = 2;
	return bell;
}

void bell_free(struct bell *bell)
{
	if (!bell)
		return;
	if (bell->started) {
		store_release(&bell->ending, true);
		__atomic_add_fetch(bell->futex, 1, __ATOMIC_RELEASE);
		syscall(SYS_futex, bell->futex, FUTEX_WAKE, INT32_MAX);
		/* A program can put the old number back, and so keep the thread asleep. */
		if (!join_within(bell->thread, JOIN_NS))
			return;
	}
	if (bell->rings >= 0)
		close(bell->rings);
	if (bell->reads >= 0)
		close(bell->reads);
	free(bell);
}

static void arm_lanes(const struct ring *ring)
{
	for (uint32_t i = 0; i < ring->nr_lanes; i++) {
		uint32_t room = ring->lanes[i].size - ring->lanes[i].size / KATRA_WAKE_PART;
		uint32_t *wake_room = &ring_head(ring, i)->wake_room;

		if (load_acquire(wake_room) != room)
			store_release(wake_room, room);
	}
}

bool bell_arm(struct bell *bell)
{
	eventfd_t rings;
	int unread;

	if (bell_is_ignored(bell))
		return false;
	if (!bell->started)
		bell->started = !pthread_create(&bell->thread, NULL, relay, bell);
	if (!bell->started || ioctl(bell->reads, FIONREAD, &unread) || unread) {
		store_release(&bell->ignored, true);
		return false;
	}
	/* This ring may have come after the last pass. */
	if (!eventfd_read(bell->rings, &rings))
		return false;
	arm_lanes(&bell->session->user);
	return true;
}

void bell_ring(struct bell *bell)
{
	if (bell)
		eventfd_write(bell->rings, 1);
}

bool bell_is_ignored(const struct bell *bell)
{
	return !bell || load_acquire(&bell->ignored);
}
