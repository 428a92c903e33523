// SPDX-License-Identifier: MIT
/* Runs of quick calls. Prints how many it made. */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void work(int us)
{
	for (long long end = now_us() + us; now_us() < end;)
		continue;
}

static void repeat(void (*call)(void))
{
	int calls = 0;

	for (long long end = now_us() + 30000; now_us() < end; calls++)
		call();
	printf("calls %d\n", calls);
}

static void scan(int work_us)
{
	DIR *folder = opendir("assets/");

	CHECK(folder);
	errno = 0;
	while (readdir(folder))
		if (work_us)
			work(work_us);
	CHECK(!errno && !closedir(folder));
}

static void miss_and_scan(void)
{
	CHECK(stat("assets/Missing.DDS", &(struct stat){ 0 }) && errno == ENOENT);
	scan(0);
}

static void miss_five_ways(void)
{
	static int base;

	base = base ?: open("assets", O_RDONLY);
	CHECK(access("./assets/gone", R_OK) && errno == ENOENT);
	CHECK(open("assets/gone", O_RDONLY) < 0 && errno == ENOENT);
	CHECK(!fopen("assets/gone", "r") && errno == ENOENT);
	CHECK(fstatat(base, "gone", &(struct stat){ 0 }, 0) && errno == ENOENT);
	CHECK(openat(base, "gone/", O_RDONLY) < 0 && errno == ENOENT);
}

static void find(void)
{
	CHECK(!stat("data", &(struct stat){ 0 }));
}

static void yield(void)
{
	CHECK(!sched_yield());
}

static void scans(void)
{
	repeat(miss_and_scan);
}

static void one_scan(void)
{
	scan(20);
}

static void misses(void)
{
	repeat(miss_five_ways);
}

static void yields(void)
{
	repeat(yield);
}

static void no_bursts(void)
{
	const char *volatile bad = (const char *)8;

	repeat(find);
	scan(200);
	for (int i = 0; i < 100; i++) {
		CHECK(access("gone", R_OK));
		work(200);
	}
	CHECK(access(bad, R_OK) && errno == EFAULT);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "scans", scans },   { "one_scan", one_scan },	  { "misses", misses },
		{ "yields", yields }, { "no_bursts", no_bursts }, { NULL }
	};

	return run_scenarios(scenarios, argv);
}
