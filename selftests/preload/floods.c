// SPDX-License-Identifier: MIT
/* Floods of short reads of the file `data`, which end in each of the ways that a program can. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define CALLS 5000
#define BYTES 7
#define THREADS 4

static int data;
static sem_t flooded;

static void read_some(int fd, int calls)
{
	char bytes[BYTES];

	for (int i = 0; i < calls; i++)
		CHECK(pread(fd, bytes, BYTES, i % 1000) == BYTES);
}

static void flood(void)
{
	read_some(data, CALLS);
}

static void *flood_and_end(void *unused)
{
	flood();
	return NULL;
}

/* It waits where no hook sees it, so only another thread can write its last sum. */
static void *flood_and_hide(void *unused)
{
	flood();
	sem_post(&flooded);
	for (;;)
		sched_yield();
	return NULL;
}

static void start_threads(void *(*routine)(void *), pthread_t *threads)
{
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, routine, NULL));
}

static void ending_threads(void)
{
	pthread_t threads[THREADS];

	for (int round = 0; round < 2; round++) {
		start_threads(flood_and_end, threads);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
	}
}

static void hidden_threads(void)
{
	pthread_t threads[THREADS];

	sem_init(&flooded, 0, 0);
	start_threads(flood_and_hide, threads);
	for (int i = 0; i < THREADS; i++)
		sem_wait(&flooded);
}

static void end_at_once(void)
{
	_exit(0);
}

static void end_quickly(void)
{
	quick_exit(0);
}

static void run_another(void)
{
	execl("/bin/true", "true", NULL);
}

static void run_by_descriptor(void)
{
	fexecve(open("/bin/true", O_RDONLY), (char *[]){ "true", NULL }, environ);
}

static void be_killed(void)
{
	syscall(SYS_kill, getpid(), SIGKILL);
}

static void rest(void)
{
	usleep(1);
}

static void outlast_recording(void)
{
	char byte;

	CHECK(read(0, &byte, 1) >= 0);
}

/* The second child is one that fork()'s handlers know nothing of. */
static void children(void)
{
	for (int i = 0; i < 2; i++) {
		flood();
		if (!(i ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork())) {
			flood();
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
}

static void two_files(void)
{
	int other = open("other", O_RDONLY);

	for (int i = 0; i < CALLS; i++) {
		read_some(data, 1);
		read_some(other, 2);
	}
}

static void reused_number(void)
{
	flood();
	CHECK(dup2(open("other", O_RDONLY), data) == data);
	read_some(data, 3);
}

static void other_calls(void)
{
	int out = open("out", O_WRONLY | O_CREAT, 0600);
	FILE *stream = fdopen(data, "r");
	char bytes[BYTES];

	setvbuf(stream, NULL, _IONBF, 0);
	for (int i = 0; i < CALLS; i++) {
		CHECK(read(data, bytes, BYTES) == BYTES);
		CHECK(fread(bytes, 1, BYTES, stream) == BYTES);
		CHECK(write(out, bytes, BYTES) == BYTES);
	}
}

static void slowly(void)
{
	for (int i = 0; i < 4; i++) {
		read_some(data, 300);
		usleep(340000);
	}
}

static void large_and_failed(void)
{
	static char bytes[20000], *volatile nowhere;

	flood();
	CHECK(pread(data, bytes, sizeof(bytes), 11) == sizeof(bytes));
	flood();
	CHECK(pread(data, nowhere, 1, 22) == -1 && errno == EFAULT);
}

static volatile sig_atomic_t handled;

static void read_in_handler(int number)
{
	read_some(data, 1);
	handled++;
}

static void interrupted(void)
{
	struct itimerval often = { { 0, 200 }, { 0, 200 } }, never = { 0 };
	int calls = 0;

	signal(SIGALRM, read_in_handler);
	setitimer(ITIMER_REAL, &often, NULL);
	for (; handled < 200; calls += CALLS)
		flood();
	setitimer(ITIMER_REAL, &never, NULL);
	printf("calls %d\n", calls + handled);
}

/* slow_pread.c makes a read from this offset take 30 ms. */
static void one_long(void)
{
	char bytes[BYTES];

	flood();
	CHECK(pread(data, bytes, BYTES, 4242) == BYTES);
	flood();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "flood", flood },
		{ "ending_threads", ending_threads },
		{ "hidden_threads", hidden_threads },
		{ "_exit", end_at_once },
		{ "quick_exit", end_quickly },
		{ "exec", run_another },
		{ "fexecve", run_by_descriptor },
		{ "killed", be_killed },
		{ "rest", rest },
		{ "outlast", outlast_recording },
		{ "children", children },
		{ "two_files", two_files },
		{ "reused_number", reused_number },
		{ "other_calls", other_calls },
		{ "slowly", slowly },
		{ "large_and_failed", large_and_failed },
		{ "interrupted", interrupted },
		{ "one_long", one_long },
		{ NULL },
	};

	/* The recorder allows sums once it knows the clock's rate, a moment after its start. */
	usleep(100000);
	data = open("data", O_RDONLY);
	CHECK(data >= 0);
	return run_scenarios(scenarios, argv);
}
