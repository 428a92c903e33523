// SPDX-License-Identifier: MIT
#include "record/observe/neighbours.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "util/clock.h"
#include "util/files.h"

/* Less than this is not worth naming: a tenth of a CPU, or 1 MB a second. */
#define BUSY_NS(period_ns) ((period_ns) / 10)
#define BUSY_BYTES(period_ns) ((period_ns) / 1000)

struct usage {
	uint64_t cpu_ns;
	uint64_t disk_bytes;
	bool has_disk_bytes;
};

static const char *const resources[PRESSURES] = { "cpu", "io", "memory" };

/* The clock of a whole process, which anybody may read, and which is cheaper than any file. */
static bool read_cpu_time(uint32_t pid, uint64_t *ns)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid((pid_t)pid, &clock) || clock_gettime(clock, &time))
		return false;
	*ns = time.tv_sec * NS_PER_S + time.tv_nsec;
	return true;
}

/* A sandboxed game has low ids in the trace, as the kernel's threads have. */
static bool id_is_taken(const struct tasks *tasks, uint32_t pid)
{
	map_for_each(&tasks->threads, slot)
		if (((const struct task *)slot->value)->traced_tid == pid)
			return true;
	return false;
}

static void write_user(struct tasks *tasks, uint32_t pid, enum katra_kind kind, uint64_t value)
{
	union ktr_payload payload = { .as_task = { pid, .flags = KATRA_TASK_POLLED } };
	struct ktr_event event = { monotonic_ns(),
				   pid,
				   .cpu = KTR_NO_CPU,
				   .kind = KATRA_KIND_TASK_NAME,
				   .payload_type = KATRA_PAYLOAD_TASK,
				   .payload = &payload };
	struct standing standing;

	if (id_is_taken(tasks, pid) || !proc_standing((struct thread_id){ pid, pid }, &standing))
		return;
	payload.as_task.flags |= standing.kernel ? KATRA_TASK_KERNEL : 0;
	memcpy(payload.as_task.comm, standing.name, sizeof(standing.name));
	if (standing.threads == 1)
		event.cpu = standing.cpu;
	outbox_add(tasks->outbox, &event);
	event.kind = kind;
	outbox_add_named(tasks->outbox, event, standing.name, value);
}

static void survey_process(struct neighbours *neighbours, uint32_t pid, uint64_t period_ns)
{
	const struct usage *known = map_get(&neighbours->usage, pid);
	struct usage before = known ? *known : (struct usage){ 0 }, now = before;

	if (!read_cpu_time(pid, &now.cpu_ns))
		return;
	/* One that has not run has asked nothing of a disk either. */
	if (neighbours->tasks->disk_waited && known && now.cpu_ns != before.cpu_ns)
		now.has_disk_bytes = proc_disk_bytes(pid, &now.disk_bytes);
	*(struct usage *)map_get_or_add(&neighbours->usage, pid, sizeof(now)) = now;
	if (known && excess(now.cpu_ns, before.cpu_ns) > BUSY_NS(period_ns))
		write_user(neighbours->tasks, pid, KATRA_KIND_CPU_USER, now.cpu_ns - before.cpu_ns);
	if (before.has_disk_bytes &&
	    excess(now.disk_bytes, before.disk_bytes) > BUSY_BYTES(period_ns))
		write_user(neighbours->tasks, pid, KATRA_KIND_DISK_USER,
			   now.disk_bytes - before.disk_bytes);
}

/* Only perf's switches show which of the game's own threads had a CPU. */
static void survey_polled_threads(struct tasks *tasks, uint64_t period_ns)
{
	map_for_each(&tasks->threads, slot) {
		struct task *task = slot->value;

		if (period_ns && task->unreported_ns > BUSY_NS(period_ns))
			outbox_add_named(tasks->outbox,
					 task_event(task, KATRA_KIND_CPU_USER, monotonic_ns()),
					 task->name, task->unreported_ns);
		task->unreported_ns = 0;
	}
}

/* The game's cgroup knows nothing of another program's troubles, unlike the whole system. */
static char *find_pressure_folder(uint32_t pid)
{
	char path[32], cgroup[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%u/cgroup", pid);
	if (!read_field(path, "0::", cgroup, sizeof(cgroup)))
		return NULL;
	return xasprintf("/sys/fs/cgroup%s", cgroup);
}

/* The first line is of the time in which at least one task was held up. */
static bool read_pressure(const char *folder, const char *resource, uint64_t *total_us)
{
	char own[PATH_MAX + 32], system[32], line[128], *total;

	snprintf(own, sizeof(own), "%s/%s.pressure", folder ?: "", resource);
	snprintf(system, sizeof(system), "/proc/pressure/%s", resource);
	if (!(folder && read_line(own, line, sizeof(line))) &&
	    !read_line(system, line, sizeof(line)))
		return false;
	total = strstr(line, "total=");
	if (total)
		*total_us = strtoull(total + strlen("total="), NULL, 10);
	return total;
}

static void survey_pressure(struct neighbours *neighbours, bool first)
{
	for (size_t i = 0; i < PRESSURES; i++) {
		uint64_t before = neighbours->stalled_us[i], *total = &neighbours->stalled_us[i];

		if (read_pressure(neighbours->pressure_folder, resources[i], total) && !first &&
		    *total > before)
			outbox_add_named(neighbours->tasks->outbox,
					 (struct ktr_event){ monotonic_ns(), .cpu = KTR_NO_CPU,
							     .kind = KATRA_KIND_PRESSURE },
					 resources[i], (*total - before) * NS_PER_US);
	}
}

void neighbours_survey(struct neighbours *neighbours, uint32_t game_pid)
{
	uint64_t now = monotonic_ns();
	uint64_t period_ns = neighbours->surveyed_ns ? now - neighbours->surveyed_ns : 0;

	if (!period_ns)
		neighbours->pressure_folder = find_pressure_folder(game_pid);
	neighbours->surveyed_ns = now;
	survey_pressure(neighbours, !period_ns);
	survey_polled_threads(neighbours->tasks, period_ns);
	proc_list(0, &neighbours->pids);
	for (size_t i = 0; i < neighbours->pids.count; i++)
		if (!map_get(&neighbours->tasks->processes, neighbours->pids.items[i]))
			survey_process(neighbours, neighbours->pids.items[i], period_ns);
}

void neighbours_rest(struct neighbours *neighbours)
{
	map_clear(&neighbours->usage, free);
	free(neighbours->pids.items);
	free(neighbours->pressure_folder);
	neighbours->tasks->disk_waited = false;
	*neighbours = (struct neighbours){ neighbours->tasks };
}
