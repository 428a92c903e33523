// SPDX-License-Identifier: MIT
/*
 * usage: bench-workload switches|faults|reads|latency|spawns|forks COUNT
 *
 * The first three print the ns of CPU that COUNT of the thing took, and how many there really
 * were. latency prints the time of single events in ns: the first, p99.99 and the median. The
 * last two print the median ns of CPU that a child takes, in it and in its parent: `true`, or a
 * bare fork.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <katra.h>

#include "util/clock.h"

static long count;

static void *yield_half(void *unused)
{
	for (long i = 0; i < count / 2; i++)
		sched_yield();
	return NULL;
}

static char *fresh_pages(size_t size)
{
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	madvise(pages, size, MADV_NOHUGEPAGE);
	return pages;
}

/* On one CPU, two threads that yield switch without waking each other. */
static void switches(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, yield_half, NULL);
	yield_half(NULL);
	pthread_join(thread, NULL);
}

static void faults(void)
{
	long page = sysconf(_SC_PAGESIZE);
	volatile char *pages = fresh_pages(count * page);

	for (long i = 0; i < count; i++)
		pages[i * page] = 1;
}

/* This device completes a request in its submitter, whose CPU time so has both ends. */
static void reads(void)
{
	int fd = open("/dev/nullb0", O_RDONLY | O_DIRECT);
	char *buffer = fresh_pages(4096);

	for (long i = 0; i < count; i++)
		if (pread(fd, buffer, 4096, i * 8192) != 4096)
			err(1, "/dev/nullb0");
}

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The pauses keep the lane from filling. Each time includes one read of the clock. */
static void latency(void)
{
	uint64_t *times = (uint64_t *)fresh_pages(count * sizeof(*times));

	for (long i = 0; i < count; i++) {
		uint64_t start = monotonic_ns();

		katra_emit_file(KATRA_KIND_FILE_READ, KATRA_PHASE_INSTANT, i,
				&(struct katra_file_payload){ .offset = i * 4096, .length = 4096 });
		times[i] = monotonic_ns() - start;
		if (i % 2000 == 1999)
			usleep(1000);
	}
	printf("%lu ", times[0]);
	qsort(times, count, sizeof(*times), compare);
	printf("%lu %lu\n", times[count - 1 - count / 10000], times[count / 2]);
}

static void children(bool exec)
{
	uint64_t *times = (uint64_t *)fresh_pages(count * sizeof(*times));

	for (long i = 0; i < count; i++) {
		uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		pid_t child = exec ? -1 : fork();
		struct rusage usage;
		int status;

		if (!child)
			_exit(0);
		if (exec)
			posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){ "true", NULL },
				    environ);
		if (child < 0 || wait4(child, &status, 0, &usage) != child || status)
			errx(1, "a child failed");
		timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
		times[i] = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start +
			   usage.ru_utime.tv_sec * NS_PER_S + usage.ru_utime.tv_usec * NS_PER_US;
	}
	qsort(times, count, sizeof(*times), compare);
	printf("%lu\n", times[count / 2]);
}

int main(int argc, char **argv)
{
	struct rusage before, after;
	uint64_t start;

	if (argc != 3)
		return 2;
	count = strtol(argv[2], NULL, 10);
	if (!strcmp(argv[1], "latency")) {
		latency();
		return 0;
	}
	if (!strcmp(argv[1], "spawns") || !strcmp(argv[1], "forks")) {
		children(argv[1][0] == 's');
		return 0;
	}
	getrusage(RUSAGE_SELF, &before);
	start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	(argv[1][0] == 's' ? switches : argv[1][0] == 'f' ? faults : reads)();
	printf("%lu ", clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start);
	getrusage(RUSAGE_SELF, &after);
	printf("%ld\n", argv[1][0] == 's' ? after.ru_nivcsw - before.ru_nivcsw : count);
	return 0;
}
