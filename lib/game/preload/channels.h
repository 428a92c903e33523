/* SPDX-License-Identifier: MIT */
/*
 * A channel is a pipe, an eventfd or one direction of a pair of sockets. Its users stamp it, so
 * that a slow call can tell which thread it waited for. All of these keep errno.
 */
#ifndef KATRA_PRELOAD_CHANNELS_H
#define KATRA_PRELOAD_CHANNELS_H

#include "slow.h"
#include "stamps.h"

enum direction {
	DIRECTION_READ,
	DIRECTION_WRITE,
};

void channel_stamp(int fd, enum direction direction);

/* Before a read or a write of any fd. */
static inline void channel_using(int fd, enum direction direction)
{
	if (stamping())
		channel_stamp(fd, direction);
}

/* After a slow call's own event, if it ended because @fd could be used in @direction. */
void channel_waited(const struct slow_call *call, int fd, enum direction direction);
/* After socketpair(). */
void channel_pair(const int fds[2]);

void channel_forget(int fd);
void channel_forget_all(void);

#endif
