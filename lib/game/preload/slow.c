// SPDX-License-Identifier: MIT
#include <string.h>

#include "slow.h"

/* Room for comparing names or checking a queue, but not for other work. */
#define BURST_GAP_NS (100 * NS_PER_US)
#define BURST_SLICE_NS NS_PER_MS

/* The clock is read last, so that the duration reaches back to the start from the event's time. */
static uint64_t write_calls(const char *name, uint64_t started_ns,
			    struct katra_calls_payload *calls)
{
	calls->call = katra_write_string(name, strlen(name));
	calls->duration_ns = monotonic_ns() - started_ns;
	katra_write_calls(KATRA_KIND_SLOW_CALL, KATRA_PHASE_INSTANT, 0, calls);
	return started_ns + calls->duration_ns;
}

void slow_write(const struct slow_call *call, enum katra_calls_purpose purpose, uint64_t object,
		bool timed_out)
{
	struct katra_calls_payload calls = {
		.object = object,
		.count = 1,
		.purpose = purpose,
		.timed_out = timed_out,
	};

	write_calls(call->name, call->started_ns, &calls);
}

bool burst_restarts(struct burst *burst, uint64_t started_ns)
{
	uint64_t gap_ns = excess(started_ns, burst->last_ns);

	if (gap_ns < BURST_GAP_NS)
		return false;
	if (gap_ns <= burst->spare_ns) {
		burst->spare_ns -= gap_ns;
		return false;
	}
	burst->spare_ns = 0;
	burst->slice_ns = started_ns;
	return true;
}

bool burst_fills_slice(struct burst *burst, uint64_t ended_ns)
{
	burst->last_ns = ended_ns;
	return excess(ended_ns, burst->slice_ns) >= BURST_SLICE_NS;
}

void burst_write(struct burst *burst, const char *name, struct katra_calls_payload *calls)
{
	burst->slice_ns = write_calls(name, burst->slice_ns, calls);
	burst->last_ns = monotonic_ns();
	burst->spare_ns = BURST_SLICE_NS / 2;
}
