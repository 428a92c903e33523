// SPDX-License-Identifier: MIT
/* Block requests, page faults and io_uring on the guest's disk, against what was asked for. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "util/clock.h"

#define DISK "/dev/vda"
#define COUNT 40

static uint64_t offset_of(int i)
{
	return (uint64_t)(i * 7 % COUNT + 1) << 20;
}

static size_t length_of(int i)
{
	return (size_t)4096 << i % 3;
}

struct timing {
	uint64_t start[COUNT], end[COUNT];
	long major_faults;
	long sleeps;
};

static int read_directly(void *argument)
{
	struct timing *timing = argument;
	char *buffer = shared_memory(1 << 16);
	int fd = open(DISK, O_RDONLY | O_DIRECT);
	struct rusage before, after;

	getrusage(RUSAGE_SELF, &before);
	for (int i = 0; i < COUNT; i++) {
		timing->start[i] = monotonic_ns();
		if (pread(fd, buffer, length_of(i), (off_t)offset_of(i)) != length_of(i))
			return 1;
		timing->end[i] = monotonic_ns();
	}
	getrusage(RUSAGE_SELF, &after);
	timing->sleeps = after.ru_nvcsw - before.ru_nvcsw;
	return 0;
}

/* Where QEMU's threads share a host CPU, every read may complete before its reader can sleep. */
static pid_t record_reads_that_sleep(struct collector *seen, struct timing *timing)
{
	for (int tries = 1;; tries++) {
		pid_t child = collector_run(seen, KATRA_GROUP_BLOCK | KATRA_GROUP_SCHED,
					    read_directly, timing);

		if (child < 0 || timing->sleeps >= 5 || tries == 100)
			return child;
		printf("# the reader slept %ld times; reading again\n", timing->sleeps);
		collector_free(seen);
	}
}

/* What turning the counter into CLOCK_MONOTONIC may be off by, under emulation. */
#define SLACK_NS (500 * NS_PER_US)

static bool within(const struct timing *timing, int i, uint64_t end, uint64_t duration)
{
	return duration && end - duration + SLACK_NS >= timing->start[i] &&
	       end <= timing->end[i] + SLACK_NS;
}

RECORDING_TEST(direct_reads_give_their_requests)
{
	struct timing *timing = shared_memory(sizeof(*timing));
	pid_t child = record_reads_that_sleep(&self->seen, timing);
	const struct ktr_event *event;
	int count = 0, causes = 0;
	uint64_t spans[COUNT];
	struct stat disk;

	ASSERT_LT(0, child);
	ASSERT_EQ(0, stat(DISK, &disk));
	for_each_event(&self->seen, event, KATRA_KIND_BLOCK_IO) {
		const struct katra_block_payload *block = &event->payload->as_block;

		ASSERT_GT(COUNT, count);
		EXPECT_EQ(child, event->tid);
		EXPECT_EQ(offset_of(count) / 512, block->sector);
		EXPECT_EQ(length_of(count), block->bytes);
		EXPECT_EQ(KATRA_BLOCK_READ, block->op);
		EXPECT_EQ(disk.st_rdev, block->device);
		EXPECT_EQ(1, block->queue_depth);
		EXPECT_STREQ("vda", collector_string(&self->seen, block->disk));
		EXPECT_TRUE(within(timing, count, event->time, block->latency_ns));
		spans[count++] = event->span;
	}
	ASSERT_EQ(COUNT, count);

	/* Not all: a read may complete before its reader has gone to sleep. */
	for_each_event(&self->seen, event, KATRA_KIND_SCHEDULER_WAKEUP)
		for (int i = 0; i < COUNT; i++)
			causes += event->causes[0] == spans[i] && within(timing, i, event->time, 1);
	EXPECT_LT(0, causes);
	for_each_event(&self->seen, event, KATRA_KIND_SCHEDULER_WAKEUP)
		causes -= event->causes[0] != 0;
	EXPECT_EQ(0, causes);
}

static long major_faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_majflt;
}

static int touch_pages(void *argument)
{
	const size_t size = (size_t)(COUNT + 1) << 20;
	struct timing *timing = argument;
	int fd = open(DISK, O_RDONLY);
	volatile char *pages;
	long before;

	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	pages = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 1 << 20);
	if (pages == MAP_FAILED || madvise((void *)pages, size, MADV_RANDOM))
		return 1;
	/* The program's own pages must not count. */
	*timing = (struct timing){ .start[0] = monotonic_ns() + offset_of(0) + major_faults() };
	before = major_faults();
	for (int i = 0; i < COUNT; i++) {
		timing->start[i] = monotonic_ns();
		(void)pages[offset_of(i) - (1 << 20) + 100];
		timing->end[i] = monotonic_ns();
	}
	timing->major_faults = major_faults() - before;
	return 0;
}

RECORDING_TEST(cold_pages_give_the_major_faults_of_getrusage)
{
	struct timing *timing = shared_memory(sizeof(*timing));
	pid_t child = collector_run(&self->seen, KATRA_GROUP_FAULT, touch_pages, timing);
	const struct ktr_event *event;
	int count = 0;

	ASSERT_LT(0, child);
	for_each_event(&self->seen, event, KATRA_KIND_PAGE_FAULT) {
		const struct katra_fault_payload *fault = &event->payload->as_fault;

		EXPECT_EQ(child, event->tid);
		EXPECT_EQ(KATRA_FAULT_MAJOR, fault->flags & KATRA_FAULT_MAJOR);
		if (strcmp(collector_string(&self->seen, fault->file), DISK) != 0)
			continue;
		ASSERT_GT(COUNT, count);
		EXPECT_EQ(offset_of(count), fault->offset);
		EXPECT_TRUE(within(timing, count++, event->time, fault->duration_ns));
	}
	EXPECT_EQ(COUNT, timing->major_faults);
	EXPECT_EQ(COUNT, count);
}

static int touch_memory(void *unused)
{
	int fd = memfd_create("minor", 0);
	volatile char *pages;

	if (ftruncate(fd, (off_t)(COUNT + 1) << 20))
		return 1;
	pages = mmap(NULL, (COUNT + 1) << 20, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	for (int i = 0; i < COUNT; i++)
		pages[offset_of(i)] = 1;
	return 0;
}

RECORDING_TEST(minor_faults_come_singly_on_request)
{
	const struct ktr_event *event;
	int count = 0;

	ASSERT_LT(0, collector_run(&self->seen, KATRA_GROUP_MINOR_FAULT, touch_memory, NULL));
	for_each_event(&self->seen, event, KATRA_KIND_PAGE_FAULT) {
		const struct katra_fault_payload *fault = &event->payload->as_fault;

		if (!strstr(collector_string(&self->seen, fault->file), "memfd:minor"))
			continue;
		EXPECT_EQ(0, fault->flags);
		EXPECT_EQ(offset_of(count++), fault->offset);
		EXPECT_LT(0, fault->duration_ns);
	}
	EXPECT_EQ(COUNT, count);
}

/* Every fourth request is a no-op, and the rest are reads. */
static int use_io_uring(void *unused)
{
	struct io_uring_params params = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 64, &params), fd = open(DISK, O_RDONLY);
	const int both = PROT_READ | PROT_WRITE;
	char *queue = mmap(NULL, params.sq_off.array + 64 * 4, both, MAP_SHARED, ring, 0);
	struct io_uring_sqe *entries =
		mmap(NULL, 64 * sizeof(*entries), both, MAP_SHARED, ring, IORING_OFF_SQES);

	if (ring < 0 || queue == MAP_FAILED || entries == MAP_FAILED)
		return 1;
	for (int i = 0; i < COUNT; i++) {
		entries[i] = (struct io_uring_sqe){ .opcode = IORING_OP_NOP, .user_data = 100 + i };
		((uint32_t *)(queue + params.sq_off.array))[i] = i;
		if (i % 4 == 0)
			continue;
		entries[i].opcode = IORING_OP_READ;
		entries[i].fd = fd;
		entries[i].off = offset_of(i);
		entries[i].addr = (uintptr_t)shared_memory(length_of(i));
		entries[i].len = length_of(i);
	}
	store_release((uint32_t *)(queue + params.sq_off.tail), COUNT);
	return syscall(SYS_io_uring_enter, ring, COUNT, COUNT, IORING_ENTER_GETEVENTS, 0, 0) !=
	       COUNT;
}

RECORDING_TEST(io_uring_requests_are_submitted_and_complete)
{
	int submitted = 0, completed = 0, reads = 0;
	const struct ktr_event *event;

	ASSERT_LT(0, collector_run(&self->seen, KATRA_GROUP_IO_URING, use_io_uring, NULL));
	for_each_event(&self->seen, event, KATRA_KIND_IO_URING_SUBMIT)
		EXPECT_EQ(100 + submitted++, event->resource.id);
	for_each_event(&self->seen, event, KATRA_KIND_IO_URING_COMPLETE)
		completed += event->payload->as_io.op == KATRA_IO_COMPLETE;
	for_each_event(&self->seen, event, KATRA_KIND_IO_READ) {
		EXPECT_EQ(length_of((int)event->resource.id - 100), event->payload->as_io.bytes);
		EXPECT_LT(0, event->payload->as_io.latency_ns);
		reads++;
	}
	EXPECT_EQ(COUNT, submitted);
	EXPECT_EQ(COUNT, completed);
	EXPECT_EQ(COUNT * 3 / 4, reads);
}

TEST_HARNESS_MAIN
