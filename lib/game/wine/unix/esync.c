// SPDX-License-Identifier: MIT
/* With esync, each Windows object is an eventfd. Wine signals one by a write, and waits in poll().
 */
#include "game/preload/peer.h"
#include "objects.h"
#include "wine.h"

/* Wine also polls the pipes and sockets that a program reads. */
bool esync_begin(struct object_wait *wait, const struct pollfd *fds, nfds_t count)
{
	if (!peer_is_eventfd(fds[0].fd))
		return false;
	wait->objects = (struct objects){ .count = MIN(count, OBJECTS_MAX) };
	for (uint32_t i = 0; i < wait->objects.count; i++)
		wait->objects.list[i] = object_of_fd(fds[i].fd);
	object_wait_begin(wait, address_of_fd(fds[0].fd));
	return true;
}

void esync_end(struct object_wait *wait, const struct pollfd *fds, nfds_t count, int result)
{
	uint32_t index = 0;

	while (result > 0 && index + 1 < count && !fds[index].revents)
		index++;
	object_wait_end(wait, result > 0 ? index : result ? STATUS_KERNEL_APC : STATUS_TIMEOUT);
}

/* Another thread may take the object before the waiter has looked, which then polls on. */
void esync_signal(const void *caller, int fd, size_t size)
{
	if (size != sizeof(uint64_t) || !in_ntdll(caller) || !recording_sync())
		return;
	signal_waiters(KATRA_SYNC_EVENT, address_of_fd(fd));
	object_signalled(object_of_fd(fd), false);
}
