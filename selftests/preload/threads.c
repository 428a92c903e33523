// SPDX-License-Identifier: MIT
/* Waits, sleeps and allocations. Prints the addresses and thread ids that it used. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

#define SAY(name, value) printf("%s %zu\n", name, (size_t)(value))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condvar = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static int futex;
static _Atomic int step, waiter;

/* Until the waiter has reached @wanted and the kernel has put it to sleep there. */
static void await_sleep(int wanted)
{
	char path[64], text[512] = "";

	while (step != wanted)
		sched_yield();
	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", waiter);
	while (!strstr(text, ") S ")) {
		int fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);

		CHECK(syscall(SYS_read, fd, text, sizeof(text) - 1) > 0 && !syscall(SYS_close, fd));
		sched_yield();
	}
}

static void *wait_for_each(void *argument)
{
	waiter = gettid();
	step = 1;
	CHECK(!pthread_mutex_lock(&mutex));
	step = 2;
	CHECK(!pthread_rwlock_rdlock(&rwlock));
	step = 3;
	CHECK(!sem_wait(&semaphore));
	step = 4;
	CHECK(!pthread_mutex_lock(&guard) && !pthread_cond_wait(&condvar, &guard));
	step = 5;
	CHECK(!syscall(SYS_futex, &futex, FUTEX_WAIT_PRIVATE, 0, NULL));
	pthread_barrier_wait(&barrier);
	return argument;
}

static void blocking(void)
{
	pthread_t thread;
	void *result;

	CHECK(!sem_init(&semaphore, 0, 0) && !pthread_barrier_init(&barrier, NULL, 2));
	CHECK(!pthread_mutex_lock(&mutex) && !pthread_rwlock_wrlock(&rwlock));
	CHECK(!pthread_create(&thread, NULL, wait_for_each, &result));
	await_sleep(1);
	pthread_mutex_unlock(&mutex);
	await_sleep(2);
	pthread_rwlock_unlock(&rwlock);
	await_sleep(3);
	sem_post(&semaphore);
	await_sleep(4);
	pthread_cond_signal(&condvar);
	await_sleep(5);
	CHECK(syscall(SYS_futex, &futex, FUTEX_WAKE_PRIVATE, 1) == 1);
	pthread_barrier_wait(&barrier);
	CHECK(!pthread_join(thread, &result) && result == &result);

	SAY("main", gettid()), SAY("waiter", waiter), SAY("join", thread);
	SAY("mutex", &mutex), SAY("rwlock", &rwlock), SAY("semaphore", &semaphore);
	SAY("condvar", &condvar), SAY("futex", &futex), SAY("barrier", &barrier);
}

static void uncontended(void)
{
	CHECK(!sem_init(&semaphore, 0, 0));
	errno = EDOM;
	for (int i = 0; i < 1000; i++) {
		CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
		CHECK(!pthread_rwlock_wrlock(&rwlock) && !pthread_rwlock_unlock(&rwlock));
		CHECK(!sem_post(&semaphore) && !sem_wait(&semaphore));
		CHECK(!pthread_cond_broadcast(&condvar));
	}
	CHECK(errno == EDOM);
}

static void timeouts(void)
{
	pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	const struct timespec past = { 1, 0 };

	CHECK(!sem_init(&semaphore, 0, 0) && !pthread_mutex_lock(&mutex));
	CHECK(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
	CHECK(pthread_cond_timedwait(&condvar, &mutex, &past) == ETIMEDOUT);
	CHECK(pthread_cond_clockwait(&condvar, &mutex, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
	CHECK(sem_timedwait(&semaphore, &past) == -1 && errno == ETIMEDOUT);
	CHECK(!pthread_mutex_lock(&checked) && pthread_mutex_lock(&checked) == EDEADLK);
}

static void unlock(void *lock)
{
	pthread_mutex_unlock(lock);
}

static void *wait_for_ever(void *unused)
{
	waiter = gettid();
	pthread_mutex_lock(&guard);
	pthread_cleanup_push(unlock, &guard);
	step = 1;
	pthread_cond_wait(&condvar, &guard);
	pthread_cleanup_pop(true);
	return NULL;
}

static void cancel(void)
{
	pthread_t thread;
	void *result;

	CHECK(!pthread_create(&thread, NULL, wait_for_ever, NULL));
	await_sleep(1);
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result));
	CHECK(result == PTHREAD_CANCELED && !pthread_mutex_trylock(&guard));
	pthread_cond_signal(&condvar);
}

#if defined(__x86_64__) || defined(__i386__)
#ifdef __x86_64__
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.0"
#endif
int old_cond_timedwait(void *condition, pthread_mutex_t *lock, const struct timespec *deadline);
__asm__(".symver old_cond_timedwait, pthread_cond_timedwait@" FIRST_VERSION);

/* The first condition variables were one pointer, which today's function would overrun. */
static void old_condvar(void)
{
	const struct timespec past = { 1, 0 };
	void *words[16] = { NULL };

	CHECK(!pthread_mutex_lock(&mutex) && old_cond_timedwait(words, &mutex, &past) == ETIMEDOUT);
	CHECK(words[0] && !pthread_cond_destroy(words[0]));
	for (int i = 1; i < 16; i++)
		CHECK(!words[i]);
	free(words[0]);
}
#else
#define old_condvar uncontended
#endif

static void sleeps(void)
{
	struct timespec *volatile unmapped = (struct timespec *)16;
	struct pollfd output = { 1, POLLOUT };

	CHECK(!nanosleep(&(struct timespec){ 0, 3000000 }, NULL) && !usleep(2000) && !sleep(0));
	CHECK(!clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){ 0, 1000 }, NULL));
	CHECK(!clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){ 1, 0 }, NULL));
	CHECK(!select(0, NULL, NULL, NULL, &(struct timeval){ 0, 1500 }) && !poll(NULL, 0, 4));
	CHECK(poll(&output, 1, -1) == 1);
	/* A 32-bit glibc reads the time itself. */
	CHECK(nanosleep(sizeof(long) == 8 ? unmapped : &(struct timespec){ 0 }, NULL) ==
	      -(sizeof(long) == 8));
}

static void *name_by_prctl(void *argument)
{
	CHECK(!prctl(PR_SET_NAME, "by-prctl") && !usleep(1));
	return argument;
}

static void *name_itself(void *argument)
{
	CHECK(!pthread_setname_np(pthread_self(), "by-itself") && !usleep(2));
	return argument;
}

static void *name_last(void *argument)
{
	CHECK(!usleep(4) && !syscall(SYS_prctl, PR_SET_NAME, "by-syscall, and too long"));
	return argument;
}

/* It dies if it is made to ask for its own name. */
static void *be_named(void *argument)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_prctl, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, filter }));
	step = 1;
	while (step != 2)
		sched_yield();
	CHECK(!usleep(3));
	return argument;
}

/* Each thread gets its name after its first event, and is soon gone. */
static void names(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, name_by_prctl, NULL) && !pthread_join(thread, NULL));
	CHECK(!pthread_create(&thread, NULL, name_itself, NULL) && !pthread_join(thread, NULL));
	CHECK(!pthread_create(&thread, NULL, be_named, NULL));
	while (step != 1)
		sched_yield();
	CHECK(pthread_setname_np(thread, "more than fifteen bytes") == ERANGE);
	CHECK(!pthread_setname_np(thread, "by-another"));
	step = 2;
	CHECK(!pthread_join(thread, NULL));
	CHECK(!pthread_create(&thread, NULL, name_last, NULL) && !pthread_join(thread, NULL));
	CHECK(prctl(-1) == -1 && errno == EINVAL);
}

static void allocations(void)
{
	void *volatile blocks[5];
	void *aligned;

	SAY("malloc", blocks[0] = malloc(70001));
	SAY("calloc", blocks[1] = calloc(2, 35001));
	SAY("realloc", blocks[0] = realloc(blocks[0], 70003));
	SAY("aligned_alloc", blocks[2] = aligned_alloc(4, 70004));
	CHECK(!posix_memalign(&aligned, 256, 70005));
	SAY("posix_memalign", blocks[3] = aligned);
	blocks[4] = NULL;
	for (int i = 0; i < 5; i++)
		free(blocks[i]);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "blocking", blocking },
						     { "uncontended", uncontended },
						     { "timeouts", timeouts },
						     { "cancel", cancel },
						     { "old_condvar", old_condvar },
						     { "sleeps", sleeps },
						     { "allocations", allocations },
						     { "names", names },
						     { NULL } };

	return run_scenarios(scenarios, argv);
}
