// SPDX-License-Identifier: MIT
/* Each ioctl, mapping and netlink command: what it gives, and each way in which it refuses. */
#include <kselftest_harness.h>
#include <poll.h>
#include <sched.h>

#include "abi.h"
#include "util/clock.h"

static const struct {
	unsigned int request;
	uint32_t size;
	int unattached; /* its error on a descriptor that has only said hello */
} requests[] = {
	{ KATRA_IOC_CREATE, sizeof(struct katra_create), -EINVAL },
	{ KATRA_IOC_TARGET, sizeof(struct katra_target), -EPERM },
	{ KATRA_IOC_START, sizeof(struct katra_start), -EPERM },
	{ KATRA_IOC_STOP, 0, -EPERM },
	{ KATRA_IOC_STATS, sizeof(struct katra_stats), -EPERM },
	{ KATRA_IOC_CLOCK, sizeof(struct katra_clock_pair), -EPERM },
	{ KATRA_IOC_ATTACH, sizeof(struct katra_attach), 0 },
	{ KATRA_IOC_THREAD_ID, sizeof(struct katra_thread_id), -ENOTCONN },
	{ KATRA_IOC_APPEND, sizeof(struct katra_append), -EINVAL },
	{ KATRA_IOC_PAUSE, 0, -ENOTCONN },
	{ KATRA_IOC_RESUME, 0, -ENOTCONN },
	{ KATRA_IOC_SNAPSHOT, 0, -ENOTCONN },
	{ KATRA_IOC_ARM, 0, -EPERM },
	{ KATRA_IOC_WAKE, 0, -ENOTCONN },
};

static uint32_t buffer[1 << 15];

static int call_sized(int fd, unsigned int request, uint32_t size)
{
	memset(buffer, 0, 1024);
	buffer[0] = size;
	return call(fd, request, size ? buffer : NULL);
}

/* clang-format off */
FIXTURE(bare) {
	int fd;
};

FIXTURE_SETUP(bare)
{
	NEEDS_GUEST();
	become(ALICE, 0);
	self->fd = device();
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(bare) {}

/* This process is the recorder through one descriptor, and the game through another. */
FIXTURE(session) {
	struct katra_create create;
	int owner, game;
	const volatile struct katra_control *control;
};

FIXTURE_SETUP(session)
{
	NEEDS_GUEST();
	become(ALICE, 0);
	self->create = small_session();
	self->owner = recorder(&self->create);
	self->game = device();
	ASSERT_LE(0, self->owner);
	ASSERT_EQ(self->create.session, attach(self->game, self->create.token));
	self->control = map(self->game, KATRA_MAP_CONTROL, PAGE, PROT_READ);
	ASSERT_NE(NULL, self->control);
}

FIXTURE_TEARDOWN(session) {}
/* clang-format on */

GUEST_TEST(bare, hello_comes_first_and_agrees_on_a_version)
{
	struct katra_hello hello = { .size = sizeof(hello) };
	int fd = open(KATRA_DEVICE, O_RDWR);

	EXPECT_EQ(-EPROTONOSUPPORT, call(fd, KATRA_IOC_HELLO, &hello));
	hello.version = 99;
	hello.pad = 1;
	EXPECT_EQ(-EINVAL, call(fd, KATRA_IOC_HELLO, &hello));
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		EXPECT_EQ(-EPROTO, call_sized(fd, requests[i].request, requests[i].size));
	EXPECT_EQ(-EPROTO, try_map(fd, KATRA_MAP_CONTROL, PAGE, PROT_READ));

	hello.pad = 0;
	hello.features = ~0ULL;
	ASSERT_EQ(0, call(fd, KATRA_IOC_HELLO, &hello));
	EXPECT_EQ(KATRA_ABI_VERSION, hello.version);
	EXPECT_EQ(0, hello.features);
	EXPECT_EQ(KATRA_GROUPS_ALL, hello.groups);
	EXPECT_STREQ(KATRA_VERSION, hello.release);
}

GUEST_TEST(bare, calls_without_a_session)
{
	struct pollfd poller = { self->fd, POLLIN };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		EXPECT_EQ(requests[i].unattached,
			  call_sized(self->fd, requests[i].request, requests[i].size));
	EXPECT_EQ(-ENOTCONN, append_mark(self->fd, 1));
	EXPECT_EQ(-ENOTCONN, try_map(self->fd, KATRA_MAP_USER_BODY, PAGE, PROT_READ));
	EXPECT_EQ(-ENOTTY, call(self->fd, KATRA_IOC_HELLO - 1, buffer));
	EXPECT_EQ(-ENOTTY, call(self->fd, KATRA_IOC(63), buffer));
	EXPECT_EQ(1, poll(&poller, 1, 0));
	EXPECT_EQ(POLLERR, poller.revents);
	EXPECT_EQ(-1, write(self->fd, buffer, 8));
	EXPECT_EQ(-1, read(self->fd, buffer, 8));
}

GUEST_TEST(bare, sizes_and_pointers)
{
	char *pages = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint32_t *at_the_edge = (uint32_t *)(pages + PAGE) - 1;

	munmap(pages + PAGE, PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		uint32_t request = requests[i].request, size = requests[i].size;

		if (!size) {
			EXPECT_EQ(-EINVAL, call(self->fd, request, buffer));
			continue;
		}
		EXPECT_EQ(-EINVAL, call_sized(self->fd, request, size - 1));
		EXPECT_EQ(-E2BIG, call_sized(self->fd, request, PAGE + 1));
		EXPECT_EQ(requests[i].unattached, call_sized(self->fd, request, size + 8));
		buffer[0] = size + 8;
		buffer[size / 4 + 1] = 1;
		EXPECT_EQ(-E2BIG, call(self->fd, request, buffer));
		EXPECT_EQ(-EFAULT, call(self->fd, request, NULL));
		*at_the_edge = size;
		EXPECT_EQ(-EFAULT, call(self->fd, request, at_the_edge));
	}

	/* A newer caller learns how much of its structure the module knows. */
	ASSERT_EQ(0, call_sized(self->fd, KATRA_IOC_ATTACH, 512));
	EXPECT_EQ(sizeof(struct katra_attach), buffer[0]);
	*(uint32_t *)pages = sizeof(struct katra_attach);
	mprotect(pages, PAGE, PROT_READ);
	EXPECT_EQ(-EFAULT, call(self->fd, KATRA_IOC_ATTACH, pages));
}

#define CREATE_WITH(field, value)                              \
	({                                                     \
		struct katra_create create_ = small_session(); \
		create_.field = (value);                       \
		call(self->fd, KATRA_IOC_CREATE, &create_);    \
	})

GUEST_TEST(bare, create)
{
	const uint32_t sizes[] = { 0, KATRA_LANE_MIN / 2, KATRA_LANE_MIN + 8, KATRA_LANE_MAX * 2 };

	EXPECT_EQ(-EINVAL, CREATE_WITH(flags, 2));
	EXPECT_EQ(-EINVAL, CREATE_WITH(groups, 1U << 31));
	EXPECT_EQ(-EINVAL, CREATE_WITH(clock, 2));
	EXPECT_EQ(-EINVAL, CREATE_WITH(pad, 1));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		EXPECT_EQ(-EINVAL, CREATE_WITH(user_lane_size, sizes[i]));
		EXPECT_EQ(-EINVAL, CREATE_WITH(kernel_lane_size, sizes[i]));
	}
	EXPECT_EQ(0, CREATE_WITH(pad, 0));
	EXPECT_EQ(-EBUSY, CREATE_WITH(pad, 0));
}

GUEST_TEST(bare, a_process_has_at_most_64_descriptors)
{
	int last = -1;

	for (int i = 1; i < 64; i++)
		ASSERT_LE(0, last = device());
	EXPECT_EQ(-EMFILE, device());
	close(last);
	EXPECT_LE(0, device());
}

GUEST_TEST(session, states_reach_the_control_page)
{
	EXPECT_EQ(KATRA_SESSION_CREATED, stats_of(self->owner).state);
	EXPECT_EQ(1, stats_of(self->owner).tasks);
	EXPECT_EQ(self->create.session, self->control->session);
	EXPECT_EQ(0, call(self->game, KATRA_IOC_RESUME, NULL));
	EXPECT_EQ(0, self->control->groups);

	ASSERT_EQ(0, start(self->owner));
	EXPECT_EQ(-EALREADY, start(self->owner));
	EXPECT_EQ(KATRA_GROUP_APP, self->control->groups);
	EXPECT_EQ(0, call(self->game, KATRA_IOC_PAUSE, NULL));
	EXPECT_EQ(KATRA_SESSION_PAUSED, stats_of(self->owner).state);
	EXPECT_EQ(0, self->control->groups);
	EXPECT_EQ(0, call(self->game, KATRA_IOC_RESUME, NULL));
	EXPECT_EQ(KATRA_SESSION_RUNNING, stats_of(self->owner).state);

	EXPECT_EQ(0, call(self->owner, KATRA_IOC_STOP, NULL));
	EXPECT_EQ(0, call(self->owner, KATRA_IOC_STOP, NULL));
	EXPECT_EQ(KATRA_SESSION_STOPPED, stats_of(self->owner).state);
	EXPECT_EQ(0, self->control->session);
	EXPECT_EQ(-EALREADY, start(self->owner));
	EXPECT_EQ(-ESHUTDOWN, target(self->owner, getpid()));
	EXPECT_EQ(-ENOTCONN, append_mark(self->game, 1));
	EXPECT_EQ(0, attach(self->game, self->create.token));
	EXPECT_EQ(0, self->control->groups);
}

GUEST_TEST(session, ends_with_its_descriptor_and_leaves_the_mapping)
{
	char *body = map(self->game, KATRA_MAP_USER_BODY, self->create.user.body, READ_WRITE);

	ASSERT_NE(NULL, body);
	close(self->owner);
	EXPECT_EQ(0, self->control->session);
	EXPECT_EQ(-ENOTCONN, call(self->game, KATRA_IOC_PAUSE, NULL));
	close(self->game);
	memset(body, 0xff, self->create.user.body);
}

GUEST_TEST(session, ids_and_clocks)
{
	struct katra_thread_id id = { .size = sizeof(id), .pad = 1 };
	struct katra_clock_pair pair = { .size = sizeof(pair), .pad = 1 };
	uint64_t before = monotonic_ns();

	EXPECT_EQ(-EINVAL, target(self->owner, 0));
	EXPECT_EQ(-EINVAL, target(self->owner, -1));
	EXPECT_EQ(-ESRCH, target(self->owner, INT32_MAX));
	EXPECT_EQ(-EINVAL, call(self->game, KATRA_IOC_THREAD_ID, &id));
	EXPECT_EQ(-EINVAL, call(self->owner, KATRA_IOC_CLOCK, &pair));
	id.pad = pair.pad = 0;
	ASSERT_EQ(0, call(self->game, KATRA_IOC_THREAD_ID, &id));
	EXPECT_EQ(gettid(), id.tid);
	EXPECT_EQ(getpid(), id.pid);
	ASSERT_EQ(0, call(self->owner, KATRA_IOC_CLOCK, &pair));
	EXPECT_LE(before, pair.monotonic_ns);
	EXPECT_GE(monotonic_ns(), pair.monotonic_ns);
	EXPECT_EQ(pair.monotonic_ns, pair.time);
}

GUEST_TEST(session, a_child_has_neither_the_ring_nor_the_attachment)
{
	char *body = map(self->game, KATRA_MAP_USER_BODY, self->create.user.body, READ_WRITE);
	pid_t child = fork();

	if (!child)
		_exit(!msync(body, PAGE, MS_ASYNC) || attach(self->game, NULL) != -EPERM ||
		      attach(device(), NULL) != self->create.session);
	EXPECT_EQ(0, status_of(child));
	EXPECT_EQ(0, msync(body, PAGE, MS_ASYNC));
}

static int append_bytes(int fd, uint32_t word, uint32_t length, const void *address)
{
	struct katra_append append = { sizeof(append), length, (uintptr_t)address };

	buffer[0] = word;
	return call(fd, KATRA_IOC_APPEND, &append);
}

GUEST_TEST(session, append_stamps_and_counts)
{
	const char *table =
		map(self->game, KATRA_MAP_USER_TABLE, self->create.user.table, PROT_READ);
	const char *body = map(self->game, KATRA_MAP_USER_BODY, self->create.user.body, PROT_READ);
	const struct katra_lane *lane = (const void *)(table + sizeof(struct katra_ring));
	const struct katra_lane_head *head = (const void *)body;
	const struct katra_record *first;
	uint64_t before = monotonic_ns();
	cpu_set_t cpu = { { 1 } };

	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpu), &cpu));
	EXPECT_EQ(-EINVAL, append_bytes(self->game, KATRA_WORD(1, 0, 0, 0, 8, 0), 8, buffer));
	EXPECT_EQ(-EINVAL, append_bytes(self->game, KATRA_WORD(1, 0, 0, 0, 0, 0), 512, buffer));
	EXPECT_EQ(-EINVAL, append_bytes(self->game, KATRA_WORD(1, 0, 0, 0, 24, 0), 32, buffer));
	EXPECT_EQ(-EINVAL, append_bytes(self->game, KATRA_WORD(255, 0, 0, 0, 24, 0), 24, buffer));
	EXPECT_EQ(-EFAULT, append_bytes(self->game, 0, 24, NULL));
	EXPECT_EQ(0, head->head);

	for (unsigned int i = 0; i < 200; i++)
		ASSERT_EQ(i < KATRA_LANE_MIN / 24 ? 0 : -ENOSPC, append_mark(self->game, i));
	EXPECT_EQ(KATRA_LANE_MIN / 24 * 24, head->head);
	EXPECT_EQ(200 - KATRA_LANE_MIN / 24, head->dropped);
	first = (const void *)(body + lane->data_offset - self->create.user.table);
	EXPECT_EQ(gettid(), first->tid);
	EXPECT_LE(before, first->time);
	EXPECT_GE(monotonic_ns(), first->time);
}

GUEST_TEST(session, mappings_are_shared_and_whole)
{
	size_t size = self->create.user.body;
	void *body = map(self->game, KATRA_MAP_USER_BODY, size, READ_WRITE);

	EXPECT_EQ(-EINVAL, try_map(self->game, KATRA_MAP_USER_BODY, size - PAGE, PROT_READ));
	EXPECT_EQ(-EINVAL, try_map(self->game, KATRA_MAP_USER_BODY, size + PAGE, PROT_READ));
	EXPECT_EQ(-EINVAL, try_map(self->game, KATRA_MAP_USER_BODY + PAGE, size, PROT_READ));
	EXPECT_EQ(-EINVAL, try_map(self->game, KATRA_MAP_CONTROL, 2 * PAGE, PROT_READ));
	EXPECT_EQ(MAP_FAILED,
		  mmap(NULL, size, PROT_READ, MAP_PRIVATE, self->game, KATRA_MAP_USER_BODY));
	ASSERT_NE(NULL, body);
	EXPECT_EQ(MAP_FAILED, mremap(body, size, size + PAGE, MREMAP_MAYMOVE));
}

GUEST_TEST(session, requests_wake_the_recorder_until_it_reads_them)
{
	struct pollfd poller = { self->owner, POLLIN };
	static struct genl genl;
	pid_t child;

	EXPECT_EQ(0, poll(&poller, 1, 0));
	child = fork();
	if (!child) {
		usleep(50000);
		_exit(call(self->game, KATRA_IOC_SNAPSHOT, NULL));
	}
	EXPECT_EQ(1, poll(&poller, 1, -1));
	EXPECT_EQ(0, status_of(child));
	EXPECT_EQ(1, poll(&poller, 1, 0));
	EXPECT_EQ(1, stats_of(self->owner).snapshot_requests);
	EXPECT_EQ(0, poll(&poller, 1, 0));

	ASSERT_EQ(0, genl_open(&genl));
	EXPECT_EQ(0, genl_ask(&genl, KATRA_CMD_STOP, self->create.session));
	EXPECT_EQ(0, genl_ask(&genl, KATRA_CMD_SNAPSHOT, self->create.session));
	EXPECT_EQ(1, poll(&poller, 1, 0));
	EXPECT_EQ(1, stats_of(self->owner).stop_requests);
	EXPECT_EQ(2, stats_of(self->owner).snapshot_requests);
}

static bool has_rung(int owner, int timeout_ms)
{
	return poll(&(struct pollfd){ owner, POLLPRI }, 1, timeout_ms) == 1;
}

GUEST_TEST(session, only_an_armed_bell_rings)
{
	pid_t child;

	EXPECT_EQ(0, call(self->game, KATRA_IOC_WAKE, NULL));
	EXPECT_FALSE(has_rung(self->owner, 0));
	ASSERT_EQ(0, call(self->owner, KATRA_IOC_ARM, NULL));
	EXPECT_FALSE(has_rung(self->owner, 0));
	child = fork();
	if (!child) {
		usleep(50000);
		_exit(call(self->game, KATRA_IOC_WAKE, NULL));
	}
	EXPECT_TRUE(has_rung(self->owner, -1));
	EXPECT_EQ(0, status_of(child));
	EXPECT_EQ(0, poll(&(struct pollfd){ self->owner, POLLIN }, 1, 0));
	ASSERT_EQ(0, call(self->owner, KATRA_IOC_ARM, NULL));
	EXPECT_FALSE(has_rung(self->owner, 0));
}

GUEST_TEST(session, a_filling_user_lane_rings)
{
	cpu_set_t cpu = { { 1 } };

	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpu), &cpu));
	ASSERT_EQ(0, call(self->owner, KATRA_IOC_ARM, NULL));
	for (unsigned int i = 0; i < KATRA_LANE_MIN / KATRA_WAKE_PART / 24; i++)
		ASSERT_EQ(0, append_mark(self->game, i));
	EXPECT_FALSE(has_rung(self->owner, 0));
	ASSERT_EQ(0, append_mark(self->game, 0));
	EXPECT_TRUE(has_rung(self->owner, 0));
}

/* Each pause and each resume writes a record. */
GUEST_TEST(session, a_filling_kernel_lane_rings)
{
	ASSERT_EQ(0, call(self->owner, KATRA_IOC_ARM, NULL));
	ASSERT_EQ(0, start(self->owner));
	for (unsigned int i = 0; i < KATRA_LANE_MIN / sizeof(struct katra_record); i++)
		ASSERT_EQ(0, call(self->game, i % 2 ? KATRA_IOC_RESUME : KATRA_IOC_PAUSE, NULL));
	EXPECT_TRUE(has_rung(self->owner, 0));
}

GUEST_TEST(session, a_program_that_would_not_wake_the_recorder_keeps_it_from_sleeping)
{
	size_t size = self->create.user.body;
	void *body;

	ASSERT_EQ(0, call(self->owner, KATRA_IOC_ARM, NULL));
	ASSERT_NE(NULL, map(self->game, KATRA_MAP_WAKING_BODY, size, READ_WRITE));
	EXPECT_FALSE(has_rung(self->owner, 0));
	ASSERT_NE(NULL, body = map(self->game, KATRA_MAP_USER_BODY, size, READ_WRITE));
	EXPECT_TRUE(has_rung(self->owner, 0));
	munmap(body, PAGE);
	EXPECT_EQ(-EBUSY, call(self->owner, KATRA_IOC_ARM, NULL));
	munmap(body, size);
	EXPECT_EQ(0, call(self->owner, KATRA_IOC_ARM, NULL));
}

GUEST_TEST(session, the_waking_body_is_the_same_memory_and_no_more)
{
	size_t size = self->create.user.body;
	const char *seen = map(self->owner, KATRA_MAP_USER_BODY, size, PROT_READ);
	char *body = map(self->game, KATRA_MAP_WAKING_BODY, size, READ_WRITE), *last;

	ASSERT_NE(NULL, body);
	EXPECT_EQ(-EPERM, try_map(self->owner, KATRA_MAP_WAKING_BODY, size, READ_WRITE));
	EXPECT_EQ(-ENOTCONN, try_map(device(), KATRA_MAP_WAKING_BODY, size, READ_WRITE));
	EXPECT_EQ(-EINVAL, try_map(self->game, KATRA_MAP_WAKING_BODY, size + PAGE, READ_WRITE));
	EXPECT_EQ(MAP_FAILED, mremap(body, size, size + PAGE, MREMAP_MAYMOVE));
	ASSERT_EQ(0, call(self->owner, KATRA_IOC_ARM, NULL));

	/* A fault beside a hole must leave the hole alone. */
	last = body + size - PAGE;
	ASSERT_EQ(0, munmap(last, PAGE));
	ASSERT_EQ(last,
		  mmap(last, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	for (size_t at = size - PAGE; at; at -= PAGE) {
		body[at - 1] = (char)(at / PAGE);
		EXPECT_EQ((char)(at / PAGE), seen[at - 1]);
	}
	*last = 1;
	EXPECT_EQ(0, seen[size - PAGE]);
	EXPECT_EQ(KATRA_LANE_MIN - KATRA_LANE_MIN / KATRA_WAKE_PART,
		  ((struct katra_lane_head *)body)->wake_room);
}

GUEST_TEST(session, netlink_refuses_bad_messages)
{
	uint32_t id = self->create.session, cut[2] = { 6 | KATRA_A_ID << 16, id };
	uint32_t unknown[4] = { 8 | KATRA_A_ID << 16, id, 8 | KATRA_A_UID << 16 };
	static struct genl genl;

	ASSERT_EQ(0, genl_open(&genl));
	for (int command = KATRA_CMD_GET; command <= KATRA_CMD_STOP; command++) {
		EXPECT_EQ(-EINVAL, genl_send(&genl, command, 0, "", 0));
		EXPECT_EQ(-EINVAL, genl_send(&genl, command, 0, cut, sizeof(cut)));
		EXPECT_EQ(-EINVAL, genl_send(&genl, command, 0, unknown, sizeof(unknown)));
		EXPECT_EQ(-ESRCH, genl_ask(&genl, command, id + 1));
	}
	EXPECT_EQ(-EOPNOTSUPP, genl_ask(&genl, 0, id));
	EXPECT_EQ(-EOPNOTSUPP, genl_ask(&genl, 200, id));
	EXPECT_EQ(0, stats_of(self->owner).stop_requests);
	EXPECT_EQ(1, genl_count(&genl));
	call(self->owner, KATRA_IOC_STOP, NULL);
	EXPECT_EQ(0, genl_count(&genl));
}

TEST_HARNESS_MAIN
