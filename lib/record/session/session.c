// SPDX-License-Identifier: MIT
#include "record/session/session.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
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

/* Whether @cpu is in a list such as "0-3,8". */
static bool cpu_listed(const char *list, unsigned long cpu)
{
	for (char *end; *list; list = end + (*end != 0)) {
		unsigned long first = strtoul(list, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
	}
	return false;
}

struct katra_ring *ring_lay_out(uint32_t lane_size, uint32_t nr_spares, uint32_t spare_size)
{
	uint32_t nr_cpus = get_nprocs_conf(), nr_lanes = nr_cpus + nr_spares;
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t table_size = ALIGN_UP((1 + nr_lanes) * sizeof(struct katra_lane), page);
	uint64_t end = table_size + ALIGN_UP(nr_lanes * sizeof(struct katra_lane_head), page);
	struct katra_ring *table = xcalloc(1, table_size);
	struct katra_lane *lanes = (struct katra_lane *)(table + 1);
	char online[4096];
	bool known = read_line("/sys/devices/system/cpu/online", online, sizeof(online));

	for (uint32_t i = 0; i < nr_lanes; i++) {
		if (i >= nr_cpus)
			lanes[i].size = spare_size;
		else if (!known || cpu_listed(online, i))
			lanes[i].size = lane_size;
		lanes[i].head_offset = table_size + i * sizeof(struct katra_lane_head);
		lanes[i].data_offset = end;
		end += lanes[i].size;
	}
	*table = (struct katra_ring){
		.magic = KATRA_RING_MAGIC,
		.nr_cpus = nr_cpus,
		.nr_spares = nr_spares,
		.table_size = table_size,
		.body_size = end <= INT32_MAX ? ALIGN_UP(end, page) - table_size : 0,
	};
	return table;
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
	if (session->observer && !session->observer_ops->release(session->observer)) {
		session->ops->stop(session);
		unlink(session_path(session));
		return;
	}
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
