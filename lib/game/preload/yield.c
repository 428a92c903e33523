// SPDX-License-Identifier: MIT
/* A thread that yields over and over is waiting, though it stays on the CPU. */
#include "slow.h"
#include "wait.h"
#include "yield.h"

static THREAD_LOCAL struct burst burst;
static THREAD_LOCAL uint32_t yields;

void yield_end(uint64_t started_ns)
{
	if (burst_restarts(&burst, started_ns))
		yields = 0;
	yields++;
	if (!burst_fills_slice(&burst, monotonic_ns()))
		return;
	burst_write(&burst, "sched_yield",
		    &(struct katra_calls_payload){ .count = yields, .purpose = KATRA_CALLS_YIELD });
	yields = 0;
}

HOOK(int, sched_yield, void)
{
	uint64_t started_ns;
	int result;

	if (!recording_sync())
		return REAL(sched_yield)();
	started_ns = monotonic_ns();
	result = REAL(sched_yield)();
	yield_end(started_ns);
	return result;
}
