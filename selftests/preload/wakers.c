// SPDX-License-Identifier: MIT
/* The main thread waits for one helper after another, and prints the id of each. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "workload.h"

typedef void action(int fd);

static char bytes[1 << 16];
static pid_t waiter;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static char state_of_waiter(void)
{
	char text[256] = "";
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/stat", waiter);
	fd = open(text, O_RDONLY);
	CHECK(read(fd, text, sizeof(text) - 1) > 0 && !close(fd));
	return strrchr(text, ')')[2];
}

/* Returns when the waiter's call has become a slow one, however busy the machine is. */
static void let_it_wait(void)
{
	while (state_of_waiter() != 'S')
		usleep(1000);
	usleep(4000);
}

static void introduce(void)
{
	CHECK(dprintf(STDOUT_FILENO, "%d\n", gettid()) > 0);
	let_it_wait();
}

static void put(int fd)
{
	errno = EDOM;
	CHECK(write(fd, &(uint64_t){ 1 }, 8) == 8 && errno == EDOM);
}

static void put_unseen(int fd)
{
	CHECK(syscall(SYS_write, fd, &(uint64_t){ 1 }, 8) == 8);
}

static void put_event(int fd)
{
	CHECK(!eventfd_write(fd, 1));
}

static void put_message(int fd)
{
	CHECK(send(fd, bytes, 8, MSG_DONTWAIT) == 8);
}

static void get(int fd)
{
	errno = EDOM;
	CHECK(read(fd, bytes, sizeof(bytes)) > 0 && errno == EDOM);
}

static void get_event(int fd)
{
	CHECK(!eventfd_read(fd, &(eventfd_t){ 0 }));
}

static void get_message(int fd)
{
	CHECK(recv(fd, bytes, 8, 0) == 8);
}

static void get_by_poll(int fd)
{
	struct pollfd fds[] = { { eventfd(0, 0), POLLIN }, { fd, POLLIN } };

	CHECK(poll(fds, 2, -1) == 1 && !close(fds[0].fd));
	get(fd);
}

static void get_by_select(int fd)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	CHECK(select(fd + 1, &set, NULL, NULL, NULL) == 1);
	get(fd);
}

static void get_by_epoll(int fd)
{
	struct epoll_event event = { EPOLLIN, { .ptr = bytes } };
	int set = epoll_create1(0);

	CHECK(!epoll_ctl(set, EPOLL_CTL_ADD, fd, &event));
	CHECK(epoll_wait(set, &event, 1, -1) == 1 && !close(set));
	get(fd);
}

static void overfill(int fd)
{
	int size = fcntl(fd, F_SETPIPE_SZ, 1);

	CHECK(size > 0 && write(fd, bytes, size) == size);
	put(fd);
}

struct job {
	action *act;
	int fd;
};

static void *help(void *argument)
{
	const struct job *job = argument;

	introduce();
	job->act(job->fd);
	return NULL;
}

static void between_threads(action *wait, int fd, action *act, int other_fd)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, help, &(struct job){ act, other_fd }));
	wait(fd);
	CHECK(!pthread_join(thread, NULL));
}

static void between_processes(action *wait, int fd, action *act, int other_fd)
{
	int status;

	if (!fork()) {
		help(&(struct job){ act, other_fd });
		_exit(0);
	}
	wait(fd);
	CHECK(waitpid(-1, &status, 0) > 0 && !status);
}

static void channels(void)
{
	int ends[2], pair[2], event = eventfd(0, 0);

	CHECK(!pipe(ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	between_threads(get, ends[0], put, ends[1]);
	between_threads(get_by_poll, event, put, dup(event));
	between_threads(get_by_select, ends[0], put, ends[1]);
	between_threads(get_by_epoll, event, put_event, event);
	between_threads(get_event, event, put_event, event);
	between_threads(get_message, pair[0], put_message, pair[1]);
	between_processes(get, ends[0], put, ends[1]);
	between_processes(get_by_poll, event, put, event);
	between_processes(get, pair[1], put, pair[0]);
	between_threads(overfill, ends[1], get, ends[0]);
}

static int decoys[3];

static void put_behind_decoys(int fd)
{
	for (int i = 0; i < 3; i++)
		put(decoys[i]);
	put_unseen(fd);
}

/* Neither an earlier write, nor one in the other direction or to a like fd, ends these waits. */
static void strangers(void)
{
	int ends[2], old[2], pair[2], event = eventfd(0, 0);

	CHECK(!pipe(ends) && !pipe(old) && !socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	put(ends[1]);
	get(ends[0]);
	decoys[0] = dup(ends[1]);
	put(decoys[0]);
	get(ends[0]);
	CHECK(dup2(old[1], decoys[0]) >= 0);
	decoys[1] = eventfd(0, 0);
	decoys[2] = pair[0];
	between_threads(get, ends[0], put_behind_decoys, ends[1]);
	between_threads(get, event, put_behind_decoys, event);
	between_threads(get, pair[0], put_behind_decoys, pair[1]);
}

static int end_c11(void *unused)
{
	introduce();
	return -7;
}

static void *end(void *exits)
{
	introduce();
	if (exits)
		pthread_exit(NULL);
	return NULL;
}

static struct timespec in_ms(long ms)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_sec += ms / 1000 + (time.tv_nsec + ms % 1000 * 1000000) / 1000000000;
	time.tv_nsec = (time.tv_nsec + ms % 1000 * 1000000) % 1000000000;
	return time;
}

static void joins(void)
{
	struct timespec never = in_ms(600000);
	pthread_t thread;
	thrd_t other;
	int result;

	CHECK(!pthread_create(&thread, NULL, end, NULL) && !pthread_join(thread, NULL));
	CHECK(!pthread_create(&thread, NULL, end, bytes) &&
	      !pthread_timedjoin_np(thread, NULL, &never));
	CHECK(!pthread_create(&thread, NULL, end, NULL) &&
	      !pthread_clockjoin_np(thread, NULL, CLOCK_REALTIME, &never));
	CHECK(!thrd_create(&other, end_c11, NULL) && !thrd_join(other, &result) && result == -7);
}

static void *take_lock(void *unused)
{
	CHECK(!pthread_mutex_lock(&lock) && !usleep(400000) && !pthread_mutex_unlock(&lock));
	return NULL;
}

/* The first wait is as long as it asked to be. The second has to wait for its mutex. */
static void timeouts(void)
{
	struct timespec deadline = in_ms(400);
	pthread_t thread;

	CHECK(!pthread_mutex_lock(&lock));
	CHECK(pthread_cond_timedwait(&changed, &lock, &deadline) == ETIMEDOUT);
	CHECK(!pthread_mutex_unlock(&lock) && !pthread_mutex_lock(&lock));
	CHECK(!pthread_create(&thread, NULL, take_lock, NULL));
	while (__atomic_load_n(&lock.__data.__lock, __ATOMIC_RELAXED) < 2)
		usleep(1000);
	deadline = in_ms(100);
	CHECK(pthread_cond_timedwait(&changed, &lock, &deadline) == ETIMEDOUT);
	CHECK(!pthread_mutex_unlock(&lock) && !pthread_join(thread, NULL));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "channels", channels },
						     { "strangers", strangers },
						     { "joins", joins },
						     { "timeouts", timeouts },
						     { NULL } };

	waiter = getpid();
	CHECK(dprintf(STDOUT_FILENO, "%d\n", waiter) > 0);
	return run_scenarios(scenarios, argv);
}
