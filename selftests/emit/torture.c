// SPDX-License-Identifier: MIT
/*
 * Writers are signalled, stopped, moved between CPUs and killed while the real drain reads. No
 * record may be torn, duplicated or reordered, and each must be either read or counted as lost.
 */
#include <libgen.h>
#include <limits.h>
#include <sched.h>

#include <kselftest_harness.h>

#include "collect.h"
#include "torture.h"
#include "util/clock.h"

#define WRITERS 3
#define LEAST_NS NS_PER_S
#define MOST_NS (90 * NS_PER_S)
#define LEAST_RESTARTS 50
#define LEAST_READ 2000
#define LEAST_KILLS 5

struct plan {
	const char *program;
	uint32_t lane_size;
	bool monotonic;
	bool kills;
	bool some_without_rseq;
};

static struct {
	struct plan plan;
	struct collector collector;
	struct board *board;
	int board_fd;
	pid_t writers[WRITERS];
	unsigned int seed;
	uint32_t next[MAX_STREAMS];
	uint64_t read, torn, out_of_order, kills, failed_writers;
} run = { .seed = 1 };

static bool is_whole(const struct ktr_event *event)
{
	const uint64_t *words = (const uint64_t *)event->payload;

	if (event->kind != TORTURE_KIND || event->span >> 32 >= MAX_STREAMS ||
	    event->tid != run.board->streams[event->span >> 32].tid ||
	    event->payload_size != 8 * torture_words(event->span))
		return false;
	for (unsigned int i = 0; i < event->payload_size / 8; i++)
		if (words[i] != torture_word(event->span, i))
			return false;
	return true;
}

static void check(const struct ktr_event *event)
{
	if (event->origin != KTR_FROM_USER || event->kind == KATRA_KIND_TASK_NAME)
		return;
	run.read++;
	if (!is_whole(event)) {
		run.torn++;
		return;
	}
	run.out_of_order += (uint32_t)event->span < run.next[event->span >> 32];
	run.next[event->span >> 32] = (uint32_t)event->span + 1;
}

/* The second writer is a 32-bit one, where there is such a thing. */
static int exec_writer(void *argument)
{
	size_t index = (size_t)argument;
	char self[PATH_MAX], fd[16], *folder, *path;

	if (!realpath("/proc/self/exe", self))
		return 1;
	folder = dirname(self);
	snprintf(fd, sizeof(fd), "%d", run.board_fd);
	if (index == 2 && run.plan.some_without_rseq)
		setenv("GLIBC_TUNABLES", "glibc.pthread.rseq=0", 1);
#ifdef __x86_64__
	path = xasprintf("%s/../i386/%s", folder, run.plan.program);
	if (index == 1)
		execl(path, path, fd, NULL);
	free(path);
#endif
	path = xasprintf("%s/%s", folder, run.plan.program);
	execl(path, path, fd, NULL);
	free(path);
	return 1;
}

static void start_writer(size_t index)
{
	run.writers[index] = collector_spawn(&run.collector, exec_writer, (void *)index);
}

static void migrate_a_thread(void)
{
	uint32_t used = MIN(load_acquire(&run.board->streams_used), MAX_STREAMS);
	uint32_t back = 1 + rand_r(&run.seed) % 18;
	pid_t tid = back <= used ? (pid_t)run.board->streams[used - back].tid : 0;
	char task[64];
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(rand_r(&run.seed) % sysconf(_SC_NPROCESSORS_ONLN), &cpus);
	for (size_t i = 0; tid && i < WRITERS; i++) {
		/* The id of a killed thread may be someone else's by now. */
		snprintf(task, sizeof(task), "/proc/%d/task/%d", run.writers[i], tid);
		if (!access(task, F_OK))
			sched_setaffinity(tid, sizeof(cpus), &cpus);
	}
}

static void harass(uint64_t spent_ns)
{
	size_t victim = rand_r(&run.seed) % WRITERS;
	int dice = rand_r(&run.seed) % 100;

	/* In a slow guest a pass takes long, and chance alone would kill too few. */
	if (run.plan.kills && run.kills < LEAST_KILLS && spent_ns > (run.kills + 1) * NS_PER_S)
		dice = 0;
	if (dice < 5 && run.plan.kills && run.board->streams_used < MAX_STREAMS - 64) {
		kill(run.writers[victim], SIGKILL);
		run.failed_writers +=
			collector_wait(&run.collector, run.writers[victim]) != 128 + 9;
		run.kills++;
		start_writer(victim);
	} else if (dice < 12) {
		kill(run.writers[victim], SIGSTOP);
	} else if (dice < 60) {
		kill(run.writers[victim], SIGCONT);
	} else {
		migrate_a_thread();
	}
}

static bool broken(void)
{
	return run.torn || run.out_of_order || run.collector.damaged;
}

static bool tried_enough(void)
{
	return run.board->restarts >= LEAST_RESTARTS && run.read >= LEAST_READ &&
	       (!run.plan.kills || run.kills >= LEAST_KILLS) &&
	       (!run.plan.some_without_rseq || run.board->fallbacks >= LEAST_READ);
}

static int torture(struct plan plan)
{
	struct session_options options = {
		.groups = KATRA_GROUP_APP,
		.clock = plan.monotonic ? KATRA_CLOCK_MONOTONIC : best_clock(),
		.lane_size = plan.lane_size,
	};
	uint64_t start = monotonic_ns(), spent = 0;
	struct katra_stats stats;

	run.plan = plan;
	run.board_fd = memfd_create("board", 0);
	run.board =
		mmap(NULL, sizeof(*run.board), PROT_READ | PROT_WRITE, MAP_SHARED, run.board_fd, 0);
	run.collector.on_event = check;
	if (ftruncate(run.board_fd, sizeof(*run.board)) ||
	    collector_start(&run.collector, &options))
		return -1;
	for (size_t i = 0; i < WRITERS; i++)
		start_writer(i);

	for (; !broken() && spent < MOST_NS && (spent < LEAST_NS || !tried_enough());
	     spent = monotonic_ns() - start) {
		harass(spent);
		run.collector.session.ops->read_stats(&run.collector.session, &stats);
		drain_pass(&run.collector.drain, false);
		/* So that writers also take the way that wakes the recorder. */
		run.collector.session.ops->arm(&run.collector.session);
		usleep(200);
	}

	store_release(&run.board->stop, 1);
	for (size_t i = 0; i < WRITERS; i++) {
		kill(run.writers[i], SIGCONT);
		run.failed_writers += collector_wait(&run.collector, run.writers[i]) != 0;
	}
	collector_stop(&run.collector);
	session_close(&run.collector.session);
	return 0;
}

/* clang-format off */
FIXTURE(lanes) {};
FIXTURE_SETUP(lanes) {}
FIXTURE_TEARDOWN(lanes) {}
FIXTURE_VARIANT(lanes) { struct plan plan; };

#define PLAN(name, ...) FIXTURE_VARIANT_ADD(lanes, name) { { "torture-writer", __VA_ARGS__ } }
PLAN(tiny, 4096);
PLAN(tiny_with_kills, 4096, .kills = true, .some_without_rseq = true);
PLAN(roomy, 1 << 20, .some_without_rseq = true);
PLAN(roomy_with_kills, 1 << 20, .kills = true);
PLAN(monotonic, 1 << 16, .monotonic = true, .some_without_rseq = true);
/* clang-format on */

TEST_F_TIMEOUT(lanes, every_record_is_read_or_counted, 300)
{
	uint64_t begun = 0, done = 0, accounted;

	ASSERT_EQ(0, torture(variant->plan));
	for (uint32_t i = 0; i < run.board->streams_used; i++) {
		begun += run.board->streams[i].begun;
		done += run.board->streams[i].done;
	}
	accounted = run.read + run.collector.lost[KATRA_LANE_USER];
	TH_LOG("%lu written, %lu read, %u restarts, %u without rseq, %lu kills", done, run.read,
	       run.board->restarts, run.board->fallbacks, run.kills);

	EXPECT_EQ(0, run.torn);
	EXPECT_EQ(0, run.out_of_order);
	EXPECT_EQ(0, run.collector.damaged);
	EXPECT_EQ(0, run.failed_writers);
	EXPECT_TRUE(tried_enough());
	/* The two bounds differ only by the records whose writers were killed inside the call. */
	EXPECT_LE(done, accounted);
	EXPECT_GE(begun, accounted);
	if (!variant->plan.kills)
		EXPECT_EQ(begun, done);
}

/* Under emulation a signal cannot land just anywhere, so this is left out of the guests' runs. */
/* clang-format off */
FIXTURE(unprotected) {};
FIXTURE_SETUP(unprotected) {}
FIXTURE_TEARDOWN(unprotected) {}
/* clang-format on */

TEST_F_TIMEOUT(unprotected, the_test_notices, 300)
{
	ASSERT_EQ(0, torture((struct plan){ "torture-writer-unprotected", 1 << 20 }));
	TH_LOG("%lu torn, %lu out of order, %lu damaged lanes", run.torn, run.out_of_order,
	       run.collector.damaged);
	EXPECT_EQ(0, run.board->restarts);
	EXPECT_TRUE(broken());
}

TEST_HARNESS_MAIN
