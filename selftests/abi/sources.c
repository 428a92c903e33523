// SPDX-License-Identifier: MIT
/* Sources in odd cases: one that never fires in a guest, one that is missing, a reused request. */
#include <libgen.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "../kernel/fixture.h"
#include "abi.h"
#include "marker.h"

#define MOCK_FREQUENCY "/sys/module/katra_mock/parameters/frequency"

static int load_mock(void)
{
	char *path = xasprintf("%s/katra_mock.ko", dirname(getenv("KATRA_MODULE")));
	int error = syscall(SYS_finit_module, open(path, O_RDONLY), "", 0) ? -errno : 0;

	free(path);
	return error;
}

static int change_frequencies(void *unused)
{
	int game = device();

	return write_text(MOCK_FREQUENCY, "1 2400000") || attach(game, NULL) <= 0 ||
	       call(game, KATRA_IOC_PAUSE, NULL) || write_text(MOCK_FREQUENCY, "1 1") ||
	       call(game, KATRA_IOC_RESUME, NULL) || write_text(MOCK_FREQUENCY, "0 800000");
}

RECORDING_TEST(cpu_frequencies)
{
	const uint64_t khz[] = { 2400000, 800000 }, cpu[] = { 1, 0 };
	const struct ktr_event *event;
	int count = 0;

	ASSERT_EQ(0, load_mock());
	EXPECT_LT(0, collector_run(&self->seen, KATRA_GROUP_SCHED, change_frequencies, NULL));
	ASSERT_EQ(0, syscall(SYS_delete_module, "katra_mock", 0));
	for_each_event(&self->seen, event, KATRA_KIND_CPU_FREQUENCY) {
		ASSERT_GT(2, count);
		EXPECT_EQ(KATRA_PHASE_COUNTER, event->phase);
		EXPECT_EQ(khz[count], event->payload->as_raw.a);
		EXPECT_EQ(cpu[count], event->payload->as_raw.b);
		count++;
	}
	EXPECT_EQ(2, count);
}

static int mark_and_sleep(void *unused)
{
	make_marker();
	return usleep(1000);
}

/* The second of its source's two probes, so the first has to be taken back. */
RECORDING_TEST(a_missing_source_is_named_and_the_rest_work)
{
	struct katra_start report = { .size = sizeof(report) };
	struct katra_create create = small_session();

	create.groups = KATRA_GROUP_SCHED | KATRA_GROUP_SYSCALL | KATRA_GROUP_RECLAIM;
	ASSERT_EQ(0, write_text(PARAMETER("skip_tracepoints"), "mm_compaction_end,sys_enter\n"));
	EXPECT_EQ(0, call(recorder(&create), KATRA_IOC_START, &report));
	EXPECT_LT(0, collector_run(&self->seen, create.groups, mark_and_sleep, NULL));
	write_text(PARAMETER("skip_tracepoints"), "task_newtask");
	EXPECT_EQ(-EOPNOTSUPP, recorder(&create));
	ASSERT_EQ(0, write_text(PARAMETER("skip_tracepoints"), "\n"));

	EXPECT_EQ(KATRA_GROUP_SYSCALL | KATRA_GROUP_RECLAIM, report.missing);
	EXPECT_STREQ("compaction syscalls", report.sources);
	EXPECT_STREQ(report.sources, self->seen.session.missing_sources);
	EXPECT_EQ(NULL, collector_next(&self->seen, &(size_t){ 0 }, KATRA_KIND_SYSCALL));
	EXPECT_NE(NULL, collector_next(&self->seen, &(size_t){ 0 }, KATRA_KIND_CONTEXT_SWITCH));
}

static int touch_file(void *path)
{
	const volatile char *page = map(open(path, O_RDONLY), 0, PAGE, PROT_READ);

	return !page || *page != 'x';
}

/* As in a container or on an immutable distribution. The mapping is of the file underneath. */
RECORDING_TEST(a_fault_on_an_overlay_has_the_path_that_was_opened)
{
	const struct ktr_event *event;
	int found = 0;

	ASSERT_EQ(0, unshare(CLONE_NEWNS) || mount("", "/", "", MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("none", "/run", "tmpfs", 0, NULL) || chdir("/run"));
	ASSERT_EQ(0, mkdir("a", 0700) || mkdir("b", 0700) || mkdir("merged", 0700));
	ASSERT_EQ(0, close(creat("a/level", 0600)) || write_text("a/level", "x"));
	ASSERT_EQ(0, mount("none", "merged", "overlay", 0, "lowerdir=a:b"));
	ASSERT_LT(0,
		  collector_run(&self->seen, KATRA_GROUP_MINOR_FAULT, touch_file, "merged/level"));
	for_each_event(&self->seen, event, KATRA_KIND_PAGE_FAULT)
		found += !strcmp(collector_string(&self->seen, event->payload->as_fault.file),
				 "/run/merged/level");
	EXPECT_EQ(1, found);
}

/* The first request posts no completion, and the kernel gives the second its memory. */
static int submit_around_a_pause(void *unused)
{
	struct __kernel_timespec delay = { .tv_nsec = 300 * NS_PER_MS };
	struct io_uring_params params = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 2, &params), game = device();
	char *queue = map(ring, IORING_OFF_SQ_RING, params.sq_off.array + 8, READ_WRITE);
	struct io_uring_sqe *entry = map(ring, IORING_OFF_SQES, sizeof(*entry), READ_WRITE);

	if (!queue || !entry || attach(game, NULL) <= 0)
		return 1;
	store_release((uint32_t *)(queue + params.sq_off.tail), 2);
	*entry = (struct io_uring_sqe){ .opcode = IORING_OP_NOP, .flags = IOSQE_CQE_SKIP_SUCCESS };
	if (syscall(SYS_io_uring_enter, ring, 1, 0, 0, 0, 0) != 1)
		return 1;
	*entry = (struct io_uring_sqe){ IORING_OP_TIMEOUT, .addr = (uintptr_t)&delay, .len = 1 };
	return call(game, KATRA_IOC_PAUSE, NULL) ||
	       syscall(SYS_io_uring_enter, ring, 1, 0, 0, 0, 0) != 1 ||
	       call(game, KATRA_IOC_RESUME, NULL) ||
	       syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, 0, 0);
}

RECORDING_TEST(a_request_from_a_pause_is_not_taken_for_an_earlier_one)
{
	ASSERT_LT(0, collector_run(&self->seen, KATRA_GROUP_IO_URING, submit_around_a_pause, NULL));
	EXPECT_NE(NULL, collector_next(&self->seen, &(size_t){ 0 }, KATRA_KIND_IO_URING_SUBMIT));
	EXPECT_EQ(NULL, collector_next(&self->seen, &(size_t){ 0 }, KATRA_KIND_IO_URING_COMPLETE));
}

TEST_HARNESS_MAIN
