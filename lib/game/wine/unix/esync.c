// SPDX-License-Identifier: MIT
/* With esync, each Windows object is an eventfd. Wine signals one by a write, and waits in poll().
 */
#include "game/preload/peer.h"
#include "objects.h"
#include "wine.h"

/* Wine also polls the pipes and sockets that a program reads. */
bool esync_begin(struct wait *wait, const struct pollfd *fds)
{
	if (!peer_is_eventfd(fds[0].fd))
		return false;
	wait_begin(wait, KATRA_SYNC_EVENT, object_of_fd(fds[0].fd));
	return true;
}

void esync_end(struct wait *wait, const struct pollfd *fds, nfds_t count, int result)
{
	uint32_t index = 0;

	while (result > 0 && index + 1 < count && !fds[index].revents)
		index++;
	object_wait_end(wait, result > 0 ? index : result ? STATUS_KERNEL_APC : STATUS_TIMEOUT);
}

void esync_signal(const void *caller, int fd, size_t size)
{
	if (size == sizeof(uint64_t) && in_ntdll(caller) && recording_sync())
		signal_waiters(KATRA_SYNC_EVENT, object_of_fd(fd));
}
