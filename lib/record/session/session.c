// SPDX-License-Identifier: MIT
#include "record/session/session.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/files.h"

enum katra_clock best_clock(void)
{
	char name[64];

	if (read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
		      sizeof(name)) &&
	    (!strcmp(name, "tsc") || !strcmp(name, "arch_sys_counter")))
		return KATRA_CLOCK_COUNTER;
	return KATRA_CLOCK_MONOTONIC;
}

const char *session_path(const struct session *session)
{
	return session->has_module ? KATRA_DEVICE : strchr(session->variable, '=') + 1;
}

uint64_t session_now(const struct session *session)
{
	uint64_t now;

	counter_fence();
	now = session->options.clock == KATRA_CLOCK_COUNTER ?
		      counter_read() :
		      monotonic_ns() - session->time_offset_ns;
	counter_fence();
	return now;
}

uint32_t lane_size_within(uint32_t total, uint32_t most)
{
	uint64_t cpus = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	while (most > KATRA_LANE_MIN && most * cpus > total)
		most /= 2;
	return most;
}

void ring_adopt(struct ring *ring, char *base, size_t size)
{
	const struct katra_ring *table = (const struct katra_ring *)base;

	ring->base = base;
	ring->size = size;
	ring->nr_cpus = table->nr_cpus;
	ring->nr_lanes = table->nr_cpus + table->nr_spares;
	ring->lanes = xcalloc(ring->nr_lanes, sizeof(*ring->lanes));
	memcpy(ring->lanes, table + 1, ring->nr_lanes * sizeof(*ring->lanes));
}

static void ring_release(struct ring *ring)
{
	if (ring->base)
		munmap(ring->base, ring->size);
	free(ring->lanes);
}

void session_close(struct session *session)
{
	if (!session->ops)
		return;
	if (session->ops->release)
		session->ops->release(session);
	ring_release(&session->user);
	ring_release(&session->kernel_ring);
	ring_release(&session->stack_ring);
	if (session->fd >= 0)
		close(session->fd);
	free(session->variable);
	free(session->warning);
	*session = (struct session){ 0 };
}
