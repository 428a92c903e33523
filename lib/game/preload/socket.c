// SPDX-License-Identifier: MIT
/* Calls on sockets. Addresses and messages pass through unread. */
#include <sys/socket.h>

#include "descriptors.h"
#include "peer.h"
#include "wait.h"

/* With MSG_WAITALL, the first to send need not be the one that was waited for. */
#define EXCHANGE(name, direction, flags, real_call)                                     \
	do {                                                                            \
		channel_using(fd, DIRECTION_##direction);                               \
		TIMED(name, recording_sync() && !(flags & MSG_DONTWAIT), real_call,     \
		      if (flags & MSG_WAITALL) peer_transferred(&slow, fd, result < 0); \
		      else peer_exchanged(&slow, fd, DIRECTION_##direction, result));   \
	} while (0)

#define ACCEPT(real_call) \
	TIMED("accept", recording_sync(), real_call, peer_transferred(&slow, fd, result < 0))

HOOK(ssize_t, recv, int fd, void *buffer, size_t size, int flags)
{
	EXCHANGE("recv", READ, flags, REAL(recv)(fd, buffer, size, flags));
}

HOOK(ssize_t, __recv_chk, int fd, void *buffer, size_t size, size_t room, int flags)
{
	EXCHANGE("recv", READ, flags, REAL(__recv_chk)(fd, buffer, size, room, flags));
}

HOOK(ssize_t, recvfrom, int fd, void *buffer, size_t size, int flags, void *from, void *length)
{
	EXCHANGE("recvfrom", READ, flags, REAL(recvfrom)(fd, buffer, size, flags, from, length));
}

HOOK(ssize_t, __recvfrom_chk, int fd, void *buffer, size_t size, size_t room, int flags, void *from,
     void *length)
{
	EXCHANGE("recvfrom", READ, flags,
		 REAL(__recvfrom_chk)(fd, buffer, size, room, flags, from, length));
}

HOOK(ssize_t, send, int fd, const void *buffer, size_t size, int flags)
{
	EXCHANGE("send", WRITE, flags, REAL(send)(fd, buffer, size, flags));
}

HOOK(ssize_t, sendto, int fd, const void *buffer, size_t size, int flags, const void *to,
     socklen_t length)
{
	EXCHANGE("sendto", WRITE, flags, REAL(sendto)(fd, buffer, size, flags, to, length));
}

#define MESSAGE_HOOKS(recvmsg, sendmsg, recvmmsg, sendmmsg)                                     \
	HOOK(ssize_t, recvmsg, int fd, void *message, int flags)                                \
	{                                                                                       \
		EXCHANGE("recvmsg", READ, flags, REAL(recvmsg)(fd, message, flags));            \
	}                                                                                       \
	HOOK(ssize_t, sendmsg, int fd, const void *message, int flags)                          \
	{                                                                                       \
		EXCHANGE("sendmsg", WRITE, flags, REAL(sendmsg)(fd, message, flags));           \
	}                                                                                       \
	HOOK(int, recvmmsg, int fd, void *messages, unsigned int count, int flags, void *time)  \
	{                                                                                       \
		EXCHANGE("recvmmsg", READ, flags,                                               \
			 REAL(recvmmsg)(fd, messages, count, flags, time));                     \
	}                                                                                       \
	HOOK(int, sendmmsg, int fd, void *messages, unsigned int count, int flags)              \
	{                                                                                       \
		EXCHANGE("sendmmsg", WRITE, flags, REAL(sendmmsg)(fd, messages, count, flags)); \
	}

MESSAGE_HOOKS(recvmsg, sendmsg, recvmmsg, sendmmsg)
#ifdef __i386__
MESSAGE_HOOKS(__recvmsg64, __sendmsg64, __recvmmsg64, __sendmmsg64)
#endif

HOOK(int, accept, int fd, void *from, void *length)
{
	ACCEPT(REAL(accept)(fd, from, length));
}

HOOK(int, accept4, int fd, void *from, void *length, int flags)
{
	ACCEPT(REAL(accept4)(fd, from, length, flags));
}

HOOK(int, connect, int fd, const void *to, socklen_t length)
{
	struct slow_call slow = slow_begin("connect", recording_sync());
	int result = REAL(connect)(fd, to, length);

	fd_forget(fd);
	IF_SLOW(slow, peer_connected(&slow, fd, to, length, result < 0));
	return result;
}

HOOK(int, socketpair, int family, int type, int protocol, int fds[2])
{
	int result = REAL(socketpair)(family, type, protocol, fds);

	if (!result)
		channel_pair(fds);
	return result;
}
