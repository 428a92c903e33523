// SPDX-License-Identifier: MIT
/*
 * A game that emits a numbered tick every 10 ms until its input ends. It obeys lines of
 * "COMMAND NUMBER", and answers each with its pid, its ticks so far, its clock and a result.
 */
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <katra.h>

#include "failnth.h"
#include "util/clock.h"

#define TICK_MS 10
#define DISK "/dev/vda"

static uint64_t ticks;

static long burst(long count)
{
	while (count--)
		katra_emit_raw(KATRA_KIND_KATRA_EPOCH, KATRA_PHASE_INSTANT, 0,
			       &(struct katra_raw_payload){ ticks++, monotonic_ns() });
	return 0;
}

static long pin(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

/* Takes a major fault at this many MiB into the guest's blank disk. */
static long fault(long mib)
{
	int fd = open(DISK, O_RDONLY | O_CLOEXEC);
	char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, (off_t)mib << 20);

	if (page == MAP_FAILED || madvise(page, 1, MADV_RANDOM) ||
	    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED))
		err(1, "cannot map " DISK);
	(void)*(volatile char *)page;
	return munmap(page, 1) || close(fd);
}

/* Has @count children alive at once, and returns how many ended well. */
static long storm(long count)
{
	int gate[2], status;
	long well = 0;
	char byte;

	if (pipe(gate))
		err(1, "pipe");
	while (count--) {
		if (!fork()) {
			close(gate[1]);
			_exit(read(gate[0], &byte, 1) || (katra_mark("child"), 0));
		}
	}
	close(gate[0]);
	close(gate[1]);
	while (wait(&status) > 0)
		well += !status;
	return well;
}

/* Attaches anew with the @nth allocation failing. Bit 0: that struck. Bit 1: it is attached. */
static long starve(long nth)
{
	bool attached;

	katra_detach();
	closefrom(fail_nth_file() + 1);
	fail_nth(nth);
	attached = !katra_attach();
	return fail_nth_struck() | attached << 1;
}

static long take_break(long ms)
{
	katra_pause();
	poll(NULL, 0, (int)ms);
	katra_resume();
	return 0;
}

static long obey(char *line)
{
	static const struct {
		const char *name;
		long (*run)(long number);
	} commands[] = {
		{ "burst", burst }, { "pin", pin },	  { "fault", fault },
		{ "storm", storm }, { "starve", starve }, { "pause", take_break },
	};
	const char *name = strsep(&line, " ");

	for (size_t i = 0; line && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return commands[i].run(strtol(line, NULL, 10));
	errx(2, "unknown command %s", name);
}

int main(void)
{
	char line[64];

	for (;;) {
		long result;

		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, TICK_MS) <= 0) {
			burst(1);
			continue;
		}
		result = fgets(line, sizeof(line), stdin) ? obey(line) : 0;
		printf("%d %" PRIu64 " %" PRIu64 " %ld\n", getpid(), ticks, monotonic_ns(), result);
		if (fflush(stdout) || feof(stdin))
			return ferror(stdout);
	}
}
