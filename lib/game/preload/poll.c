// SPDX-License-Identifier: MIT
/* Waiting for one of several fds. Without any, it is a sleep. */
#include <limits.h>
#include <poll.h>
#include <sys/select.h>

#include "channels.h"
#include "game/wine/unix/objects.h"
#include "game/wine/unix/wine.h"
#include "peer.h"
#include "sleep.h"

static void polled(const struct slow_call *call, const struct pollfd *fds, nfds_t count, int result)
{
	nfds_t i = 0;

	while (i < count && (fds[i].fd < 0 || (result > 0 && !fds[i].revents)))
		i++;
	peer_waited(call, i < count ? fds[i].fd : -1, !result);
	if (result > 0 && i < count && fds[i].revents & (POLLIN | POLLOUT))
		channel_waited(call, fds[i].fd,
			       fds[i].revents & POLLIN ? DIRECTION_READ : DIRECTION_WRITE);
}

/* A hook's whole body. @waited reads the arguments: only Wine's, or once the kernel has taken them.
 */
#define POLL(name, duration_ns, waited, real_call)                         \
	do {                                                               \
		struct object_wait wait;                                   \
		int ready;                                                 \
                                                                           \
		if (!count)                                                \
			SLEEP(name, duration_ns, real_call);               \
		if (!recording_sync())                                     \
			return real_call;                                  \
		if (!in_ntdll(__builtin_return_address(0)) || !(waited) || \
		    !esync_begin(&wait, fds, count))                       \
			TIMED(name, true, real_call,                       \
			      if (did_wait(&slow, result) && (waited))     \
				      polled(&slow, fds, count, result));  \
		ready = real_call;                                         \
		esync_end(&wait, fds, count, ready);                       \
		return ready;                                              \
	} while (0)

HOOK(int, poll, struct pollfd *fds, nfds_t count, int ms)
{
	if (!ms)
		return REAL(poll)(fds, count, ms);
	POLL("poll", MAX(ms, 0) * NS_PER_MS, true, REAL(poll)(fds, count, ms));
}

HOOK(int, __poll_chk, struct pollfd *fds, nfds_t count, int ms, size_t room)
{
	if (!ms)
		return REAL(__poll_chk)(fds, count, ms, room);
	POLL("poll", MAX(ms, 0) * NS_PER_MS, true, REAL(__poll_chk)(fds, count, ms, room));
}

#define PPOLL_HOOKS(time_type, ppoll, ppoll_chk)                                             \
	HOOK(int, ppoll, struct pollfd *fds, nfds_t count, const struct time_type *time,     \
	     const void *mask)                                                               \
	{                                                                                    \
		POLL("ppoll", DURATION_NS(time, 1), !IS_ZERO(time),                          \
		     REAL(ppoll)(fds, count, time, mask));                                   \
	}                                                                                    \
	HOOK(int, ppoll_chk, struct pollfd *fds, nfds_t count, const struct time_type *time, \
	     const void *mask, size_t room)                                                  \
	{                                                                                    \
		POLL("ppoll", DURATION_NS(time, 1), !IS_ZERO(time),                          \
		     REAL(ppoll_chk)(fds, count, time, mask, room));                         \
	}

PPOLL_HOOKS(span_of_time, ppoll, __ppoll_chk)
#ifdef __i386__
PPOLL_HOOKS(span_of_time64, __ppoll64, __ppoll64_chk)
#endif

/* The lowest fd of a set, or -1. */
static int first_in(const unsigned long *set, int count)
{
	for (int at = 0; set && at < MIN(count, FD_SETSIZE); at += LONG_BIT, set++) {
		if (!readable(set, sizeof(*set)))
			break;
		if (*set)
			return at + __builtin_ctzl(*set) < count ? at + __builtin_ctzl(*set) : -1;
	}
	return -1;
}

static int first_of(int count, const void *reads, const void *writes, const void *errors)
{
	int fd = first_in(reads, count);

	if (fd < 0)
		fd = first_in(writes, count);
	return fd < 0 ? first_in(errors, count) : fd;
}

static void selected(const struct slow_call *call, int count, const void *reads, const void *writes,
		     const void *errors)
{
	int fd = first_of(count, reads, writes, errors);

	peer_waited(call, fd, false);
	if (fd == first_in(reads, count))
		channel_waited(call, fd, DIRECTION_READ);
	else if (fd == first_in(writes, count))
		channel_waited(call, fd, DIRECTION_WRITE);
}

/* Wine makes a Windows program's Sleep() out of a select() on nothing. */
static const char *name_of_sleep(const char *name, const void *caller)
{
	return in_ntdll(caller) ? "Sleep" : name;
}

/* A timeout empties the sets and, in select(), the time. So both are looked at beforehand. */
#define SELECT(name, unit_ns, real_call)                                                     \
	do {                                                                                 \
		int first;                                                                   \
                                                                                             \
		if (!count)                                                                  \
			SLEEP(name_of_sleep(name, __builtin_return_address(0)),              \
			      DURATION_NS(time, unit_ns), real_call);                        \
		if (!recording_sync() || (time && !DURATION_NS(time, unit_ns)))              \
			return real_call;                                                    \
		first = first_of(count, reads, writes, errors);                              \
		TIMED(name, true, real_call,                                                 \
		      if (result > 0) selected(&slow, count, reads, writes, errors);         \
		      else if (did_wait(&slow, result)) peer_waited(&slow, first, !result)); \
	} while (0)

#define SELECT_HOOKS(time_type, select, pselect)                                               \
	HOOK(int, select, int count, void *reads, void *writes, void *errors,                  \
	     struct time_type *time)                                                           \
	{                                                                                      \
		SELECT("select", NS_PER_US, REAL(select)(count, reads, writes, errors, time)); \
	}                                                                                      \
	HOOK(int, pselect, int count, void *reads, void *writes, void *errors,                 \
	     const struct time_type *time, const void *mask)                                   \
	{                                                                                      \
		SELECT("pselect", 1, REAL(pselect)(count, reads, writes, errors, time, mask)); \
	}

SELECT_HOOKS(span_of_time, select, pselect)
#ifdef __i386__
SELECT_HOOKS(span_of_time64, __select64, __pselect64)
#endif
