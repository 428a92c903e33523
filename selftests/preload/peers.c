// SPDX-License-Identifier: MIT
/* Calls that wait for the other end of a descriptor. Every such end is this program's own. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define WAIT_MS 10
/* Long enough for the other side to be in its call by then, on a busy machine. */
#define LATER_US 100000

static char bytes[1 << 17];
/* Unknown to the compiler, so that a fortified build calls the checking variants. */
static volatile size_t one = 1;

static void time_out(int fd)
{
	struct pollfd fds[] = { { -1 }, { fd, POLLPRI } };

	errno = EDOM;
	CHECK(fd >= 0 && !poll(fds, one + 1, WAIT_MS) && errno == EDOM);
	CHECK(!close(fd));
}

/* A child that uses @fd after a while. */
static void later(int fd, int events)
{
	if (fork())
		return;
	usleep(LATER_US);
	CHECK(events == POLLIN ? syscall(SYS_read, fd, bytes, sizeof(bytes)) > 0 :
				 syscall(SYS_write, fd, "\n", 1) == 1);
	_exit(0);
}

static int bound(int family, int type, void *address, socklen_t size)
{
	int fd = socket(family, type, 0);

	CHECK(!bind(fd, address, size) && !getsockname(fd, address, &size));
	return fd;
}

static int connected(int family, int type, const void *address, socklen_t size)
{
	int fd = socket(family, type, 0);

	CHECK(!connect(fd, address, size));
	return fd;
}

static void inet(int type)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int server = bound(AF_INET, type, &address, sizeof(address));

	CHECK(type == SOCK_DGRAM || !listen(server, 1));
	printf("%s %d\n", type == SOCK_DGRAM ? "udp" : "tcp", ntohs(address.sin_port));
	time_out(connected(AF_INET, type, &address, sizeof(address)));
	CHECK(!close(server));
}

/* Whoever listens is the peer. */
static void local(struct sockaddr_un address)
{
	int server = bound(AF_UNIX, SOCK_STREAM, &address, sizeof(address)), ready[2];
	pid_t child;

	CHECK(!pipe(ready) && !fflush(stdout));
	child = fork();
	if (!child) {
		CHECK(!prctl(PR_SET_NAME, "sound-server") && !listen(server, 1));
		CHECK(write(ready[1], "", 1) == 1);
		_exit(pause());
	}
	CHECK(syscall(SYS_read, ready[0], bytes, 1) == 1);
	time_out(connected(AF_UNIX, SOCK_STREAM, &address, sizeof(address)));
	CHECK(!kill(child, SIGKILL) && wait(NULL) == child);
}

static void kinds(void)
{
	struct sockaddr_un abstract = { AF_UNIX };
	int ends[2];

	snprintf(abstract.sun_path + 1, sizeof(abstract.sun_path) - 1, "katra-test-%d", getpid());
	printf("pid %d\n", getpid());
	unlink("socket");
	local((struct sockaddr_un){ AF_UNIX, "socket" });
	local(abstract);
	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	time_out(ends[0]);
	inet(SOCK_DGRAM);
	inet(SOCK_STREAM);
	time_out(socket(AF_INET, SOCK_DGRAM, 0));
	time_out(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
	CHECK(!pipe(ends));
	time_out(ends[0]);
	time_out(eventfd(0, 0));
	time_out(timerfd_create(CLOCK_MONOTONIC, 0));
	time_out(inotify_init());
	time_out(open("/dev/null", O_RDONLY));
}

static void multiplexers(void)
{
	const struct timespec time = { 0, WAIT_MS * 1000000 };
	int idle = eventfd(0, 0), epoll = epoll_create1(0), ends[2];
	struct pollfd fds[2];
	fd_set set;

	CHECK(!pipe(ends));
	fds[0] = (struct pollfd){ idle, POLLIN };
	fds[1] = (struct pollfd){ ends[0], POLLIN };
	CHECK(!ppoll(fds, one + 1, &time, NULL));
	FD_ZERO(&set);
	FD_SET(idle, &set);
	FD_SET(ends[0], &set);
	CHECK(!select(FD_SETSIZE, &set, NULL, NULL, &(struct timeval){ 0, WAIT_MS * 1000L }));
	CHECK(!epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, WAIT_MS));

	later(ends[1], POLLOUT);
	CHECK(poll(fds, 2, -1) == 1 && syscall(SYS_read, ends[0], bytes, 1) == 1);
	FD_SET(idle, &set);
	FD_SET(ends[0], &set);
	later(ends[1], POLLOUT);
	CHECK(pselect(ends[0] + 1, &set, NULL, NULL, NULL, NULL) == 1);
}

static void fill(int fd)
{
	CHECK(!fcntl(fd, F_SETFL, O_NONBLOCK));
	while (write(fd, bytes, 4096) > 0)
		continue;
	CHECK(!fcntl(fd, F_SETFL, 0));
}

static void transfers(void)
{
	const struct timeval time = { 0, WAIT_MS * 1000L };
	struct iovec vector = { bytes, 1 };
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };
	int ends[2];

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	CHECK(!setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time)));
	CHECK(!setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time)));
	CHECK(recv(ends[0], bytes, one, 0) < 0 && errno == EAGAIN);
	CHECK(recvfrom(ends[0], bytes, one, 0, NULL, NULL) < 0 && errno == EAGAIN);
	CHECK(recvmsg(ends[0], &message, 0) < 0 && errno == EAGAIN);
	fill(ends[0]);
	CHECK(send(ends[0], bytes, 1, 0) < 0 && errno == EAGAIN);
	CHECK(sendmsg(ends[0], &message, 0) < 0 && errno == EAGAIN);

	CHECK(!pipe(ends));
	later(ends[1], POLLOUT);
	CHECK(read(ends[0], bytes, one) == 1);
	later(ends[1], POLLOUT);
	CHECK(fgets(bytes, 10, fdopen(ends[0], "r")));
	fill(ends[1]);
	later(ends[0], POLLIN);
	CHECK(write(ends[1], bytes, 1) == 1);
}

/* The second connection finds the queue full. */
static void connecting(void)
{
	const struct timeval time = { 0, WAIT_MS * 1000L };
	struct sockaddr_un address = { AF_UNIX, "busy" };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	unlink("busy");
	CHECK(!listen(bound(AF_UNIX, SOCK_STREAM, &address, sizeof(address)), 0));
	connected(AF_UNIX, SOCK_STREAM, &address, sizeof(address));
	CHECK(!setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time)));
	CHECK(connect(fd, (void *)&address, sizeof(address)) && errno == EAGAIN);
}

static void logging(void)
{
	int ends[2];

	CHECK(!pipe(ends) && dup2(ends[1], STDOUT_FILENO) > 0 && dup2(ends[1], STDERR_FILENO) > 0);
	fill(ends[1]);
	later(ends[0], POLLIN);
	CHECK(fprintf(stderr, "%d %.1f %s\n", 1, 2.0, "three") == 12);
	fill(ends[1]);
	/* Before the reader starts, which could take the CPU and make this call look slow. */
	CHECK(printf("%zu", one) == 1);
	later(ends[0], POLLIN);
	CHECK(!fflush(stdout));
	fill(ends[1]);
	later(ends[0], POLLIN);
	CHECK(fwrite(bytes, 1, 8192, stdout) == 8192);
}

static void hold_lock(int (*lock)(int fd))
{
	int fd = open("data", O_RDWR);

	CHECK(!lock(fd));
	if (!fork())
		_exit(usleep(LATER_US));
	CHECK(!close(fd));
	fd = open("data", O_RDWR);
	CHECK(!lock(fd) && !close(fd));
}

static int by_flock(int fd)
{
	return flock(fd, LOCK_EX);
}

static int by_fcntl(int fd)
{
	return fcntl64(fd, F_OFD_SETLKW, &(struct flock64){ .l_type = F_WRLCK });
}

static void locks(void)
{
	hold_lock(by_flock);
	hold_lock(by_fcntl);
}

static void name_of(const char *host)
{
	struct sockaddr_in6 address = { AF_INET6 };

	CHECK(inet_pton(AF_INET6, host, &address.sin6_addr) == 1);
	CHECK(!getnameinfo((void *)&address, sizeof(address), bytes, 100, NULL, 0, 0));
}

static void mocked(void)
{
	int fd = open("/dev/null", O_RDONLY), error;
	struct hostent entry, *result;
	struct addrinfo *found;

	CHECK(dlsym(RTLD_DEFAULT, "mock_is_loaded"));
	CHECK(!getaddrinfo("quick.invalid", NULL, NULL, &found));
	CHECK(!getaddrinfo("slow.invalid", NULL, NULL, &found) && errno == EDOM);
	CHECK(getaddrinfo("dead.invalid", NULL, NULL, &found) == EAI_AGAIN);
	CHECK(!gethostbyname_r("old.invalid", &entry, bytes, 100, &result, &error));
	name_of("2001:db8:0:1:0:0:0:a");
	name_of("::ffff:192.0.2.7");
	CHECK(ioctl(fd, 0, 7L) == 7 && ioctl(fd, 1, 8L) == 8 && errno == EDOM);
}

static void quick(void)
{
	void *volatile bad = (void *)8;
	int ends[2];

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	for (int i = 0; i < 1000; i++) {
		CHECK(write(ends[0], bytes, 1) == 1);
		CHECK(poll(&(struct pollfd){ ends[1], POLLIN }, 1, 0) == 1);
		CHECK(recv(ends[1], bytes, 1, 0) == 1);
	}
	CHECK(poll(bad, 1, WAIT_MS) < 0 && errno == EFAULT);
	CHECK(connect(ends[0], bad, 16) && errno == EFAULT);
#ifndef __USE_TIME_BITS64
	CHECK(select(1, bad, NULL, NULL, &(struct timeval){ 1 }) < 0 && errno == EFAULT);
#endif
}

static void *read_for_ever(void *ends)
{
	return (void *)read(*(int *)ends, bytes, 1);
}

static void cancel(void)
{
	pthread_t thread;
	void *result;
	int ends[2];

	CHECK(!pipe(ends) && !pthread_create(&thread, NULL, read_for_ever, ends));
	usleep(LATER_US);
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result));
	CHECK(result == PTHREAD_CANCELED);
}

static void confined(void)
{
#ifdef SYS_socketcall
	const unsigned int forbidden = SYS_socketcall;
#else
	const unsigned int forbidden = SYS_getsockopt;
#endif
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, forbidden, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, filter }));
	time_out(fd);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "kinds", kinds },
						     { "multiplexers", multiplexers },
						     { "transfers", transfers },
						     { "connecting", connecting },
						     { "logging", logging },
						     { "locks", locks },
						     { "mocked", mocked },
						     { "quick", quick },
						     { "cancel", cancel },
						     { "confined", confined },
						     { NULL } };

	return run_scenarios(scenarios, argv);
}
