// SPDX-License-Identifier: MIT
/* Another program on the machine: it hogs CPU 0, or stops the process that asks for that. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "zoo.h"

struct order {
	char what;
	pid_t pid;
	unsigned int ms;
};

static int orders = -1, replies = -1;

static int open_fifo(const char *name)
{
	char path[512];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", getenv("ZOO_FIFOS") ?: ".", name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

void outsider_connect(void)
{
	if (orders >= 0)
		return;
	orders = open_fifo("orders");
	replies = open_fifo("replies");
}

void outsider_start(char what, const struct stall *stall)
{
	struct order order = { what, getpid(), stall->ms };

	MUST(write(orders, &order, sizeof(order)) == sizeof(order));
}

void outsider_wait(void)
{
	char done;

	MUST(read(replies, &done, 1) == 1);
}

int be_outsider(const char *name)
{
	struct order order;

	name_thread(name);
	outsider_connect();
	pin_to(0);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	while (read(orders, &order, sizeof(order)) == sizeof(order)) {
		if (order.what == 'h') {
			spin(order.ms * MS);
		} else {
			kill(order.pid, SIGSTOP);
			usleep(order.ms * 1000);
			kill(order.pid, SIGCONT);
		}
		MUST(write(replies, "", 1) == 1);
	}
	return 0;
}
