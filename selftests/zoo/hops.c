// SPDX-License-Identifier: MIT
/* The ways in which one thread comes to wait for another. */
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "zoo.h"

#define POOL 3

enum how {
	DIRECT,
	MUTEX,
	CONDVAR,
	TIMED,
	FUTEX,
	PIPE,
	EVENTFD,
	JOIN,
	BARRIER,
	PROCESS
};

static const char *const hows[] = { "direct", "mutex",	 "condvar", "timed", "futex",
				    "pipe",   "eventfd", "join",    "pool",  "process" };

struct hop {
	enum how how;
	const char *name;
	struct hop *next; /* what its thread waits for; NULL if it runs the stall */
	struct stall stall;

	pthread_t threads[POOL];
	pid_t child;
	sem_t go, held, dismissed;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_barrier_t barrier;
	atomic_int done;
	int fds[2];
};

static void take(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void send_word(int fd)
{
	uint64_t word = 1;

	MUST(write(fd, &word, sizeof(word)) == sizeof(word));
}

static void receive_word(int fd)
{
	uint64_t word;

	MUST(read(fd, &word, sizeof(word)) == sizeof(word));
}

static void do_job(struct hop *hop)
{
	if (hop->next)
		hops_call(hop->next);
	else
		stall_run(&hop->stall);
}

static void announce(struct hop *hop)
{
	if (hop->how != MUTEX)
		pthread_mutex_lock(&hop->lock);
	hop->done = 1;
	pthread_mutex_unlock(&hop->lock);
	if (hop->how == CONDVAR || hop->how == TIMED)
		pthread_cond_signal(&hop->changed);
	else if (hop->how == FUTEX)
		syscall(SYS_futex, &hop->done, FUTEX_WAKE_PRIVATE, 1);
	else if (hop->how == PIPE || hop->how == EVENTFD)
		send_word(hop->fds[1]);
	else if (hop->how == BARRIER)
		pthread_barrier_wait(&hop->barrier);
}

static void *work(void *argument)
{
	struct hop *hop = argument;

	name_thread(hop->name);
	take(&hop->go);
	if (hop->how == MUTEX) {
		pthread_mutex_lock(&hop->lock);
		sem_post(&hop->held);
	}
	do_job(hop);
	announce(hop);
	if (hop->how != JOIN)
		take(&hop->dismissed);
	return NULL;
}

/* The others of a pool have little to do. */
static void *help(void *argument)
{
	struct hop *hop = argument;

	name_thread("decoy");
	take(&hop->held);
	spin(3 * MS);
	pthread_barrier_wait(&hop->barrier);
	return NULL;
}

static void wait_on_condition(struct hop *hop)
{
	pthread_mutex_lock(&hop->lock);
	while (!hop->done) {
		uint64_t until = now_ns() + (hop->how == TIMED ? 60 : 100000) * MS;
		struct timespec time = { (time_t)(until / (1000 * MS)),
					 (long)(until % (1000 * MS)) };

		pthread_cond_clockwait(&hop->changed, &hop->lock, CLOCK_MONOTONIC, &time);
	}
	pthread_mutex_unlock(&hop->lock);
}

void hops_call(struct hop *hop)
{
	sem_post(&hop->go);
	switch (hop->how) {
	case DIRECT:
		do_job(hop);
		break;
	case MUTEX:
		take(&hop->held);
		pthread_mutex_lock(&hop->lock);
		pthread_mutex_unlock(&hop->lock);
		break;
	case CONDVAR:
	case TIMED:
		wait_on_condition(hop);
		break;
	case FUTEX:
		while (!hop->done)
			syscall(SYS_futex, &hop->done, FUTEX_WAIT_PRIVATE, 0, NULL);
		break;
	case EVENTFD:
		poll(&(struct pollfd){ hop->fds[0], POLLIN }, 1, -1);
		break;
	case JOIN:
		MUST(!pthread_create(&hop->threads[0], NULL, work, hop));
		pthread_join(hop->threads[0], NULL);
		break;
	case BARRIER:
		for (int i = 1; i < POOL; i++)
			sem_post(&hop->held);
		pthread_barrier_wait(&hop->barrier);
		break;
	case PROCESS:
		send_word(hop->fds[0]);
		/* fall through */
	case PIPE:
		receive_word(hop->fds[0]);
	}
}

int serve(const char *name, const char *text)
{
	struct stall stall;

	name_thread(name);
	stall_prepare(&stall, text);
	send_word(STDIN_FILENO);
	receive_word(STDIN_FILENO);
	stall_run(&stall);
	send_word(STDIN_FILENO);
	receive_word(STDIN_FILENO);
	stall_report(&stall);
	stall_clean_up(&stall);
	return 0;
}

static void spawn_server(struct hop *hop, const char *stall)
{
	char *argv[] = { "zoo", "serve", (char *)hop->name, (char *)stall, NULL };
	posix_spawn_file_actions_t actions;

	MUST(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, hop->fds));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, hop->fds[1], STDIN_FILENO);
	MUST(!posix_spawn(&hop->child, "/proc/self/exe", &actions, NULL, argv, environ));
	posix_spawn_file_actions_destroy(&actions);
	close(hop->fds[1]);
	hop->fds[1] = -1;
	receive_word(hop->fds[0]);
}

static int thread_count(const struct hop *hop)
{
	if (hop->how == DIRECT || hop->how == JOIN || hop->how == PROCESS)
		return 0;
	return hop->how == BARRIER ? POOL : 1;
}

static struct hop *new_hop(char *word)
{
	struct hop *hop = calloc(1, sizeof(*hop));
	const char *how = word ? strsep(&word, "=") : hows[DIRECT];

	MUST(hop);
	while (strcmp(how, hows[hop->how]) != 0)
		if (hop->how++ == PROCESS)
			errx(2, "%s is no way to wait", how);
	hop->name = word ?: how;
	sem_init(&hop->go, 0, 0);
	sem_init(&hop->held, 0, 0);
	sem_init(&hop->dismissed, 0, 0);
	pthread_mutex_init(&hop->lock, NULL);
	pthread_cond_init(&hop->changed, NULL);
	pthread_barrier_init(&hop->barrier, NULL, POOL + 1);
	hop->fds[0] = hop->fds[1] = -1;
	if (hop->how == PIPE)
		MUST(!pipe2(hop->fds, O_CLOEXEC));
	if (hop->how == EVENTFD) {
		hop->fds[0] = eventfd(0, EFD_CLOEXEC);
		hop->fds[1] = fcntl(hop->fds[0], F_DUPFD_CLOEXEC, 0);
	}
	for (int i = 0; i < thread_count(hop); i++)
		MUST(!pthread_create(&hop->threads[i], NULL, i ? help : work, hop));
	return hop;
}

struct hop *hops_start(char **words, const char *stall)
{
	struct hop *first = new_hop(words[0]), *last = first;

	for (int i = 1; words[0] && words[i]; i++) {
		last->next = new_hop(words[i]);
		last = last->next;
	}
	if (last->how == PROCESS)
		spawn_server(last, stall);
	else
		stall_prepare(&last->stall, stall);
	return first;
}

void hops_end(struct hop *hop)
{
	while (hop) {
		struct hop *next = hop->next;

		sem_post(&hop->dismissed);
		for (int i = 0; i < thread_count(hop); i++)
			pthread_join(hop->threads[i], NULL);
		if (hop->how == PROCESS) {
			send_word(hop->fds[0]);
			waitpid(hop->child, NULL, 0);
		} else if (!next) {
			stall_report(&hop->stall);
			stall_clean_up(&hop->stall);
		}
		close(hop->fds[0]);
		close(hop->fds[1]);
		free(hop);
		hop = next;
	}
}
