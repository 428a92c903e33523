// SPDX-License-Identifier: MIT
/* Who may map, target, join and command what, and how much a user may have. */
#include <kselftest_harness.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "abi.h"

#define CGROUP "/sys/fs/cgroup/katra-abi"

/* clang-format off */
FIXTURE(rules) {
	struct katra_create create;
};

FIXTURE_SETUP(rules)
{
	NEEDS_GUEST();
	self->create = small_session();
	write_text(PARAMETER("max_user_sessions"), "2");
	write_text(PARAMETER("max_user_mib"), "8");
}

FIXTURE_TEARDOWN_PARENT(rules)
{
	write_text(PARAMETER("max_user_sessions"), "8");
	write_text(PARAMETER("max_user_mib"), "512");
	write_text(PARAMETER("max_targets"), "8192");
	rmdir(CGROUP);
}

FIXTURE(lockdown) {};

FIXTURE_SETUP(lockdown)
{
	NEEDS_GUEST();
}

FIXTURE_TEARDOWN(lockdown) {}
/* clang-format on */

/* By mmap(), by mprotect(), and as a debugger would. */
static bool read_only(int fd, uint32_t offset, size_t size)
{
	void *memory = map(fd, offset, size, PROT_READ);
	int own = open("/proc/self/mem", O_RDWR);

	return memory && own >= 0 && try_map(fd, offset, size, READ_WRITE) == -EACCES &&
	       mprotect(memory, size, READ_WRITE) && errno == EACCES &&
	       pwrite(own, "x", 1, (off_t)(uintptr_t)memory) < 0;
}

GUEST_TEST(rules, a_game_writes_the_user_body_and_nothing_else)
{
	const struct katra_create *create = &self->create;
	int game;
	void *body;

	become(ALICE, 0);
	ASSERT_LE(0, recorder(&self->create));
	game = device();
	ASSERT_EQ(create->session, attach(game, create->token));
	EXPECT_EQ(-EPERM, try_map(game, KATRA_MAP_KERNEL_TABLE, create->kernel.table, PROT_READ));
	EXPECT_EQ(-EPERM, try_map(game, KATRA_MAP_KERNEL_BODY, create->kernel.body, PROT_READ));
	EXPECT_EQ(-EPERM, try_map(game, KATRA_MAP_KERNEL_BODY, create->kernel.body, READ_WRITE));
	EXPECT_TRUE(read_only(game, KATRA_MAP_USER_TABLE, create->user.table));
	EXPECT_TRUE(read_only(game, KATRA_MAP_CONTROL, PAGE));
	EXPECT_EQ(-EPERM, call(game, KATRA_IOC_STOP, NULL));
	body = map(game, KATRA_MAP_USER_BODY, create->user.body, READ_WRITE);
	ASSERT_NE(NULL, body);
	EXPECT_EQ(-1,
		  remap_file_pages(body, create->user.body, 0, KATRA_MAP_KERNEL_BODY / PAGE, 0));
}

GUEST_TEST(rules, not_even_root_writes_the_kernel_lanes)
{
	int owner = recorder(&self->create);

	EXPECT_TRUE(read_only(owner, KATRA_MAP_KERNEL_BODY, self->create.kernel.body));
	EXPECT_TRUE(read_only(owner, KATRA_MAP_USER_BODY, self->create.user.body));
	EXPECT_EQ(0, try_map(owner, KATRA_MAP_KERNEL_TABLE, self->create.kernel.table, READ_WRITE));
}

GUEST_TEST(rules, the_device_needs_its_group)
{
	ASSERT_EQ(0, syscall(SYS_setgroups, 0, NULL) || setgid(BOB) || setuid(BOB));
	EXPECT_EQ(-EACCES, device());
}

GUEST_TEST(rules, a_user_targets_only_her_own_idle_shims)
{
	struct peer others = peer_start(BOB, "others", PEER_IDLE);
	struct peer unwilling = peer_start(ALICE, "unwilling", 0);
	struct peer secretive = peer_start(ALICE, "secretive", PEER_IDLE | PEER_UNDUMPABLE);
	struct peer willing = peer_start(ALICE, "willing", PEER_IDLE);
	int owner;

	become(ALICE, 0);
	owner = recorder(&self->create);
	EXPECT_EQ(-EPERM, target(owner, others.pid));
	EXPECT_EQ(-EPERM, target(owner, 1));
	EXPECT_EQ(-EPERM, target(owner, secretive.pid));
	EXPECT_EQ(-EACCES, target(owner, unwilling.pid));
	EXPECT_EQ(0, stats_of(owner).tasks);
	EXPECT_EQ(0, target(owner, willing.pid));
	EXPECT_EQ(1, stats_of(owner).tasks);
}

static int joins(void *create)
{
	return attach(device(), ((struct katra_create *)create)->token) > 0;
}

GUEST_TEST(rules, a_token_admits_only_the_owner)
{
	struct katra_create wrong;

	become(ALICE, 1ULL << CAP_SETUID | 1ULL << CAP_SETGID);
	ASSERT_LE(0, recorder(&self->create));
	wrong = self->create;
	wrong.token[KATRA_TOKEN_SIZE - 1] ^= 1;
	EXPECT_EQ(1, as_user(ALICE, joins, &self->create));
	EXPECT_EQ(0, as_user(ALICE, joins, &wrong));
	EXPECT_EQ(0, as_user(BOB, joins, &self->create));
}

GUEST_TEST(rules, a_process_is_in_one_session)
{
	struct katra_create second = small_session();
	int first = recorder(&self->create), other = recorder(&second);

	ASSERT_EQ(self->create.session, attach(device(), self->create.token));
	EXPECT_EQ(self->create.session, attach(device(), second.token));
	EXPECT_EQ(-EBUSY, target(other, getpid()));
	close(first);
	EXPECT_EQ(0, target(other, getpid()));
}

GUEST_TEST(rules, a_shim_that_is_targeted_as_it_starts_is_told)
{
	int game = device(), session = recorder(&self->create);
	const struct katra_control *control;

	ASSERT_EQ(0, attach(game, NULL));
	ASSERT_EQ(0, target(session, getpid()));
	control = map(game, KATRA_MAP_CONTROL, PAGE, PROT_READ);
	ASSERT_NE(NULL, control);
	EXPECT_EQ(self->create.session, control->session);
}

static void *attach_again(void *result)
{
	*(int *)result = attach(device(), NULL);
	return NULL;
}

GUEST_TEST(rules, a_thread_that_is_not_followed_keeps_its_process_attached)
{
	pthread_t thread;
	int result = 0;

	ASSERT_EQ(0, write_text(PARAMETER("max_targets"), "1"));
	ASSERT_LE(0, recorder(&self->create));
	ASSERT_EQ(self->create.session, attach(device(), self->create.token));
	ASSERT_EQ(0, pthread_create(&thread, NULL, attach_again, &result));
	pthread_join(thread, NULL);
	EXPECT_EQ(self->create.session, result);
}

GUEST_TEST(rules, privileged_sessions_take_nothing_from_a_cap)
{
	for (int i = 0; i < 2; i++)
		EXPECT_LE(0, recorder(&self->create));
	become(ROOT, 0);
	EXPECT_LE(0, recorder(&self->create));
}

GUEST_TEST(rules, cap_perfmon_reaches_everything)
{
	struct peer others = peer_start(BOB, "others", 0);
	int owner;

	become(ALICE, 1ULL << CAP_PERFMON);
	self->create.flags = KATRA_CREATE_SYSTEM_WIDE;
	ASSERT_LE(0, owner = recorder(&self->create));
	EXPECT_EQ(0, target(owner, others.pid));
}

GUEST_TEST(rules, a_user_namespace_gives_no_privilege)
{
	become(ALICE, 0);
	self->create.flags = KATRA_CREATE_SYSTEM_WIDE;
	EXPECT_EQ(-EPERM, recorder(&self->create));
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(-EPERM, recorder(&self->create));
}

static int creates(void *create)
{
	return MIN(recorder(create), 0);
}

GUEST_TEST(rules, sessions_are_capped_for_each_user)
{
	int first;

	become(ALICE, 1ULL << CAP_SETUID | 1ULL << CAP_SETGID);
	ASSERT_LE(0, first = recorder(&self->create));
	ASSERT_LE(0, recorder(&self->create));
	EXPECT_EQ(-EDQUOT, recorder(&self->create));
	EXPECT_EQ(0, as_user(BOB, creates, &self->create));
	close(first);
	EXPECT_LE(0, recorder(&self->create));
}

/* 6 MiB in all, on the guest's two CPUs. */
static struct katra_create large_session(void)
{
	struct katra_create create = small_session();

	create.user_lane_size = 2 << 20;
	create.kernel_lane_size = 1 << 20;
	return create;
}

GUEST_TEST(rules, memory_is_capped_until_the_last_mapping_goes)
{
	struct katra_create large = large_session();
	int owner, game;
	void *body;

	ASSERT_EQ(2, sysconf(_SC_NPROCESSORS_ONLN));
	become(ALICE, 0);
	ASSERT_LE(0, owner = recorder(&large));
	EXPECT_EQ(-EDQUOT, recorder(&large));
	attach(game = device(), large.token);
	ASSERT_NE(NULL, body = map(game, KATRA_MAP_USER_BODY, large.user.body, READ_WRITE));
	close(game);
	close(owner);
	EXPECT_EQ(-EDQUOT, recorder(&large));
	munmap(body, large.user.body);
	EXPECT_LE(0, recorder(&large));
}

GUEST_TEST(rules, memory_is_charged_to_the_cgroup)
{
	struct katra_create large = large_session();
	long before;

	write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	mkdir(CGROUP, 0755);
	ASSERT_EQ(0, write_text(CGROUP "/cgroup.procs", "0"));
	before = read_number(CGROUP "/memory.current");
	ASSERT_LE(0, recorder(&large));
	EXPECT_LE(before + (6 << 20), read_number(CGROUP "/memory.current"));
}

/* As in a rootless container: the namespace is Alice's, and its root is another id of hers. */
GUEST_TEST(rules, subordinate_ids_share_their_users_cap)
{
	char path[64];
	int status;
	pid_t child = fork();

	if (!child) {
		become(ALICE, 0);
		if (recorder(&self->create) < 0 || unshare(CLONE_NEWUSER) || raise(SIGSTOP) ||
		    setuid(0) || recorder(&self->create) < 0)
			_exit(1);
		_exit(recorder(&self->create) == -EDQUOT ? 0 : 2);
	}
	waitpid(child, &status, WUNTRACED);
	snprintf(path, sizeof(path), "/proc/%d/uid_map", child);
	EXPECT_EQ(0, write_text(path, "0 100000 10"));
	kill(child, SIGCONT);
	EXPECT_EQ(0, status_of(child));
}

static int reachable_through(struct genl *genl, uint32_t session)
{
	int count = genl_count(genl) == 1;

	for (int command = KATRA_CMD_GET; command <= KATRA_CMD_STOP; command++)
		count += genl_ask(genl, command, session) != -ESRCH;
	return count;
}

static struct genl as_root, as_bob, fresh;

static int reachable(void *create)
{
	return genl_open(&fresh) ?:
		       reachable_through(&fresh, ((struct katra_create *)create)->session);
}

static int reachable_as_root(void *create)
{
	return reachable_through(&as_root, ((struct katra_create *)create)->session);
}

GUEST_TEST(rules, netlink_serves_the_owner_and_cap_perfmon)
{
	int owner;

	ASSERT_EQ(0, seteuid(ALICE));
	owner = recorder(&self->create);
	ASSERT_EQ(0, seteuid(ROOT) || seteuid(BOB) || genl_open(&as_bob) || seteuid(ROOT));
	ASSERT_EQ(0, genl_open(&as_root));

	EXPECT_EQ(0, as_user(BOB, reachable, &self->create));
	/* Privilege has to be the opener's and the sender's. */
	EXPECT_EQ(0, reachable_through(&as_bob, self->create.session));
	EXPECT_EQ(0, as_user(BOB, reachable_as_root, &self->create));
	EXPECT_EQ(0, stats_of(owner).stop_requests + stats_of(owner).snapshot_requests);

	EXPECT_EQ(4, as_user(ALICE, reachable, &self->create));
	EXPECT_EQ(4, reachable_as_root(&self->create));
	ASSERT_EQ(0, genl_ask(&as_root, KATRA_CMD_GET, self->create.session));
	EXPECT_EQ(NULL, memmem(as_root.answer, as_root.length, self->create.token, 8));
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	EXPECT_EQ(4, as_user(ALICE, reachable, &self->create));
}

/* There is no way back from this, so it needs a guest of its own. */
GUEST_TEST(lockdown, takes_privilege_from_root)
{
	struct peer others = peer_start(BOB, "others", PEER_IDLE);
	struct katra_create create = small_session();

	mount("none", "/sys/kernel/security", "securityfs", 0, NULL);
	ASSERT_EQ(0, write_text("/sys/kernel/security/lockdown", "confidentiality"));
	EXPECT_EQ(-EPERM, target(recorder(&create), others.pid));
	EXPECT_EQ(create.session, attach(device(), create.token));
	create.flags = KATRA_CREATE_SYSTEM_WIDE;
	EXPECT_EQ(-EPERM, recorder(&create));
}

TEST_HARNESS_MAIN
