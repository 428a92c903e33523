// SPDX-License-Identifier: MIT
/* usage: burster SCENE. What a sleeping recorder must not miss, and a small program not notice. */
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <katra.h>
#include <katra/ioctl.h>
#include <katra/shared.h>

#include "util/clock.h"

/* Longer than the recorder and the observer take to reach their longest sleeps. */
#define LULL_US 700000
#define LONG_LULL_US 1700000

static void write_events(int count)
{
	for (int i = 0; i < count; i++)
		katra_emit_raw(KATRA_KIND_KATRA_EPOCH, KATRA_PHASE_INSTANT, 0,
			       &(struct katra_raw_payload){ i });
}

/* Each fills a lane of 256K in a tenth of a second, three times over. */
static void bursts(void)
{
	for (int burst = 0; burst < 2; burst++) {
		usleep(LULL_US + burst * 100000);
		for (int i = 0; i < 30; i++) {
			write_events(468);
			usleep(10000);
		}
	}
}

/* Attaches as the first libkatra did, when the recorder is already asleep. */
static void old_bursts(void)
{
	struct katra_hello hello = { sizeof(hello), 1 };
	struct katra_attach attach = { sizeof(attach) };
	const char *path = getenv(KATRA_ENV_SHARED);
	int fd = open(path ?: KATRA_DEVICE, O_RDWR);
	struct katra_shared shared;

	usleep(LULL_US);
	if (path ? read(fd, &shared, sizeof(shared)) != sizeof(shared) :
		   ioctl(fd, KATRA_IOC_HELLO, &hello) || ioctl(fd, KATRA_IOC_ATTACH, &attach) ||
			    mmap(NULL, attach.user.body, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
				 KATRA_MAP_USER_BODY) == MAP_FAILED)
		err(1, "attaching");
	bursts();
}

/* Either way of waking the recorder would kill it, as would any question to the module. */
static void confine(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ ARRAY_SIZE(rules), rules }))
		err(1, "seccomp");
}

static void sandboxed_bursts(void)
{
	usleep(LULL_US);
	confine();
	bursts();
}

static void *write_and_exit(void *unused)
{
	write_events(10);
	_exit(0);
}

static void sandboxed_thread(void)
{
	pthread_t thread;

	confine();
	write_events(5);
	if (pthread_create(&thread, NULL, write_and_exit, NULL))
		errx(1, "cannot start a thread");
	pause();
}

/* The recording ends while it waits for its input. */
static void sandboxed_survivor(void)
{
	confine();
	write_events(5);
	if (write(STDOUT_FILENO, "ready\n", 6) != 6 || read(STDIN_FILENO, &(char){ 0 }, 1))
		err(1, "waiting");
	write_events(5);
	_exit(write(STDOUT_FILENO, "alive\n", 6) != 6);
}

/* The child has no ring yet when it locks its future memory. */
static void locking_child(void)
{
	if (fork()) {
		wait(NULL);
		return;
	}
	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 << 20, 8 << 20 }) ||
	    mlockall(MCL_CURRENT | MCL_FUTURE))
		err(1, "locking");
	write_events(2000);
}

static void late_first_frames(void)
{
	usleep(LONG_LULL_US);
	for (int i = 0; i < 3; i++) {
		katra_frame_mark();
		usleep(10000);
	}
	usleep(200000);
	katra_frame_mark();
}

/* In KiB: the value of @field in the mapping of the ring's body. */
static long of_ring(const char *field)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	char line[512];
	bool inside = false;
	long kib = -1;

	while (maps && kib < 0 && fgets(line, sizeof(line), maps)) {
		inside |= strstr(line, "rw-s") && !strstr(line, " 00000000 ") &&
			  (strstr(line, KATRA_DEVICE) || strstr(line, "/katra-ring"));
		if (inside && !strncmp(line, field, strlen(field)))
			kib = strtol(line + strlen(field), NULL, 10);
	}
	if (maps)
		fclose(maps);
	return kib;
}

static void pages(void)
{
	write_events(10);
	printf("%ld ", of_ring("Rss:"));
	write_events(1000);
	printf("%ld\n", of_ring("Rss:"));
}

/* Prints what mlockall() gave, and whether old memory, new memory and the ring are locked. */
static void locking(int flags, rlim_t limit)
{
	char *old = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *fresh;
	int result;

	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit, limit }))
		err(77, "setrlimit");
	write_events(1000);
	result = mlockall(flags);
	fresh = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	write_events(1000);
	printf("%d %d %d %d\n", result, !!msync(old, 1, MS_INVALIDATE),
	       !!msync(fresh, 1, MS_INVALIDATE), of_ring("Locked:") > 0);
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "locking"))
		locking((int)strtol(argv[2], NULL, 10), strtoul(argv[3], NULL, 10) << 10);
	else if (argc == 2 && !strcmp(argv[1], "bursts"))
		bursts();
	else if (argc == 2 && !strcmp(argv[1], "old_bursts"))
		old_bursts();
	else if (argc == 2 && !strcmp(argv[1], "sandboxed_bursts"))
		sandboxed_bursts();
	else if (argc == 2 && !strcmp(argv[1], "sandboxed_thread"))
		sandboxed_thread();
	else if (argc == 2 && !strcmp(argv[1], "sandboxed_survivor"))
		sandboxed_survivor();
	else if (argc == 2 && !strcmp(argv[1], "locking_child"))
		locking_child();
	else if (argc == 2 && !strcmp(argv[1], "late_first_frames"))
		late_first_frames();
	else if (argc == 2 && !strcmp(argv[1], "pages"))
		pages();
	else
		return 2;
	return 0;
}
