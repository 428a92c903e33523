/* SPDX-License-Identifier: MIT */
/* Naming what a slow call waited for, in the forms that docs/reference/preload.md lists. */
#ifndef KATRA_PRELOAD_PEER_H
#define KATRA_PRELOAD_PEER_H

#include "channels.h"

/* These are reports for IF_SLOW(). @fd is -1 if unknown. */
void peer_waited(const struct slow_call *call, int fd, bool timed_out);
/* After a read or a write, which was no wait if the fd never blocks. */
void peer_transferred(const struct slow_call *call, int fd, bool failed);
/* The same for a call that returned @done, and that can tell which thread it waited for. */
void peer_exchanged(const struct slow_call *call, int fd, enum direction direction, ssize_t done);
void peer_connected(const struct slow_call *call, int fd, const void *address, size_t size,
		    bool failed);

/* It keeps errno. */
bool peer_is_eventfd(int fd);

#endif
