// SPDX-License-Identifier: MIT
/* The stack ring and the lists of mappings, read bare, against what the workload did. */
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <katra/stacks.h>

#include "fixture.h"
#include "util/clock.h"

#define GROUPS (KATRA_GROUP_SCHED | KATRA_GROUP_STACK)
#define CANARY 0x6b61747261737461ULL
#define SLOT_NS (2 * NS_PER_MS)
#define ALICE 4001

#ifdef __aarch64__
enum {
	ABI = KATRA_STACK_ARM64,
	SP = 31,
	PC = 32
};
#else
enum {
	ABI = KATRA_STACK_X86_64,
	SP = 7,
	PC = 16
};
#endif

/* What the workload tells the test. */
static struct truth {
	uint64_t canary_at;
	uint64_t cpu_ns;
	uint64_t code_at;
} * truth;

struct tally {
	unsigned int count, with_canary, malformed, dropped;
	uint64_t sum_ns, least_ns, most_ns;
	uint32_t mappings;
	unsigned int spinning, reading;
};

static bool has_canary(const struct katra_stack_record *record)
{
	uint64_t offset = truth->canary_at - record->parts[KATRA_PART_STACK].address;

	return offset < record->parts[KATRA_PART_STACK].size &&
	       !memcmp((const char *)(record + 1) + offset, &(uint64_t){ CANARY }, 8);
}

static void count(struct tally *tally, const struct katra_stack_record *record)
{
	tally->count++;
	tally->with_canary += has_canary(record);
	tally->malformed += record->abi != ABI || record->registers[PC] >> 56 ||
			    record->registers[SP] != record->parts[KATRA_PART_STACK].address ||
			    record->size != sizeof(*record) + record->parts[KATRA_PART_STACK].size;
	tally->spinning += record->activity == KATRA_ACTIVITY_SPIN;
	tally->reading += record->activity == KATRA_ACTIVITY_SYSCALL && record->syscall == SYS_read;
	tally->sum_ns += record->value_ns;
	tally->least_ns = MIN(tally->least_ns, record->value_ns);
	tally->most_ns = MAX(tally->most_ns, record->value_ns);
	tally->mappings = MAX(tally->mappings, record->mappings);
}

/* Nothing reads the lanes meanwhile, so they never wrap. */
static struct tally tally_of(const struct collector *seen, enum katra_kind kind, pid_t pid)
{
	const struct ring *ring = &seen->session.stack_ring;
	struct tally tally = { .least_ns = UINT64_MAX };

	for (uint32_t cpu = 0; cpu < ring->nr_lanes; cpu++) {
		const char *at = ring->base + ring->lanes[cpu].data_offset;
		const char *end = at + ring_head(ring, cpu)->head;
		const struct katra_stack_record *record;

		tally.dropped += ring_head(ring, cpu)->dropped;
		for (; at < end; at += record->size) {
			record = (const void *)at;
			if (record->kind == kind && record->tid == pid && record->pid == pid)
				count(&tally, record);
		}
	}
	return tally;
}

static pid_t run(struct collector *seen, int (*work)(void *), void *argument)
{
	truth = shared_memory(sizeof(*truth));
	return collector_run(seen, GROUPS, work, argument);
}

static void spin(uint64_t cpu_ns)
{
	uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 10000; i++)
			;
}

#define PLANT_CANARY()                     \
	volatile uint64_t canary = CANARY; \
	truth->canary_at = (uintptr_t)&canary

static int compute(void *unused)
{
	PLANT_CANARY();

	spin(600 * NS_PER_MS);
	truth->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	_exit(0);
}

static int stay_in_syscalls(void *unused)
{
	const size_t size = 4 << 20;
	char *buffer = shared_memory(size);
	int zeros = open("/dev/zero", O_RDONLY);
	PLANT_CANARY();

	while ((truth->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID)) < 600 * NS_PER_MS)
		if (read(zeros, buffer, size) < 0)
			return 1;
	_exit(0);
}

static struct tally expect_true_samples(struct __test_metadata *_metadata, struct collector *seen,
					int (*work)(void *))
{
	uint64_t start = monotonic_ns();
	pid_t pid = run(seen, work, NULL);
	struct tally samples;

	ASSERT_GT(pid, 0);
	samples = tally_of(seen, KATRA_KIND_STACK_SAMPLE, pid);
	EXPECT_EQ(0, samples.malformed + samples.dropped);
	EXPECT_GT(samples.with_canary, samples.count / 2);
	EXPECT_GT(samples.sum_ns, truth->cpu_ns * 3 / 4);
	/* Time that a hypervisor takes away is in the samples, and may not be in the CPU time. */
	EXPECT_LT(samples.sum_ns, (monotonic_ns() - start) * 5 / 4);
	EXPECT_GE(samples.least_ns, SLOT_NS);
	return samples;
}

RECORDING_TEST(samples_add_up_to_the_cpu_time)
{
	struct tally samples = expect_true_samples(_metadata, &self->seen, compute);

	EXPECT_EQ(0, samples.spinning + samples.reading);
}

RECORDING_TEST(also_inside_syscalls)
{
	struct tally samples = expect_true_samples(_metadata, &self->seen, stay_in_syscalls);

	EXPECT_GT(samples.reading, samples.count / 2);
}

static int spin_with_hints(void *unused)
{
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 300 * NS_PER_MS)
		for (int i = 0; i < 5000; i++)
#ifdef __aarch64__
			asm volatile("isb; isb; isb; isb");
#else
			asm volatile("pause; pause; pause; pause");
#endif
	_exit(0);
}

RECORDING_TEST(a_spin_loop_is_told_by_its_instruction)
{
	pid_t pid = run(&self->seen, spin_with_hints, NULL);
	struct tally samples = tally_of(&self->seen, KATRA_KIND_STACK_SAMPLE, pid);

	EXPECT_GT(samples.spinning, samples.count / 3);
}

/* Below pages that are not in memory. */
static NOINLINE void sleep_under_a_gap(void)
{
	char gap[40 << 10], *page = (char *)ALIGN_UP((uintptr_t)gap, 4096);

	madvise(page, 32 << 10, MADV_DONTNEED);
	for (int i = 0; i < 3; i++)
		usleep(300000);
	__asm__ volatile("" : : "r"(gap) : "memory");
}

static int wait_briefly_then_long(void *unused)
{
	PLANT_CANARY();

	for (int i = 0; i < 20; i++)
		usleep(100);
	sleep_under_a_gap();
	_exit(0);
}

RECORDING_TEST(only_long_waits_give_stacks_and_gaps_do_not_end_them)
{
	pid_t pid = run(&self->seen, wait_briefly_then_long, NULL);
	struct tally waits;

	ASSERT_GT(pid, 0);
	waits = tally_of(&self->seen, KATRA_KIND_WAIT_STACK, pid);
	EXPECT_EQ(0, waits.malformed);
	EXPECT_GE(waits.with_canary, 3);
	EXPECT_GE(waits.sum_ns, 3 * 280 * NS_PER_MS);
	EXPECT_GE(waits.least_ns, 4 * NS_PER_MS);
}

static bool sleeps(pid_t pid)
{
	char path[32], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%*d (%*[^)]) %c", &state) != 1)
		abort();
	fclose(file);
	return state == 'S';
}

RECORDING_TEST(a_hang_from_before_the_start_gives_its_stack_when_killed)
{
	struct session_options options = { GROUPS, best_clock() };
	struct tally waits;
	pid_t pid;

	truth = shared_memory(sizeof(*truth));
	pid = fork();
	if (!pid) {
		PLANT_CANARY();

		pause();
		_exit(0);
	}
	while (!sleeps(pid))
		usleep(1000);
	ASSERT_EQ(0, collector_start(&self->seen, &options));
	ASSERT_EQ(0, session_target(&self->seen.session, pid, &self->seen.error));
	usleep(100000);
	kill(pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, collector_wait(&self->seen, pid));
	collector_stop(&self->seen);

	waits = tally_of(&self->seen, KATRA_KIND_WAIT_STACK, pid);
	EXPECT_EQ(1, waits.with_canary);
	EXPECT_GE(waits.most_ns, 100 * NS_PER_MS);
}

static int attached_device(struct katra_attach *attach)
{
	struct katra_hello hello;
	struct error error;
	int fd = device_open(&hello, &error);

	*attach = (struct katra_attach){ .size = sizeof(*attach) };
	if (ioctl(fd, KATRA_IOC_ATTACH, attach) || !attach->session)
		_exit(2);
	return fd;
}

static int be_overdue(void *argument)
{
	const struct session *session = argument;
	struct katra_attach attach;
	int fd = attached_device(&attach);
	struct katra_lane_head *head = mmap(NULL, attach.user.body, PROT_READ | PROT_WRITE,
					    MAP_SHARED, fd, KATRA_MAP_USER_BODY);

	if (head == MAP_FAILED)
		return 1;
	for (int i = 0; i < 60; i++) {
		head->frame_due = session_now(session);
		spin(5 * NS_PER_MS);
	}
	return 0;
}

RECORDING_TEST(an_overdue_frame_gets_quicker_samples)
{
	pid_t pid = run(&self->seen, be_overdue, &self->seen.session);

	ASSERT_GT(pid, 0);
	EXPECT_LT(tally_of(&self->seen, KATRA_KIND_STACK_SAMPLE, pid).least_ns, SLOT_NS);
}

static NOINLINE void work_with_canary(void)
{
	PLANT_CANARY();

	spin(100 * NS_PER_MS);
	usleep(20000);
	canary = 0;
}

static void expect_no_canary(struct __test_metadata *_metadata, struct collector *seen, pid_t pid)
{
	ASSERT_GT(pid, 0);
	EXPECT_GT(tally_of(seen, KATRA_KIND_STACK_SAMPLE, pid).count, 0);
	EXPECT_EQ(0, tally_of(seen, KATRA_KIND_STACK_SAMPLE, pid).with_canary);
	EXPECT_EQ(0, tally_of(seen, KATRA_KIND_WAIT_STACK, pid).with_canary);
}

static int work_in_a_pause(void *unused)
{
	struct katra_attach attach;
	int fd = attached_device(&attach);

	ioctl(fd, KATRA_IOC_PAUSE, 0);
	work_with_canary();
	ioctl(fd, KATRA_IOC_RESUME, 0);
	spin(100 * NS_PER_MS);
	return 0;
}

RECORDING_TEST(a_pause_has_no_stacks)
{
	expect_no_canary(_metadata, &self->seen, run(&self->seen, work_in_a_pause, NULL));
}

static int work_undumpable(void *unused)
{
	prctl(PR_SET_DUMPABLE, 0);
	work_with_canary();
	prctl(PR_SET_DUMPABLE, 1);
	spin(100 * NS_PER_MS);
	return 0;
}

RECORDING_TEST(an_ordinary_user_gets_no_stack_of_an_undumpable_process)
{
	struct stat device;

	/* The device is open to its group. */
	ASSERT_EQ(0, stat(KATRA_DEVICE, &device));
	ASSERT_EQ(0, setgroups(1, &device.st_gid));
	ASSERT_EQ(0, setresgid(ALICE, ALICE, ALICE) || setresuid(ALICE, ALICE, ALICE));
	expect_no_canary(_metadata, &self->seen, run(&self->seen, work_undumpable, NULL));
}

static int try_the_recorders_calls(void *argument)
{
	const struct katra_ring *ring = argument;
	struct katra_mappings list = { sizeof(list) };
	struct katra_open_mapping file = { sizeof(file) };
	struct katra_attach attach;
	int fd = attached_device(&attach), refused = 0;

	refused += mmap(NULL, ring->body_size, PROT_READ, MAP_SHARED, fd, KATRA_MAP_STACK_BODY) ==
			   MAP_FAILED &&
		   errno == EPERM;
	refused += ioctl(fd, KATRA_IOC_MAPPINGS, &list) && errno == EPERM;
	refused += ioctl(fd, KATRA_IOC_OPEN_MAPPING, &file) && errno == EPERM;
	return refused != 3;
}

RECORDING_TEST(only_the_recorder_gets_stacks_and_files)
{
	struct session_options options = { GROUPS, best_clock() };
	struct katra_stack_ring again = { sizeof(again), KATRA_STACK_LANE_MIN };
	struct katra_ring ring;

	ASSERT_EQ(0, collector_start(&self->seen, &options));
	ring = *(const struct katra_ring *)self->seen.session.stack_ring.base;
	EXPECT_EQ(0, collector_wait(&self->seen,
				    collector_spawn(&self->seen, try_the_recorders_calls, &ring)));
	EXPECT_EQ(-1, ioctl(self->seen.session.fd, KATRA_IOC_STACK_RING, &again));
	EXPECT_EQ(EALREADY, errno);
}

#define DEEP_WAITS 100

static int wait_with_a_deep_stack(void *unused)
{
	volatile char deep[KATRA_PART_MAX];
	cpu_set_t first = { 0 };

	CPU_SET(0, &first);
	sched_setaffinity(0, sizeof(first), &first);
	for (size_t i = 0; i < sizeof(deep); i += 1024)
		deep[i] = 1;
	for (int i = 0; i < DEEP_WAITS; i++)
		usleep(10000);
	return 0;
}

/* The fixture checks that the kernel lanes lost nothing. */
RECORDING_TEST(a_full_lane_counts_what_it_drops)
{
	pid_t pid = run(&self->seen, wait_with_a_deep_stack, NULL);
	struct tally waits;

	ASSERT_GT(pid, 0);
	waits = tally_of(&self->seen, KATRA_KIND_WAIT_STACK, pid);
	EXPECT_LT(waits.count, DEEP_WAITS);
	EXPECT_GE(waits.count + waits.dropped, DEEP_WAITS * 9 / 10);
}

static int map_code_and_exit(void *unused)
{
	char path[] = "/tmp/katra-code-XXXXXX";
	int fd = mkstemp(path);

	if (fd < 0 || unlink(path) || write(fd, &(uint64_t){ CANARY }, 8) != 8)
		return 1;
	truth->code_at = (uintptr_t)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	usleep(20000);
	return 0;
}

static uint64_t first_word_of(int session, uint32_t index)
{
	struct katra_open_mapping request = { sizeof(request), index };
	int handle = ioctl(session, KATRA_IOC_OPEN_MAPPING, &request), fd;
	uint64_t word = 0;
	char link[32];

	/* The handle itself must give no access. */
	if (read(handle, &word, sizeof(word)) >= 0)
		return 0;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, O_RDONLY);
	return read(fd, &word, sizeof(word)) == sizeof(word) ? word : 0;
}

RECORDING_TEST(a_deleted_file_can_be_opened_after_its_process_has_gone)
{
	static struct katra_mapping found[KATRA_MAPPINGS_MAX];
	struct katra_mappings list = { sizeof(list), .mappings = (uintptr_t)found };
	pid_t pid = run(&self->seen, map_code_and_exit, NULL);
	unsigned int matches = 0, vdsos = 0;
	uint32_t serial;

	ASSERT_GT(pid, 0);
	serial = tally_of(&self->seen, KATRA_KIND_WAIT_STACK, pid).mappings;
	while (list.serial < serial) {
		list.count = ARRAY_SIZE(found);
		ASSERT_EQ(0, ioctl(self->seen.session.fd, KATRA_IOC_MAPPINGS, &list));
	}
	EXPECT_EQ(pid, list.pid);
	for (uint32_t i = 0; i < list.count; i++) {
		vdsos += !!(found[i].flags & KATRA_MAPPING_VDSO);
		if (found[i].start != truth->code_at)
			continue;
		matches++;
		EXPECT_EQ(KATRA_MAPPING_EXECUTABLE | KATRA_MAPPING_FILE, found[i].flags);
		EXPECT_EQ(CANARY, first_word_of(self->seen.session.fd, i));
	}
	EXPECT_EQ(1, matches);
	EXPECT_EQ(1, vdsos);
}

static int map_a_memfd_as_alice(void *unused)
{
	int fd = setuid(ALICE) ? -1 : memfd_create("jit", 0);

	if (fd < 0 || ftruncate(fd, 4096))
		return 1;
	truth->code_at = (uintptr_t)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
	usleep(20000);
	return 0;
}

static int give_up_sys_admin(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2];

	if (syscall(SYS_capget, &header, caps))
		return -1;
	caps[0].effective &= ~(1U << CAP_SYS_ADMIN);
	caps[0].permitted &= ~(1U << CAP_SYS_ADMIN);
	return (int)syscall(SYS_capset, &header, caps);
}

RECORDING_TEST(perfmon_alone_gets_no_handle_to_write_to_another_users_code)
{
	static struct katra_mapping found[KATRA_MAPPINGS_MAX];
	struct katra_mappings list = { sizeof(list), .mappings = (uintptr_t)found };
	unsigned int refused = 0, opened = 0;
	uint32_t serial;
	pid_t pid;

	ASSERT_EQ(0, give_up_sys_admin());
	pid = run(&self->seen, map_a_memfd_as_alice, NULL);
	ASSERT_GT(pid, 0);
	serial = tally_of(&self->seen, KATRA_KIND_WAIT_STACK, pid).mappings;
	while (list.serial < serial) {
		list.count = ARRAY_SIZE(found);
		ASSERT_EQ(0, ioctl(self->seen.session.fd, KATRA_IOC_MAPPINGS, &list));
	}
	for (uint32_t i = 0; i < list.count; i++) {
		struct katra_open_mapping request = { sizeof(request), i };
		bool opens = ioctl(self->seen.session.fd, KATRA_IOC_OPEN_MAPPING, &request) >= 0;

		opened += opens;
		refused += found[i].start == truth->code_at && !opens;
	}
	EXPECT_EQ(1, refused);
	EXPECT_GT(opened, 0);
}

TEST_HARNESS_MAIN
