// SPDX-License-Identifier: MIT
/*
 * usage: cycles PID
 *
 * Records a running process again and again, quicker than katra record could. One line of input
 * starts a session; the next ends it, and is answered with the ticks and the losses in it.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "collect.h"

static bool wait_for_line(void)
{
	char line[16];

	fflush(stdout);
	return fgets(line, sizeof(line), stdin);
}

static void cycle(pid_t pid, unsigned int number)
{
	struct session_options options = {
		.groups = KATRA_GROUPS_ALL & ~KATRA_GROUP_SYSCALL,
		.clock = number % 2 ? best_clock() : KATRA_CLOCK_MONOTONIC,
		.lane_size = 256 << 10,
	};
	struct katra_target target = { sizeof(target), pid };
	struct collector collector = { 0 };
	const struct ktr_event *event;
	unsigned int ticks = 0;

	if (collector_start(&collector, &options))
		exit(1);
	if (ioctl(collector.session.fd, KATRA_IOC_TARGET, &target))
		err(1, "cannot target %d", pid);
	puts("started");
	wait_for_line();
	/* Some sessions end as a killed recorder's does, by their file's closing alone. */
	if (number % 3)
		collector_stop(&collector);
	else
		drain_pass(&collector.drain, true);
	for_each_event(&collector, event, KATRA_KIND_KATRA_EPOCH)
		ticks++;
	printf("%u %" PRIu64 "\n", ticks, collector.lost[KATRA_LANE_USER] + collector.damaged);
	collector_free(&collector);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: cycles PID");
	for (unsigned int number = 0; wait_for_line(); number++)
		cycle((pid_t)strtol(argv[1], NULL, 10), number);
	return 0;
}
