// SPDX-License-Identifier: MIT
/*
 * usage: hour TRACE
 *
 * Writes an hour at about 144 frames a second, with more hitches than a page can hold in full.
 * A few of them, late in the hour and milder than all others, have a cause of their own.
 */
#include <err.h>

#include "../analysis/forge.h"
#include "util/macros.h"

#define RENDER 1
#define WORKER 2
#define RARE_EVERY 32000
#define RARE_FROM 450000
#define NANOSLEEP 35
#define FUTEX 202

static void wait_for_worker(uint64_t ns)
{
	forge_wakeup(RENDER, WORKER);
	forge_switch(0, RENDER, WORKER, KATRA_STATE_SLEEPING, FUTEX);
	forge_time += ns;
	forge_wakeup(WORKER, RENDER);
	forge_switch(0, WORKER, RENDER, KATRA_STATE_SLEEPING, FUTEX);
	forge_time += 20 * NS_PER_US;
}

static void stall(uint64_t ns)
{
	if (dice(2)) {
		for (int i = 0; i < 20; i++)
			wait_for_worker(ns / 20);
		return;
	}
	forge_switch(0, RENDER, 0, KATRA_STATE_SLEEPING, NANOSLEEP);
	forge_time += ns;
	forge_wakeup(0, RENDER);
	forge_switch(0, 0, RENDER, KATRA_STATE_RUNNABLE, -1);
}

static void stop(uint64_t ns)
{
	forge_switch(0, RENDER, 0, KATRA_STATE_STOPPED, -1);
	forge_time += ns;
	forge_wakeup(0, RENDER);
	forge_switch(0, 0, RENDER, KATRA_STATE_RUNNABLE, -1);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: hour TRACE");
	forge_open(argv[1], "yes", "x86_64");
	forge_thread(RENDER, RENDER, KATRA_TASK_TARGET, "render");
	forge_thread(WORKER, RENDER, KATRA_TASK_TARGET, "worker");
	for (uint64_t frame = 0; forge_time < 3601 * NS_PER_S; frame++) {
		forge_time += 5500 * NS_PER_US + dice(NS_PER_MS);
		if (frame % 32 == 20)
			stall(10 * NS_PER_MS + dice((1 + dice(8) * dice(8)) * 3 * NS_PER_MS));
		if (frame >= RARE_FROM && frame % RARE_EVERY == 4)
			stop(9 * NS_PER_MS);
		forge_present(RENDER, 1, frame);
	}
	forge_close();
	return 0;
}
