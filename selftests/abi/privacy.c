// SPDX-License-Identifier: MIT
/* What a trace must not hold: other users' tasks, privileged programs, and kernel addresses. */
#include <linux/capability.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "../kernel/fixture.h"
#include "abi.h"
#include "marker.h"
#include "util/clock.h"

#define GROUPS (KATRA_GROUP_SCHED | KATRA_GROUP_SYSCALL)

static int markers(const struct collector *seen)
{
	const struct ktr_event *event;
	int count = 0;

	for_each_event(seen, event, KATRA_KIND_SYSCALL)
		count += is_marker(event);
	return count;
}

static int texts(const struct collector *seen, const char *text)
{
	int count = 0;

	for (size_t i = 0; i < seen->events.count; i++) {
		const union ktr_record *record = &seen->events.items[i]->entry.record;

		count += !!memmem(record, KATRA_WORD_SIZE(record->header.word), text, strlen(text));
	}
	return count;
}

static int mentions(const struct collector *seen, pid_t tid)
{
	int count = 0;

	for (size_t i = 0; i < seen->events.count; i++) {
		const struct ktr_event *event = &seen->events.items[i]->event;
		const struct katra_switch_payload *change = KTR_PAYLOAD(event, SWITCH, switch);
		const struct katra_wakeup_payload *wakeup = KTR_PAYLOAD(event, WAKEUP, wakeup);

		count += event->tid == tid || (change && change->next_tid == tid) ||
			 (wakeup && wakeup->woken_tid == tid);
	}
	return count;
}

static int talk_to_both(void *argument)
{
	const struct peer *peers = argument;

	for (int i = 0; i < 20; i++)
		if (!peer_ping(&peers[0]) || !peer_ping(&peers[1]))
			return 1;
	return 0;
}

static char chunk[1 << 20];

static bool set_vm(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);

	return write(fd, value, strlen(value)) > 0 && !close(fd);
}

static void download(int disk, uid_t user, const volatile bool *done)
{
	prctl(PR_SET_NAME, "download");
	if (!set_vm("/proc/sys/vm/dirty_bytes", "2000000") || setresuid(user, user, 0))
		_exit(1);
	for (off_t i = 0; !*done; i++)
		if (pwrite(disk, chunk, sizeof(chunk), (1 + i % 64) * (off_t)sizeof(chunk)) < 0)
			break;
	_exit(seteuid(0) || !set_vm("/proc/sys/vm/dirty_ratio", "20"));
}

/* Until some small writes have plainly been throttled. */
static int write_a_little(void *disk)
{
	struct rusage before, after;

	for (off_t i = 0, slow = 0; slow < 5; i++) {
		uint64_t start = monotonic_ns();

		getrusage(RUSAGE_SELF, &before);
		if (pwrite(*(int *)disk, chunk, 4096, (80 << 20) + i % 4096 * 4096) < 0)
			return 1;
		getrusage(RUSAGE_SELF, &after);
		slow += after.ru_nvcsw > before.ru_nvcsw && monotonic_ns() - start > 8 * NS_PER_MS;
		usleep(1000);
	}
	return 0;
}

/* Returns how many dirty_writer events have the name and the id of @user's download. */
static int named_downloads(struct __test_metadata *_metadata, struct collector *seen, uid_t user)
{
	bool *done = shared_memory(sizeof(*done));
	int disk = open("/dev/vda", O_WRONLY), named = 0, all = 0, status;
	const struct ktr_event *event;
	pid_t writer = fork();

	if (!writer)
		download(disk, user, done);
	become(ALICE, 0);
	EXPECT_LT(0, collector_run(seen, GROUPS | KATRA_GROUP_BLOCK, write_a_little, &disk));
	*done = true;
	EXPECT_TRUE(waitpid(writer, &status, 0) == writer && !status);
	for_each_event(seen, event, KATRA_KIND_DIRTY_WRITER) {
		all++;
		named += event->payload->as_named.value == writer &&
			 !strcmp(collector_string(seen, event->payload->as_named.key), "download");
	}
	EXPECT_LT(0, all);
	return named;
}

RECORDING_TEST(whoever_dirtied_the_pages_is_named)
{
	EXPECT_LT(0, named_downloads(_metadata, &self->seen, ALICE));
}

RECORDING_TEST(unless_another_user_did)
{
	EXPECT_EQ(0, named_downloads(_metadata, &self->seen, BOB));
	EXPECT_EQ(0, texts(&self->seen, "download"));
}

RECORDING_TEST(other_users_tasks_are_anonymous)
{
	cpu_set_t cpu = { { 1 } };
	const struct ktr_event *event;
	struct peer peers[2];
	int anonymous = 0;

	/* On one CPU they switch to each other. */
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpu), &cpu));
	peers[0] = peer_start(BOB, "bobs-secret", 0);
	peers[1] = peer_start(ALICE, "alices-friend", 0);
	become(ALICE, 0);
	ASSERT_LT(0, collector_run(&self->seen, KATRA_GROUP_SCHED, talk_to_both, peers));

	EXPECT_EQ(0, texts(&self->seen, "bobs"));
	EXPECT_EQ(0, mentions(&self->seen, peers[0].pid));
	EXPECT_LT(0, texts(&self->seen, "alices-friend"));
	EXPECT_LT(0, mentions(&self->seen, peers[1].pid));
	for_each_event(&self->seen, event, KATRA_KIND_CONTEXT_SWITCH) {
		const struct katra_switch_payload *change = &event->payload->as_switch;

		EXPECT_NE(0, change->flags & (KATRA_SWITCH_PREV_TARGET | KATRA_SWITCH_NEXT_TARGET));
		if (event->tid != KATRA_TID_OTHER)
			continue;
		anonymous++;
		EXPECT_EQ(0, change->state | change->prev_prio | change->minor_faults);
		EXPECT_EQ(-1, change->syscall);
	}
	EXPECT_LT(0, anonymous);
}

static int mark_twice(void)
{
	pid_t child = fork();

	make_marker();
	if (!child)
		_exit(0);
	return status_of(child);
}

/* What a copy of this program does in place of the tests. */
__attribute__((constructor)) static void play_role(void)
{
	const char *role = getenv("ABI_ROLE");

	if (role && !strcmp(role, "return"))
		execle(getenv("ABI_NEXT"), "next", NULL, (char *[]){ "ABI_ROLE=rejoin", NULL });
	if (role && !strcmp(role, "rejoin")) {
		uint8_t token[KATRA_TOKEN_SIZE];

		if (read(STDIN_FILENO, token, sizeof(token)) < 0 || attach(device(), token) <= 0)
			_exit(1);
		raise(SIGSTOP);
	}
	if (role)
		_exit(mark_twice());
}

static char *copy_of_self(mode_t mode)
{
	char *path = xasprintf("%s/copy-%d-%o", getenv("TMPDIR") ?: "/tmp", getpid(), mode);
	int from = open("/proc/self/exe", O_RDONLY), to = creat(path, 0700);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		;
	if (fchown(to, BOB, BOB) || fchmod(to, mode) || close(to))
		abort();
	return path;
}

static int run_copy(void *path)
{
	make_marker();
	return execle(path, path, NULL, (char *[]){ "ABI_ROLE=mark", NULL });
}

static int dropped(const struct collector *seen)
{
	const struct ktr_event *event;
	int count = 0;

	for_each_event(seen, event, KATRA_KIND_TASK_EXIT)
		count += !!(event->payload->as_task.flags & KATRA_TASK_DROPPED);
	return count;
}

RECORDING_TEST(a_secure_or_unreadable_exec_leaves_the_trace)
{
	char *plain = copy_of_self(0755), *capable = copy_of_self(0555);
	char *leaving[] = { copy_of_self(04755), copy_of_self(02755), copy_of_self(0711), capable };
	struct vfs_cap_data caps = { VFS_CAP_REVISION_2, { { 1 << CAP_SYS_NICE } } };

	ASSERT_EQ(0, setxattr(capable, "security.capability", &caps, sizeof(caps), 0));
	/* CAP_PERFMON may watch anything. */
	ASSERT_LT(0, collector_run(&self->seen, GROUPS, run_copy, leaving[0]));
	EXPECT_EQ(3, markers(&self->seen));

	become(ALICE, 0);
	for (size_t i = 0; i < ARRAY_SIZE(leaving); i++) {
		collector_free(&self->seen);
		ASSERT_LT(0, collector_run(&self->seen, GROUPS, run_copy, leaving[i]));
		EXPECT_EQ(1, markers(&self->seen));
		EXPECT_EQ(1, dropped(&self->seen));
	}
	collector_free(&self->seen);
	ASSERT_LT(0, collector_run(&self->seen, GROUPS, run_copy, plain));
	EXPECT_EQ(3, markers(&self->seen));
	EXPECT_EQ(0, dropped(&self->seen));
}

struct detour {
	char *through, *to;
	const uint8_t *token;
};

static int take_detour(void *argument)
{
	const struct detour *detour = argument;
	int ends[2];

	if (pipe(ends) || write(ends[1], detour->token, KATRA_TOKEN_SIZE) < 0)
		return 1;
	dup2(ends[0], STDIN_FILENO);
	return execle(detour->through, "detour", NULL,
		      (char *[]){ "ABI_ROLE=return", xasprintf("ABI_NEXT=%s", detour->to), NULL });
}

/* As under a launcher that has a file capability. */
RECORDING_TEST(a_game_behind_a_secure_exec_joins_again_by_itself)
{
	struct detour detour = { copy_of_self(0711), copy_of_self(0755), self->seen.session.token };
	pid_t child;
	int status;

	become(ALICE, 0);
	ASSERT_EQ(0, collector_start(&self->seen, &(struct session_options){ GROUPS }));
	child = collector_spawn(&self->seen, take_detour, &detour);
	waitpid(child, &status, WUNTRACED);
	ASSERT_TRUE(WIFSTOPPED(status));
	EXPECT_EQ(1, stats_of(self->seen.session.fd).tasks);
	kill(child, SIGCONT);
	EXPECT_EQ(0, collector_wait(&self->seen, child));
	EXPECT_EQ(0, stats_of(self->seen.session.fd).tasks);
	collector_stop(&self->seen);
	EXPECT_EQ(1, dropped(&self->seen));
	EXPECT_EQ(2, markers(&self->seen));
}

static int change_ids(void *unused)
{
	make_marker();
	if (setresuid(-1, -1, BOB) || mark_twice() || setresuid(-1, -1, ALICE) ||
	    setresgid(-1, BOB, -1) || mark_twice() || setresgid(-1, ALICE, -1))
		return 1;
	make_marker();
	return 0;
}

RECORDING_TEST(a_target_is_recorded_only_under_the_owners_ids)
{
	become(ALICE, 1ULL << CAP_SETUID | 1ULL << CAP_SETGID);
	ASSERT_LT(0, collector_run(&self->seen, GROUPS, change_ids, NULL));
	EXPECT_EQ(2, markers(&self->seen));
}

static int enter_sandbox(void *unused)
{
	return unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS) ?: mark_twice();
}

RECORDING_TEST(a_sandbox_stays_in_the_trace)
{
	become(ALICE, 0);
	ASSERT_LT(0, collector_run(&self->seen, GROUPS, enter_sandbox, NULL));
	EXPECT_EQ(2, markers(&self->seen));
}

static int use_io_uring(void)
{
	struct io_uring_params params = { 0 };
	int fd = (int)syscall(SYS_io_uring_setup, 1, &params);
	char *ring = map(fd, IORING_OFF_SQ_RING, PAGE, READ_WRITE);

	if (!ring)
		return 1;
	/* The one entry is all zeros, which is a no-op. */
	store_release((uint32_t *)(ring + params.sq_off.tail), 1);
	return syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 1;
}

static int do_everything(void *unused)
{
	int disk = open("/dev/vda", O_RDONLY);
	const volatile char *page = map(disk, 1 << 30, PAGE, PROT_READ);

	usleep(20000);
	posix_fadvise(disk, 0, 0, POSIX_FADV_DONTNEED);
	if (!page)
		return 1;
	(void)*page;
	return use_io_uring() ?: mark_twice();
}

/* Both architectures keep the kernel in the top 2^48 bytes. Errors are the last few of them. */
static bool like_an_address(const struct collector *seen, uint64_t word)
{
	return word >> 48 == 0xffff && word < -4096ULL && !collector_string(seen, word)[0];
}

RECORDING_TEST(no_kernel_address_is_in_a_trace)
{
	struct session_options options = { KATRA_GROUPS_ALL, best_clock(), 8 << 20, true };
	const int kinds[] = { KATRA_KIND_WAIT_SITE,  KATRA_KIND_BLOCK_IO,
			      KATRA_KIND_PAGE_FAULT, KATRA_KIND_IO_URING_COMPLETE,
			      KATRA_KIND_TASK_FORK,  KATRA_KIND_SCHEDULER_WAKEUP };

	ASSERT_EQ(0, collector_start(&self->seen, &options));
	ASSERT_EQ(0,
		  collector_wait(&self->seen, collector_spawn(&self->seen, do_everything, NULL)));
	collector_stop(&self->seen);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		EXPECT_NE(NULL, collector_next(&self->seen, &(size_t){ 0 }, kinds[i]));
	for (size_t i = 0; i < self->seen.events.count; i++) {
		const union ktr_record *record = &self->seen.events.items[i]->entry.record;

		for (size_t at = 2; at < KATRA_WORD_SIZE(record->header.word) / 8; at++)
			EXPECT_FALSE(like_an_address(&self->seen, record->words[at]));
	}
	EXPECT_EQ(0, texts(&self->seen, "0xffff"));
}

TEST_HARNESS_MAIN
