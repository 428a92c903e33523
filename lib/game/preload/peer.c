// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <linux/major.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "address.h"
#include "commands.h"
#include "descriptors.h"
#include "peer.h"
#include "sandbox.h"

/* For a socket's path and a program's name. */
#define PEER_MAX 144

static int socket_option(int fd, int name)
{
	socklen_t size = sizeof(int);
	int value;

	return getsockopt(fd, SOL_SOCKET, name, &value, &size) ? -1 : value;
}

/* Both ends of a socketpair() give its maker, who may have passed the other end on. */
static void add_program(struct phrase *phrase, int fd)
{
	struct phrase *path = PHRASE(32), *name = PHRASE(KATRA_COMM_SIZE);
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.pid <= 0 ||
	    peer.pid == getpid())
		return;
	phrase_add(path, "/proc/");
	phrase_add_number(path, peer.pid, 10);
	phrase_add_bytes(path, "/comm", sizeof("/comm"));
	phrase_add_file(name, path->text);
	if (name->length < 2)
		return;
	phrase_add(phrase, " (");
	phrase_add_bytes(phrase, name->text, name->length - 1);
	phrase_add(phrase, ")");
}

static void add_socket(struct phrase *phrase, int fd, int family, const union address *address)
{
	if (family == AF_NETLINK) {
		phrase_add(phrase, "netlink:");
	} else if (family == AF_UNIX) {
		phrase_add(phrase, "unix:");
		phrase_add_address(phrase, address);
		add_program(phrase, fd);
	} else if (family == AF_INET || family == AF_INET6) {
		phrase_add(phrase, socket_option(fd, SO_TYPE) == SOCK_STREAM ? "tcp:" : "udp:");
		phrase_add_address(phrase, address);
	}
}

static void add_anonymous(struct phrase *phrase, int fd)
{
	static const char *const names[][2] = {
		{ "pipe:", "pipe" },
		{ "anon_inode:[eventfd]", "eventfd" },
		{ "anon_inode:[timerfd]", "timerfd" },
		{ "anon_inode:inotify", "inotify" },
		{ "anon_inode:[eventpoll]", "epoll" },
	};
	char link[32] = "";

	fd_link(fd, link, sizeof(link) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strncmp(link, names[i][0], strlen(names[i][0])))
			phrase_add(phrase, names[i][1]);
}

static void add_nameless(struct phrase *phrase, int fd)
{
	int family = socket_option(fd, SO_DOMAIN);
	socklen_t size = sizeof(struct sockaddr_un);
	union address address;

	if (family < 0) {
		add_anonymous(phrase, fd);
		return;
	}
	memset(&address, 0, sizeof(address));
	getpeername(fd, (struct sockaddr *)&address, &size);
	add_socket(phrase, fd, family, &address);
}

/* Event loops wait long many times a second, so the name is kept. */
static void recall_nameless(struct phrase *phrase, int fd)
{
	if (fd_recall_peer(fd, phrase) || sandboxed())
		return;
	add_nameless(phrase, fd);
	/* A socket without a peer may still be connecting. */
	if (phrase->length && phrase->text[phrase->length - 1] != ':')
		fd_keep_peer(fd, phrase);
}

static uint64_t nameless_key(int fd)
{
	struct phrase *phrase = PHRASE(PEER_MAX);

	recall_nameless(phrase, fd);
	return phrase_key(phrase);
}

bool peer_is_eventfd(int fd)
{
	struct phrase *phrase = PHRASE(PEER_MAX);
	int saved = errno;

	if (fd_type(fd) == FD_NAMELESS)
		recall_nameless(phrase, fd);
	errno = saved;
	return phrase->length == strlen("eventfd") &&
	       !memcmp(phrase->text, "eventfd", phrase->length);
}

static uint64_t peer_key(int fd)
{
	struct fd_file file = sandboxed() ? (struct fd_file){ FD_NAMELESS } : fd_lookup(fd);

	if (file.type == FD_BAD)
		return 0;
	if (file.type != FD_STORED && (fd == STDOUT_FILENO || fd == STDERR_FILENO))
		return katra_write_string(fd == STDOUT_FILENO ? "stdout" : "stderr", 6);
	return file.type == FD_NAMELESS && fd >= 0 ? nameless_key(fd) : file.key;
}

void peer_waited(const struct slow_call *call, int fd, bool timed_out)
{
	uint64_t command = command_of_pipe(fd);

	if (command)
		slow_write(call, KATRA_CALLS_COMMAND, command, timed_out);
	else
		slow_write(call, KATRA_CALLS_PEER, peer_key(fd), timed_out);
}

static bool is_terminal(unsigned int kind)
{
	return kind == TTY_MAJOR || kind == TTYAUX_MAJOR ||
	       kind - UNIX98_PTY_SLAVE_MAJOR < UNIX98_PTY_MAJOR_COUNT;
}

static bool is_device(int fd)
{
	struct stat status;

	return !sandboxed() && !fstat(fd, &status) && S_ISCHR(status.st_mode) &&
	       !is_terminal(major(status.st_rdev));
}

/* A slow call on such an fd has only lost its CPU for a while. */
static bool never_blocks(int fd)
{
	return !sandboxed() && (plain_syscall(SYS_fcntl, fd, F_GETFL, 0, 0) & O_NONBLOCK);
}

/* A driver may take its time whatever the flags say, as hidraw does. Returns whether it waited. */
static bool report_transfer(const struct slow_call *call, int fd, bool failed)
{
	if (is_device(fd)) {
		slow_write(call, KATRA_CALLS_DEVICE, fd_lookup(fd).key, false);
		return false;
	}
	if (fd < 0 || never_blocks(fd))
		return false;
	peer_waited(call, fd, failed && call->error == EAGAIN);
	return true;
}

void peer_transferred(const struct slow_call *call, int fd, bool failed)
{
	report_transfer(call, fd, failed);
}

void peer_exchanged(const struct slow_call *call, int fd, enum direction direction, ssize_t done)
{
	if (report_transfer(call, fd, done < 0) && done > 0)
		channel_waited(call, fd, direction);
}

/* By the address that was asked for, since a connect() that fails leaves no peer. */
void peer_connected(const struct slow_call *call, int fd, const void *address, size_t size,
		    bool failed)
{
	bool timed_out = failed && (call->error == ETIMEDOUT || call->error == EINPROGRESS ||
				    call->error == EAGAIN);
	struct phrase *phrase = PHRASE(PEER_MAX);
	union address copy;

	if (never_blocks(fd))
		return;
	address_copy(&copy, address, size);
	if (!sandboxed())
		add_socket(phrase, fd, copy.family, &copy);
	slow_write(call, KATRA_CALLS_PEER, phrase_key(phrase), timed_out);
}
