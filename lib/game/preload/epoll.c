// SPDX-License-Identifier: MIT
/* Waiting in epoll. An event holds no fd, but a number of the program's choosing. */
#include <sys/epoll.h>

#include "channels.h"
#include "peer.h"
#include "sleep.h"

#define SLOTS 512

/* The fds behind those numbers, each under the upper half of its hash. */
static _Alignas(8) uint64_t members[SLOTS];

static uint32_t hash_of(int set, const struct epoll_event *event)
{
	return (event->data.u64 ^ (uint64_t)set << 48) * 0x9e3779b97f4a7c15ULL >> 32;
}

HOOK(int, epoll_ctl, int set, int operation, int fd, struct epoll_event *event)
{
	int result = REAL(epoll_ctl)(set, operation, fd, event);

	if (stamp_table && !result && operation != EPOLL_CTL_DEL) {
		uint32_t hash = hash_of(set, event);

		__atomic_store_n(&members[hash % SLOTS], (uint64_t)hash << 32 | (uint32_t)fd,
				 __ATOMIC_RELAXED);
	}
	return result;
}

static void epolled(const struct slow_call *call, int set, const struct epoll_event *first,
		    int result)
{
	uint32_t hash;
	uint64_t member;

	peer_waited(call, set, !result);
	if (result <= 0 || !(first->events & (EPOLLIN | EPOLLOUT)))
		return;
	hash = hash_of(set, first);
	member = __atomic_load_n(&members[hash % SLOTS], __ATOMIC_RELAXED);
	if (member && member >> 32 == hash)
		channel_waited(call, (int)(uint32_t)member,
			       first->events & EPOLLIN ? DIRECTION_READ : DIRECTION_WRITE);
}

/* A hook's whole body. @waited is only looked at once the kernel has taken the arguments. */
#define EPOLL(timed, waited, real_call)                             \
	TIMED("epoll_wait", recording_sync() && (timed), real_call, \
	      if (did_wait(&slow, result) && (waited)) epolled(&slow, fd, events, result))

HOOK(int, epoll_wait, int fd, void *events, int count, int ms)
{
	EPOLL(ms, true, REAL(epoll_wait)(fd, events, count, ms));
}

HOOK(int, epoll_pwait, int fd, void *events, int count, int ms, const void *mask)
{
	EPOLL(ms, true, REAL(epoll_pwait)(fd, events, count, ms, mask));
}

#define EPOLL_HOOK(time_type, name)                                                     \
	HOOK(int, name, int fd, void *events, int count, const struct time_type *time,  \
	     const void *mask)                                                          \
	{                                                                               \
		EPOLL(true, !IS_ZERO(time), REAL(name)(fd, events, count, time, mask)); \
	}

EPOLL_HOOK(span_of_time, epoll_pwait2)
#ifdef __i386__
EPOLL_HOOK(span_of_time64, __epoll_pwait2_time64)
#endif
