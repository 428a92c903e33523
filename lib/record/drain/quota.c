// SPDX-License-Identifier: MIT
#include "record/drain/quota.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/files.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* A look opens several files. It comes soon after a frame that is this much longer than the last.
 */
#define LONGER_NS (2 * NS_PER_MS)
#define SOON_NS (50 * NS_PER_MS)
#define PERIOD_NS NS_PER_S

void quota_present(struct quota *quota, uint64_t time)
{
	uint64_t frame_ns = excess(time, quota->presented_ns);

	quota->long_frame |= excess(frame_ns, quota->frame_ns) >= LONGER_NS;
	quota->presented_ns = time;
	quota->frame_ns = frame_ns;
}

/* A cgroup counts only the time that its own limit took. */
static uint64_t throttled_us_of(const char *cgroup)
{
	char path[PATH_MAX + 32], value[32];

	snprintf(path, sizeof(path), CGROUP_ROOT "%s/cpu.stat", cgroup);
	return read_field(path, "throttled_usec ", value, sizeof(value)) ?
		       strtoull(value, NULL, 10) :
		       0;
}

/* Sums the cgroup and those above it, and cuts its path to the one that has the most. */
static uint64_t sum_throttled_us(char *cgroup)
{
	char above[PATH_MAX], *end = stpcpy(above, cgroup);
	uint64_t sum = 0, most = 0;

	if (!strcmp(cgroup, "/"))
		return throttled_us_of("");
	for (; end; end = strrchr(above, '/')) {
		uint64_t us;

		*end = '\0';
		us = throttled_us_of(above);
		sum += us;
		if (us > most && above[0])
			cgroup[end - above] = '\0';
		most = MAX(most, us);
	}
	return sum;
}

void quota_step(struct quota *quota, struct drain *drain, uint32_t pid, bool last)
{
	uint64_t due_ns = quota->looked_ns + (quota->long_frame ? SOON_NS : PERIOD_NS), total_us;
	char path[32], cgroup[PATH_MAX];

	if (!pid || (drain_time(drain) < due_ns && !last))
		return;
	/* Once the game has gone, its last cgroup is the one to ask. */
	snprintf(path, sizeof(path), "/proc/%u/cgroup", pid);
	read_field(path, "0::", quota->cgroup, sizeof(quota->cgroup));
	if (quota->cgroup[0]) {
		memcpy(cgroup, quota->cgroup, sizeof(cgroup));
		total_us = sum_throttled_us(cgroup);
		if (quota->looked_ns && total_us > quota->throttled_us)
			drain_note_named(drain, KATRA_KIND_CPU_THROTTLED, pid, cgroup,
					 (int64_t)((total_us - quota->throttled_us) * NS_PER_US));
		quota->throttled_us = total_us;
	}
	quota->looked_ns = drain_time(drain);
	quota->long_frame = false;
}
