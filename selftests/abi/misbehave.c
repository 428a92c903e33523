// SPDX-License-Identifier: MIT
/*
 * Games that do their worst. The guest's kernel log is part of the verdict. KATRA_SEED gives the
 * first seed and KATRA_ROUNDS their number; a seed fixes each thread's calls, not their order.
 */
#include <kselftest_harness.h>
#include <pthread.h>

#include "abi.h"
#include "chaos.h"
#include "marker.h"

#define STEPS 1000
#define MARKERS 1000
#define LAST_SPAN 0x6c617374U
#define REFERENCES "/sys/module/katra/refcnt"

/*
 * A tracepoint's first two probes each patch the kernel's text, which would be most of the time
 * under emulation. These sessions are root's, and last as long as the test's process.
 */
static int keep_tracepoints_on(void)
{
	struct katra_create create = small_session();

	create.groups = KATRA_GROUPS_ALL;
	return start(recorder(&create)) ?: start(recorder(&create));
}

/* clang-format off */
FIXTURE(game) {
	struct collector seen;
	unsigned int first_seed, last_seed;
	long references;
};

FIXTURE_SETUP(game)
{
	NEEDS_GUEST();
	self->first_seed = atoi(getenv("KATRA_SEED") ?: "1");
	self->last_seed = self->first_seed + atoi(getenv("KATRA_ROUNDS") ?: "1") - 1;
	if (!strcmp(_metadata->name, "calls_everything_wrongly"))
		ASSERT_EQ(0, keep_tracepoints_on());
	self->references = read_number(REFERENCES);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	become(ALICE, 0);
}

/* Every descriptor and mapping holds the module, and none may be left. */
FIXTURE_TEARDOWN(game)
{
	for (int i = 0; i < 1000 && read_number(REFERENCES) > self->references; i++)
		usleep(10000);
	EXPECT_GE(self->references, read_number(REFERENCES));
}
/* clang-format on */

#define GAME_TEST(name) TEST_F_TIMEOUT(game, name, 3000)

static struct {
	int markers, from_kernel, strange;
	bool last;
} tally;

static void count(const struct ktr_event *event)
{
	tally.markers += is_marker(event);
	tally.last |= event->kind == KATRA_KIND_MARK && event->span == LAST_SPAN;
	if (event->origin != KTR_FROM_KERNEL)
		return;
	tally.from_kernel++;
	tally.strange +=
		!(event->kind >= KATRA_KIND_SYSCALL &&
		  event->kind <= KATRA_KIND_SCHEDULER_WAKEUP) &&
		!(event->kind >= KATRA_KIND_BLOCK_IO && event->kind <= KATRA_KIND_CPU_FREQUENCY);
}

static int start_counting(struct collector *seen, uint32_t groups, uint32_t lane_size)
{
	memset(&tally, 0, sizeof(tally));
	seen->on_event = count;
	return collector_start(seen, &(struct session_options){ groups, best_clock(), lane_size });
}

/* These succeed only after a sample, and few of its sessions live that long. */
static bool needs_a_stack(int outcome)
{
	return outcome == KATRA_IOC_MAPPINGS - KATRA_IOC_HELLO ||
	       outcome == KATRA_IOC_OPEN_MAPPING - KATRA_IOC_HELLO;
}

static bool all_succeeded(const struct chaos *chaos)
{
	for (int i = 0; i < NR_OUTCOMES; i++)
		if (!load_acquire(&chaos->successes[i]) && !needs_a_stack(i))
			return false;
	return true;
}

static char *program(const char *architecture, const char *name)
{
	return xasprintf("%s/selftests/%s/%s", getenv("KATRA_BUILD"), architecture, name);
}

static bool alive(pid_t child)
{
	return !waitpid(child, NULL, WNOHANG);
}

static int run_chaos(void *architecture)
{
	char *path = program(architecture, "abi-chaos");

	return execl(path, path, NULL);
}

/* First in a recording, which then ends under it; then in sessions of its own, until killed. */
static void survive(struct __test_metadata *_metadata, struct collector *seen, unsigned int seed,
		    char *architecture)
{
	struct chaos *chaos;
	pid_t child;

	dup2(memfd_create("chaos", MFD_CLOEXEC), STDIN_FILENO);
	ASSERT_EQ(0, ftruncate(STDIN_FILENO, sizeof(*chaos)));
	chaos = map(STDIN_FILENO, 0, sizeof(*chaos), READ_WRITE);
	chaos->seed = seed;
	ASSERT_EQ(0, start_counting(seen, KATRA_GROUPS_ALL, KATRA_LANE_MIN));
	child = collector_spawn(seen, run_chaos, architecture);
	while (load_acquire(&chaos->steps) < STEPS) {
		ASSERT_TRUE(alive(child));
		drain_pass(&seen->drain, false);
		usleep(5000);
	}
	collector_stop(seen);
	collector_free(seen);
	while (load_acquire(&chaos->steps) < 2 * STEPS || !all_succeeded(chaos)) {
		ASSERT_TRUE(alive(child));
		usleep(5000);
	}
	kill(child, SIGKILL);
	while (wait(NULL) > 0)
		;

	TH_LOG("%s, seed %u: %u steps, %u sessions", architecture, seed, chaos->steps,
	       chaos->successes[KATRA_IOC_CREATE - KATRA_IOC_HELLO]);
	EXPECT_EQ(0, chaos->undocumented);
	EXPECT_LT(0, tally.from_kernel);
	EXPECT_EQ(0, tally.strange);
}

GAME_TEST(calls_everything_wrongly)
{
	char *native = getenv("KATRA_ARCH");
	static struct genl genl;

	ASSERT_EQ(0, genl_open(&genl));
	for (unsigned int seed = self->first_seed; seed <= self->last_seed; seed++) {
		survive(_metadata, &self->seen, 2 * seed, native);
		if (!strcmp(native, "x86_64") && !access("/lib/ld-linux.so.2", X_OK))
			survive(_metadata, &self->seen, 2 * seed + 1, "i386");
		EXPECT_EQ(0, genl_count(&genl));
	}
}

struct vandal {
	unsigned int seed;
	int fd;
	size_t size;
	bool done, recovered;
};

static void *scribble_on(void *argument)
{
	struct vandal *vandal = argument;
	char *body = map(vandal->fd, KATRA_MAP_USER_BODY, vandal->size, READ_WRITE);

	for (unsigned int i = 0; body && !load_acquire(&vandal->done); i++) {
		scribble(body, vandal->size, &vandal->seed);
		if (i % 64 == 0)
			usleep(100);
	}
	return NULL;
}

static int vandalise(void *argument)
{
	struct vandal *vandal = argument;
	pthread_t thread;

	vandal->fd = device();
	if (attach(vandal->fd, NULL) <= 0 || pthread_create(&thread, NULL, scribble_on, vandal))
		return 1;
	for (int i = 0; i < MARKERS; i++) {
		make_marker();
		append_mark(vandal->fd, i);
		if (i % 50 == 0)
			usleep(3000);
	}
	store_release(&vandal->done, true);
	pthread_join(thread, NULL);
	while (!load_acquire(&vandal->recovered)) {
		append_mark(vandal->fd, LAST_SPAN);
		usleep(3000);
	}
	return 0;
}

GAME_TEST(scribbles_over_its_lanes)
{
	struct vandal *vandal = shared_memory(sizeof(*vandal));

	for (unsigned int seed = self->first_seed; seed <= self->last_seed; seed++) {
		const struct ring *ring = &self->seen.session.user;
		pid_t child;

		ASSERT_EQ(0, start_counting(&self->seen, KATRA_GROUP_SYSCALL, 1 << 20));
		*vandal = (struct vandal){ seed, .size = ring->size - ring->lanes[0].head_offset };
		child = collector_spawn(&self->seen, vandalise, vandal);
		/* The lanes have to work again once the game leaves them alone. */
		while (!tally.last) {
			ASSERT_TRUE(alive(child));
			drain_pass(&self->seen.drain, false);
			usleep(1000);
		}
		store_release(&vandal->recovered, true);
		EXPECT_EQ(0, collector_wait(&self->seen, child));
		collector_stop(&self->seen);

		EXPECT_EQ(MARKERS, tally.markers);
		EXPECT_EQ(0, tally.strange);
		EXPECT_EQ(0, self->seen.lost[KATRA_LANE_KERNEL]);
		EXPECT_LT(0, self->seen.damaged);
		collector_free(&self->seen);
	}
}

/* abi-game checks its own memory and descriptors, while sessions come and go under it. */
GAME_TEST(outlives_many_sessions_with_libkatra)
{
	char *path = program(getenv("KATRA_ARCH"), "abi-game");
	const char *tunables[] = { "", "glibc.pthread.rseq=0" };

	for (size_t i = 0; i < ARRAY_SIZE(tunables); i++) {
		pid_t child = fork();

		if (!child) {
			setenv(KATRA_ENV_IDLE, "1", 1);
			setenv("GLIBC_TUNABLES", tunables[i], 1);
			_exit(execl(path, path, NULL));
		}
		for (unsigned int round = 0; round < 3 * (1 + self->last_seed - self->first_seed);
		     round++) {
			struct katra_create create = small_session();
			int owner = recorder(&create);

			ASSERT_EQ(0, start(owner));
			while (target(owner, child)) {
				ASSERT_TRUE(alive(child));
				usleep(5000);
			}
			/* Every other session ends while the game is still attaching. */
			while (round % 2 == 0 && !stats_of(owner).snapshot_requests) {
				ASSERT_TRUE(alive(child));
				usleep(5000);
			}
			close(owner);
		}
		kill(child, SIGTERM);
		EXPECT_EQ(128 + SIGTERM, status_of(child));
	}
	free(path);
}

TEST_HARNESS_MAIN
