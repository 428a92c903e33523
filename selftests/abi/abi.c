// SPDX-License-Identifier: MIT
#include "abi.h"

#include <grp.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

int call(int fd, unsigned int request, void *argument)
{
	return ioctl(fd, request, argument) ? -errno : 0;
}

static int keep_unless(int fd, int error)
{
	if (error && fd >= 0)
		close(fd);
	return error ?: fd;
}

int device(void)
{
	struct katra_hello hello = { .size = sizeof(hello), .version = KATRA_ABI_VERSION };
	int fd = open(KATRA_DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : keep_unless(fd, call(fd, KATRA_IOC_HELLO, &hello));
}

struct katra_create small_session(void)
{
	return (struct katra_create){
		.size = sizeof(struct katra_create),
		.groups = KATRA_GROUP_APP,
		.user_lane_size = KATRA_LANE_MIN,
		.kernel_lane_size = KATRA_LANE_MIN,
	};
}

int recorder(struct katra_create *create)
{
	int fd = device();

	return fd < 0 ? fd : keep_unless(fd, call(fd, KATRA_IOC_CREATE, create));
}

int start(int fd)
{
	return call(fd, KATRA_IOC_START, &(struct katra_start){ sizeof(struct katra_start) });
}

int target(int fd, pid_t pid)
{
	return call(fd, KATRA_IOC_TARGET,
		    &(struct katra_target){ sizeof(struct katra_target), pid });
}

struct katra_stats stats_of(int fd)
{
	struct katra_stats stats = { .size = sizeof(stats), .state = -1 };

	call(fd, KATRA_IOC_STATS, &stats);
	return stats;
}

int attach(int fd, const uint8_t *token)
{
	struct katra_attach request = { .size = sizeof(request) };

	if (token)
		memcpy(request.token, token, sizeof(request.token));
	return call(fd, KATRA_IOC_ATTACH, &request) ?: (int)request.session;
}

int append_mark(int fd, uint64_t span)
{
	uint64_t record[3] = { KATRA_WORD(KATRA_KIND_MARK, 0, 0, 0, 24, KATRA_HAS_SPAN), 0, span };
	struct katra_append append = { sizeof(append), sizeof(record), (uintptr_t)record };

	return call(fd, KATRA_IOC_APPEND, &append);
}

void *map(int fd, uint32_t offset, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	return memory == MAP_FAILED ? NULL : memory;
}

int try_map(int fd, uint32_t offset, size_t size, int protection)
{
	void *memory = map(fd, offset, size, protection);

	return memory ? munmap(memory, size) : -errno;
}

void become(uid_t uid, uint64_t keep)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2] = { { keep, keep }, { keep >> 32, keep >> 32 } };
	gid_t group_of_device = 0;

	if (prctl(PR_SET_KEEPCAPS, 1) || setgroups(1, &group_of_device) ||
	    setresgid(uid, uid, uid) || setresuid(uid, uid, uid) ||
	    syscall(SYS_capset, &header, caps) || prctl(PR_SET_DUMPABLE, 1)) {
		perror("# cannot change user");
		abort();
	}
}

int status_of(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) != child)
		return -errno;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int as_user(uid_t uid, int (*work)(void *), void *argument)
{
	pid_t child = fork();

	if (!child) {
		become(uid, 0);
		_exit(work(argument));
	}
	return (int8_t)status_of(child);
}

static void serve(int socket, unsigned int flags)
{
	char byte;

	if (flags & PEER_IDLE && !map(device(), KATRA_MAP_CONTROL, PAGE, PROT_READ))
		return;
	prctl(PR_SET_DUMPABLE, !(flags & PEER_UNDUMPABLE));
	while (read(socket, &byte, 1) == 1 && write(socket, &byte, 1) == 1)
		;
}

struct peer peer_start(uid_t uid, const char *name, unsigned int flags)
{
	struct peer peer;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		abort();
	peer = (struct peer){ fork(), pair[0] };
	if (!peer.pid) {
		dup2(pair[1], STDIN_FILENO);
		close_range(3, ~0U, 0);
		become(uid, 0);
		prctl(PR_SET_NAME, name);
		serve(STDIN_FILENO, flags);
		_exit(0);
	}
	close(pair[1]);
	if (!peer_ping(&peer))
		abort();
	return peer;
}

bool peer_ping(const struct peer *peer)
{
	char byte = 0;

	return write(peer->socket, &byte, 1) == 1 && read(peer->socket, &byte, 1) == 1;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int error = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;

	close(fd);
	return error;
}

long read_number(const char *path)
{
	char text[32] = "";
	int fd = open(path, O_RDONLY);
	long number = fd < 0 || read(fd, text, sizeof(text) - 1) < 0 ? -errno : atol(text);

	close(fd);
	return number;
}
