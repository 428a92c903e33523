// SPDX-License-Identifier: MIT
/*
 * usage: observe-game SCENE... A game that has each scene make one frame long. It prints the
 * scene's name, start and end, and at last how many signals it has had.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <katra.h>

#include "util/clock.h"

#define FRAMES_APART 25
#define FRAME_US 20000
#define STALL_NS (600 * NS_PER_MS)
#define MIX_NS (2 * NS_PER_S)
#define CROWD 1500
#define SMALL_STACK (128 << 10)
#define PIECE (1 << 20)
#define FRESH (64 << 20)

#define MUST(condition) ((void)((condition) || (err(1, "%s", #condition), 0)))

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

/* Where a guest's clock counts instructions, nops pass the time at almost no cost to the host. */
static void pass_time(uint64_t ns)
{
	for (uint64_t end = monotonic_ns() + ns; monotonic_ns() < end;)
		for (int i = 0; i < 32; i++)
			__asm__ volatile(".rept 500; nop; .endr");
}

/* In any other guest, nops would leave all of the time to reading the clock. */
static NOINLINE void compute(uint64_t ns)
{
	for (uint64_t end = monotonic_ns() + ns; monotonic_ns() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static void pin_to_first_cpu(void)
{
	cpu_set_t one = { 0 };

	CPU_SET(0, &one);
	MUST(!sched_setaffinity(0, sizeof(one), &one));
}

static void work(void)
{
	compute(STALL_NS);
}

/* The buffer makes a large frame, whose size only the prologue tells. */
static NOINLINE void nap_in_large_frame(useconds_t us)
{
	volatile char buffer[3000];

	buffer[0] = 0;
	usleep(us);
	buffer[1] = buffer[0];
}

static void nap(void)
{
	nap_in_large_frame(STALL_NS / NS_PER_US);
}

/* No shim sees this wait, so the function that blocks is the game's own. */
static void fault(void)
{
	int fd = open("cold.pak", O_RDONLY | O_CLOEXEC);
	volatile char *pack = mmap(NULL, PIECE, PROT_READ, MAP_SHARED, fd, 0);

	MUST(pack != MAP_FAILED && !madvise((void *)pack, PIECE, MADV_RANDOM));
	for (size_t at = 0; at < PIECE; at += PIECE / 8)
		(void)pack[at];
}

/* All of its time is in the kernel, where an ordinary user gets no samples. */
static void populate(void)
{
	for (uint64_t end = monotonic_ns() + STALL_NS; monotonic_ns() < end;) {
		void *fresh = mmap(NULL, FRESH, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		MUST(fresh != MAP_FAILED && !munmap(fresh, FRESH));
	}
}

static void *take_turns(void *name)
{
	prctl(PR_SET_NAME, name);
	pin_to_first_cpu();
	pass_time(MIX_NS);
	return NULL;
}

static void *doze(void *name)
{
	prctl(PR_SET_NAME, name);
	for (uint64_t end = monotonic_ns() + MIX_NS; monotonic_ns() < end; usleep(130000))
		pass_time(70 * NS_PER_MS);
	return NULL;
}

/* Threads that run, wait for a CPU and sleep. */
static void mix(void)
{
	pthread_t threads[3];

	MUST(!pthread_create(&threads[0], NULL, take_turns, "left"));
	MUST(!pthread_create(&threads[1], NULL, take_turns, "right"));
	MUST(!pthread_create(&threads[2], NULL, doze, "dozer"));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

/* Whoever reads the FIFO keeps the first CPU busy for a while. */
static void call_rival(void)
{
	int fd = open("rival", O_WRONLY | O_CLOEXEC);

	pin_to_first_cpu();
	MUST(fd >= 0 && write(fd, "", 1) == 1);
	close(fd);
}

static void outrun(void)
{
	static char piece[PIECE];
	int fd = open("/dev/shm/observed.pak", O_RDONLY | O_CLOEXEC);

	call_rival();
	for (uint64_t end = monotonic_ns() + STALL_NS / 2; monotonic_ns() < end;)
		MUST(pread(fd, piece, sizeof(piece), 0) > 0);
}

/* The sleep is short. It is the wait for the CPU afterwards that is long. */
static void oversleep(void)
{
	call_rival();
	usleep(100000);
}

static void suspend(void)
{
	puts("asleep");
	fflush(stdout);
	usleep(300000);
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

static void crowd(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	for (int i = 0; i < CROWD; i++)
		MUST(!pthread_create(&thread, &small, idle, NULL));
}

/* More switches than perf's buffers hold, while the recorder is stopped. */
static void flood(void)
{
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 12000; i++)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000 }, NULL);
	kill(getppid(), SIGCONT);
}

static void hush(void)
{
	pthread_t thread;

	katra_pause();
	MUST(!pthread_create(&thread, NULL, idle, NULL));
	for (int i = 0; i < 20; i++) {
		compute(5 * NS_PER_MS);
		usleep(5000);
	}
	katra_resume();
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "work", work },	{ "nap", nap },		  { "fault", fault },
	{ "mix", mix },		{ "outrun", outrun },	  { "oversleep", oversleep },
	{ "suspend", suspend }, { "crowd", crowd },	  { "flood", flood },
	{ "hush", hush },	{ "populate", populate },
};

static void normal_frames(void)
{
	for (int i = 0; i < FRAMES_APART; i++) {
		usleep(FRAME_US);
		katra_frame_mark();
	}
}

static void play(const char *name)
{
	unsigned long long start = monotonic_ns();
	size_t i = 0;

	while (strcmp(scenes[i].name, name) != 0)
		if (++i == ARRAY_SIZE(scenes))
			errx(2, "there is no scene %s", name);
	scenes[i].play();
	printf("%s %llu %llu\n", name, start, (unsigned long long)monotonic_ns());
}

int main(int argc, char **argv)
{
	for (int number = 1; number < SIGRTMAX; number++)
		if (number != SIGTSTP && number != SIGSEGV && number != SIGTERM)
			signal(number, count_signal);
	normal_frames();
	for (int i = 1; i < argc; i++) {
		play(argv[i]);
		normal_frames();
	}
	printf("signals %d 0\n", signals);
	return 0;
}
