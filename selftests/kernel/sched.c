// SPDX-License-Identifier: MIT
/* Switches, wakeups, tasks and syscalls, against what the workload did and what /proc counts. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "util/clock.h"

#define ROUNDS 50

static long status_field(pid_t pid, const char *name)
{
	char path[64], line[256];
	long value = -1;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	file = fopen(path, "r");
	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, name, strlen(name)))
			value = strtol(line + strlen(name), NULL, 10);
	if (file)
		fclose(file);
	return value;
}

struct life {
	pid_t pid;
	long voluntary, involuntary, minor_faults;
};

static void sleep_and_spin(void)
{
	char *memory = shared_memory(ROUNDS << 16);

	for (size_t i = 0; i < ROUNDS; i++) {
		memory[i << 16] = 1;
		usleep(500);
		for (uint64_t end = monotonic_ns() + NS_PER_MS; monotonic_ns() < end;)
			sched_yield();
	}
}

/* The grandchild is followed from its birth, and counted once it is a zombie. */
static int count_a_life(void *argument)
{
	struct life *life = argument;
	struct rusage usage;
	siginfo_t info;
	pid_t pid = fork();

	if (!pid) {
		sleep_and_spin();
		_exit(0);
	}
	waitid(P_PID, pid, &info, WEXITED | WNOWAIT);
	usleep(300000);
	life->pid = pid;
	life->voluntary = status_field(pid, "voluntary_ctxt_switches:");
	life->involuntary = status_field(pid, "nonvoluntary_ctxt_switches:");
	wait4(pid, NULL, 0, &usage);
	life->minor_faults = usage.ru_minflt;
	return 0;
}

RECORDING_TEST(switches_match_proc)
{
	struct life *life = shared_memory(sizeof(*life));
	long in = 0, blocked = 0, runnable = 0, faults = 0, naps = 0;
	const struct ktr_event *event;
	bool running = false;

	ASSERT_LT(0, collector_run(&self->seen, KATRA_GROUP_SCHED, count_a_life, life));
	for_each_event(&self->seen, event, KATRA_KIND_CONTEXT_SWITCH) {
		const struct katra_switch_payload *change = &event->payload->as_switch;

		if (change->next_tid == life->pid) {
			ASSERT_FALSE(running);
			running = true;
			in++;
		} else if (event->tid == life->pid) {
			ASSERT_TRUE(running);
			running = false;
			*(change->state == KATRA_STATE_RUNNABLE ? &runnable : &blocked) += 1;
			naps += change->state == KATRA_STATE_SLEEPING &&
				change->syscall == SYS_clock_nanosleep;
			faults += change->minor_faults;
		}
	}
	EXPECT_EQ(life->voluntary + life->involuntary, blocked + runnable);
	EXPECT_EQ(blocked + runnable, in);
	/* A sleep whose timer fires before the switch is voluntary to /proc, but left runnable. */
	EXPECT_LE(blocked, life->voluntary);
	EXPECT_GE(blocked, life->voluntary - 2);
	EXPECT_LT(0, naps);
	EXPECT_LE(ROUNDS, faults);
	EXPECT_EQ(life->minor_faults, faults);
}

struct pair {
	int pipe[2];
	pid_t reader;
	int rounds;
};

static bool is_in_read(pid_t tid)
{
	char path[64], text[16] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
	fd = open(path, O_RDONLY);
	if (read(fd, text, sizeof(text) - 1) <= 0 || text[0] == 'r')
		text[0] = 0;
	close(fd);
	return text[0] && strtol(text, NULL, 10) == SYS_read;
}

static void *read_rounds(void *argument)
{
	struct pair *pair = argument;
	char byte;

	prctl(PR_SET_NAME, "the reader");
	store_release(&pair->reader, gettid());
	for (int i = 0; i < ROUNDS && read(pair->pipe[0], &byte, 1) == 1; i++)
		store_release(&pair->rounds, i + 1);
	return NULL;
}

static int wake_a_reader(void *argument)
{
	struct pair *pair = argument;
	pthread_t thread;

	if (pipe(pair->pipe) || pthread_create(&thread, NULL, read_rounds, pair))
		return 1;
	for (int i = 0; i < ROUNDS; i++) {
		/* /proc also shows a reader as blocked while its last wakeup is on the way. */
		do
			usleep(6000);
		while (!load_acquire(&pair->reader) || load_acquire(&pair->rounds) < i ||
		       !is_in_read(pair->reader));
		if (write(pair->pipe[1], "", 1) != 1)
			return 1;
	}
	return pthread_join(thread, NULL);
}

RECORDING_TEST(a_wakeup_names_its_waker_or_its_interrupt)
{
	struct pair *pair = shared_memory(sizeof(*pair));
	pid_t writer = collector_run(&self->seen, KATRA_GROUP_SCHED, wake_a_reader, pair);
	int by_writer = 0, by_timer = 0;
	bool reading = false;

	ASSERT_LT(0, writer);
	for (size_t i = 0; i < self->seen.events.count; i++) {
		const struct ktr_event *event = &self->seen.events.items[i]->event;
		const struct katra_wakeup_payload *wakeup = KTR_PAYLOAD(event, WAKEUP, wakeup);

		if (event->kind == KATRA_KIND_CONTEXT_SWITCH && event->tid == pair->reader)
			reading = event->payload->as_switch.syscall == SYS_read;
		if (!wakeup)
			continue;
		if (wakeup->context != KATRA_CONTEXT_TASK)
			EXPECT_EQ(KATRA_TID_IDLE, event->tid);
		by_writer += reading && wakeup->woken_tid == pair->reader && event->tid == writer;
		by_timer += wakeup->woken_tid == writer && wakeup->context != KATRA_CONTEXT_TASK;
	}
	EXPECT_EQ(ROUNDS, by_writer);
	EXPECT_LE(ROUNDS / 2, by_timer);
}

RECORDING_TEST(a_long_wait_gives_its_site)
{
	struct pair *pair = shared_memory(sizeof(*pair));
	const struct ktr_event *event;
	int sites = 0;

	ASSERT_LT(0, collector_run(&self->seen, KATRA_GROUP_SCHED, wake_a_reader, pair));
	for_each_event(&self->seen, event, KATRA_KIND_WAIT_SITE) {
		const struct katra_named_payload *site = &event->payload->as_named;

		EXPECT_LE(4 * NS_PER_MS, site->value);
		sites += event->tid == pair->reader &&
			 strstr(collector_string(&self->seen, site->key), "pipe_read");
	}
	EXPECT_LE(ROUNDS / 2, sites);
	EXPECT_GE(ROUNDS, sites);
}

RECORDING_TEST(a_thread_is_born_named_and_ends)
{
	static const struct {
		enum katra_kind kind;
		const char *name;
	} expected[] = {
		{ KATRA_KIND_TASK_FORK, "kernel-sched" },
		{ KATRA_KIND_TASK_NAME, "the reader" },
		{ KATRA_KIND_TASK_EXIT, "the reader" },
	};
	struct pair *pair = shared_memory(sizeof(*pair));
	pid_t process = collector_run(&self->seen, KATRA_GROUP_APP, wake_a_reader, pair);
	size_t count = 0;

	ASSERT_LT(0, process);
	for (size_t i = 0; i < self->seen.events.count; i++) {
		const struct ktr_event *event = &self->seen.events.items[i]->event;
		const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);

		/* No other group is on, and no other process is a target. */
		ASSERT_NE(NULL, task);
		EXPECT_EQ(process, task->pid);
		if (event->tid != pair->reader)
			continue;
		ASSERT_GT(ARRAY_SIZE(expected), count);
		EXPECT_EQ(expected[count].kind, event->kind);
		EXPECT_STREQ(expected[count].name, task->comm);
		EXPECT_EQ(count++ ? 0 : process, task->parent_tid);
	}
	EXPECT_EQ(ARRAY_SIZE(expected), count);
}

static int yield_then_compute(void *argument)
{
	uint64_t *changed = argument;
	cpu_set_t cpu = { { 1 } };
	pid_t rival;

	if (sched_setaffinity(0, sizeof(cpu), &cpu))
		return 1;
	rival = fork();
	if (!rival)
		for (;;)
			;
	/* CFS passes the CPU on only once the rival is nearly due. */
	for (uint64_t end = monotonic_ns() + 200 * NS_PER_MS; monotonic_ns() < end;)
		sched_yield();
	*changed = monotonic_ns();
	while (monotonic_ns() < *changed + 200 * NS_PER_MS)
		;
	return kill(rival, SIGKILL) || waitpid(rival, NULL, 0) != rival;
}

RECORDING_TEST(a_yield_is_told_from_a_preemption)
{
	uint64_t *changed = shared_memory(sizeof(*changed));
	pid_t child = collector_run(&self->seen, KATRA_GROUP_SCHED, yield_then_compute, changed);
	int counts[2][2] = { 0 }; /* after the change; flagged */
	const struct ktr_event *event;

	ASSERT_LT(0, child);
	for_each_event(&self->seen, event, KATRA_KIND_CONTEXT_SWITCH)
		if (event->tid == child && event->payload->as_switch.state == KATRA_STATE_RUNNABLE)
			counts[event->time > *changed]
			      [!!(event->payload->as_switch.flags & KATRA_SWITCH_YIELDED)]++;
	EXPECT_LT(0, counts[0][1]);
	EXPECT_LT(0, counts[1][0]);
	EXPECT_EQ(0, counts[1][1]);
}

static int close_nothing(void *unused)
{
	for (int i = 0; i < ROUNDS; i++)
		close(5000 + i);
	return 0;
}

RECORDING_TEST(syscalls_come_with_arguments_and_results)
{
	pid_t child = collector_run(&self->seen, KATRA_GROUP_SYSCALL, close_nothing, NULL);
	const struct ktr_event *event, *begin = NULL;
	int count = 0;

	ASSERT_LT(0, child);
	for_each_event(&self->seen, event, KATRA_KIND_SYSCALL) {
		ASSERT_EQ(child, event->tid);
		if (event->phase == KATRA_PHASE_BEGIN) {
			begin = event;
			continue;
		}
		ASSERT_NE(NULL, begin);
		EXPECT_EQ(begin->span, event->span);
		if (begin->payload->as_raw.a == SYS_close && begin->payload->as_raw.c >= 5000) {
			EXPECT_EQ(5000 + count++, begin->payload->as_raw.c);
			EXPECT_EQ(-EBADF, (int64_t)event->payload->as_raw.d);
		}
	}
	EXPECT_EQ(ROUNDS, count);
}

TEST_HARNESS_MAIN
