// SPDX-License-Identifier: MIT
/* The stalls that need no GPU. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "zoo.h"

#define FILE_BYTES (1 << 20)
#define FRESH_BYTES (1 << 20) /* too small for a huge page */
#define STRIDE (64 << 10)
#define CROWD 4
#define PRESSURE_BYTES ((size_t)8 << 20)
#define VIEW_BYTES (2 * PRESSURE_BYTES)
#define ALL_VIEWS_BYTES (PRESSURE_BYTES + 32 * VIEW_BYTES)

static void do_nothing(struct stall *stall)
{
}

static void do_work(struct stall *stall)
{
	spin(stall->ms * MS);
}

static void do_touch(struct stall *stall)
{
	for (uint64_t end = now_ns() + stall->ms * MS; now_ns() < end;) {
		char *fresh = mmap(NULL, FRESH_BYTES, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		MUST(fresh != MAP_FAILED);
		for (size_t at = 0; at < FRESH_BYTES; at += 4096)
			((volatile char *)fresh)[at] = 1;
		munmap(fresh, FRESH_BYTES);
	}
}

static void do_sleep(struct stall *stall)
{
	usleep(stall->ms * 1000);
}

static void do_poll(struct stall *stall)
{
	poll(NULL, 0, (int)stall->ms);
}

static void do_timer(struct stall *stall)
{
	struct itimerspec once = { .it_value = { stall->ms / 1000, stall->ms % 1000 * 1000000L } };
	uint64_t ticks;

	stall->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	MUST(!timerfd_settime(stall->fd, 0, &once, NULL));
	MUST(read(stall->fd, &ticks, sizeof(ticks)) > 0);
}

static void open_cold(struct stall *stall)
{
	stall->fd = open(stall->object, O_RDONLY | O_CLOEXEC);
	MUST(stall->fd >= 0);
	posix_fadvise(stall->fd, 0, 0, POSIX_FADV_DONTNEED);
	posix_fadvise(stall->fd, 0, 0, POSIX_FADV_RANDOM);
	stall->memory = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, stall->fd, 0);
	MUST(!madvise(stall->memory, FILE_BYTES, MADV_RANDOM));
}

static void unmap_file(struct stall *stall)
{
	munmap(stall->memory, FILE_BYTES);
}

static size_t cold_bytes(const struct stall *stall)
{
	size_t bytes = stall->ms / strtoul(getenv("ZOO_DISK_MS") ?: "1", NULL, 10) * STRIDE;

	return bytes < FILE_BYTES ? bytes : FILE_BYTES;
}

static void do_mmap(struct stall *stall)
{
	for (size_t at = 0; at < cold_bytes(stall); at += STRIDE)
		(void)((volatile char *)stall->memory)[at];
}

static void do_read(struct stall *stall)
{
	char page[4096];

	for (size_t at = 0; at < cold_bytes(stall); at += STRIDE)
		MUST(pread(stall->fd, page, sizeof(page), (off_t)at) > 0);
}

static void meet_outsider(struct stall *stall)
{
	outsider_connect();
}

/* The hog has real-time priority, and takes the CPU as soon as it is asked. */
static void do_hog(struct stall *stall)
{
	pin_to(0);
	outsider_start('h', stall);
	spin(stall->ms * MS / 10);
	outsider_wait();
	pin_to(-1);
}

static void do_stop(struct stall *stall)
{
	outsider_start('s', stall);
	outsider_wait();
}

static atomic_bool crowded;

static void *join_crowd(void *name)
{
	name_thread(name);
	while (crowded)
		continue;
	return NULL;
}

/* Threads of the game itself, at its own priority. They inherit the affinity. */
static void do_crowd(struct stall *stall)
{
	pthread_t threads[CROWD];

	pin_to(0);
	crowded = true;
	for (int i = 0; i < CROWD; i++)
		MUST(!pthread_create(&threads[i], NULL, join_crowd, stall->object));
	spin(stall->ms * MS);
	crowded = false;
	pin_to(-1);
	for (int i = 0; i < CROWD; i++)
		pthread_detach(threads[i]);
}

static FILE *open_control(const struct stall *stall, const char *name, const char *mode)
{
	char path[512];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", stall->object, name);
	file = fopen(path, mode);
	if (!file)
		err(1, "%s", path);
	return file;
}

static void set_control(const struct stall *stall, const char *name, int64_t value)
{
	FILE *file = open_control(stall, name, "we");

	fprintf(file, "%" PRId64 "\n", value);
	MUST(!fclose(file));
}

/*
 * Fills the cgroup with the pages of a file, and sets its limit just above that. They are mapped
 * many times, so that taking one back costs far more than using it again.
 */
static void fill_memory(struct stall *stall)
{
	char current[32];
	FILE *file;

	set_control(stall, "cgroup.procs", getpid());
	stall->fd = open(getenv("ZOO_SPARSE") ?: "", O_RDONLY | O_CLOEXEC);
	MUST(stall->fd >= 0);
	posix_fadvise(stall->fd, 0, 0, POSIX_FADV_DONTNEED);
	stall->memory = mmap(NULL, ALL_VIEWS_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (size_t at = PRESSURE_BYTES; at < ALL_VIEWS_BYTES; at += VIEW_BYTES)
		MUST(mmap((char *)stall->memory + at, VIEW_BYTES, PROT_READ,
			  MAP_SHARED | MAP_POPULATE | MAP_FIXED, stall->fd, 0) != MAP_FAILED);
	file = open_control(stall, "memory.current", "re");
	MUST(fgets(current, sizeof(current), file));
	fclose(file);
	set_control(stall, "memory.max", strtoll(current, NULL, 10) + (1 << 20));
}

static void do_pressure(struct stall *stall)
{
	MUST(mmap(stall->memory, PRESSURE_BYTES, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_FIXED, -1, 0) != MAP_FAILED);
}

static void free_memory(struct stall *stall)
{
	set_control(stall, "memory.max", INT64_MAX);
	munmap(stall->memory, ALL_VIEWS_BYTES);
}

static const struct stall_type plain_stalls[] = {
	{ "none", do_nothing },
	{ "work", do_work },
	{ "touch", do_touch },
	{ "sleep", do_sleep },
	{ "poll", do_poll },
	{ "timer", do_timer },
	{ "mmap", do_mmap, open_cold, unmap_file },
	{ "read", do_read, open_cold, unmap_file },
	{ "hog", do_hog, meet_outsider },
	{ "stop", do_stop, meet_outsider },
	{ "crowd", do_crowd },
	{ "pressure", do_pressure, fill_memory, free_memory },
	{},
};

static const struct stall_type *find_type(const struct stall_type *type, const char *text)
{
	for (; type->name; type++)
		if (!strncmp(text, type->name, strlen(type->name)) &&
		    text[strlen(type->name)] == ':')
			return type;
	return NULL;
}

void stall_prepare(struct stall *stall, const char *text)
{
	char *end;

	*stall = (struct stall){ .text = text, .fd = -1 };
	stall->type = find_type(plain_stalls, text) ?: find_type(graphics_stalls, text);
	if (!stall->type)
		errx(2, "%s is no stall", text);
	stall->ms = strtoul(text + strlen(stall->type->name) + 1, &end, 10);
	snprintf(stall->object, sizeof(stall->object), "%s", end + (*end == ':'));
	if (stall->type->prepare)
		stall->type->prepare(stall);
}

void stall_run(struct stall *stall)
{
	stall->tid = gettid();
	stall->start_ns = now_ns();
	stall->type->run(stall);
	stall->end_ns = now_ns();
}

void stall_clean_up(struct stall *stall)
{
	if (stall->type->clean_up)
		stall->type->clean_up(stall);
	if (stall->fd >= 0)
		close(stall->fd);
}

void stall_report(const struct stall *stall)
{
	printf("stall %" PRIu64 " %" PRIu64 " %d %d\n", stall->start_ns, stall->end_ns, getpid(),
	       stall->tid);
}
