// SPDX-License-Identifier: MIT
/*
 * Switches between two tasks that are not recorded are missing from a trace. Where the task that
 * leaves a CPU is not the one that came last, nobody knows when either ran. A stand-in called
 * "not recorded" then takes the whole stretch, and the two tasks none of it.
 */
#include "views/export/cpus.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CPUS 1024 /* Perfetto's limit */

/* Each CPU has its own stand-ins, as a task runs in one place at a time. */
#define GAP_TID(cpu) (VIEWER_SPARE_IDS + (cpu))
#define STRANGER_TID(cpu) (VIEWER_SPARE_IDS + MAX_CPUS + (cpu))

struct cpu {
	bool started;
	bool target; /* the running task's every switch is recorded */
	uint64_t since;
	struct sched_task running;
};

struct task {
	uint16_t cpu; /* that it last came to */
	uint8_t priority;
	bool asleep;
	uint64_t left_at;
	bool has_early_wakeup;
	struct sched_wakeup early_wakeup;
};

struct cpus {
	struct tracks *tracks;
	struct cpu cpus[MAX_CPUS];
	struct map tasks;
};

struct cpus *cpus_new(struct tracks *tracks)
{
	struct cpus *cpus = xcalloc(1, sizeof(*cpus));

	cpus->tracks = tracks;
	return cpus;
}

static struct task *task_of(struct cpus *cpus, uint32_t tid)
{
	struct task *task = map_get(&cpus->tasks, tid);

	if (!task) {
		task = xcalloc(1, sizeof(*task));
		task->priority = KATRA_PRIO_DEFAULT;
		map_put(&cpus->tasks, tid, task);
	}
	return task;
}

static struct sched_task identify(struct cpus *cpus, uint32_t tid, unsigned int cpu,
				  uint8_t priority)
{
	const struct ktr_thread *thread = ktr_thread(cpus->tracks->reader, tid);
	struct sched_task task = { tid, priority };

	if (tid >= VIEWER_SPARE_IDS)
		return (struct sched_task){ STRANGER_TID(cpu), priority, "another user" };
	if (tid == KATRA_TID_IDLE)
		return (struct sched_task){ tid, priority, "swapper" };
	/* Only a thread with a track is shown in its process, with its states. */
	if (thread && thread->pid)
		tracks_thread(cpus->tracks, thread->pid, tid);
	tracks_thread_name(cpus->tracks, tid, task.name);
	return task;
}

static bool is_running(struct cpus *cpus, uint32_t tid)
{
	return tid != KATRA_TID_IDLE && cpus->cpus[task_of(cpus, tid)->cpu].running.tid == tid;
}

static void write_switch(struct cpus *cpus, const struct sched_switch *change, bool next_is_target)
{
	struct cpu *cpu = &cpus->cpus[change->cpu];

	*cpu = (struct cpu){ true, next_is_target, change->time, change->next };
	task_of(cpus, change->next.tid)->cpu = change->cpu;
	viewer_switch(cpus->tracks->viewer, change);
}

/* A switch that the trace does not have. The viewers have no state for "unknown". */
static void bridge(struct cpus *cpus, unsigned int cpu, uint64_t time, struct sched_task next)
{
	struct sched_switch change = { .time = time,
				       .cpu = cpu,
				       .state = KATRA_STATE_SLEEPING,
				       .prev = cpus->cpus[cpu].running,
				       .next = next };

	if (cpus->cpus[cpu].started && change.prev.tid != next.tid)
		write_switch(cpus, &change, false);
}

/* What ran on @number is known to have run until @time only if it is a target. */
static void open_gap(struct cpus *cpus, unsigned int number, uint64_t time)
{
	const struct cpu *cpu = &cpus->cpus[number];

	bridge(cpus, number, cpu->target ? MAX(time, cpu->since) : cpu->since,
	       (struct sched_task){ GAP_TID(number), KATRA_PRIO_DEFAULT, "not recorded" });
}

static void leave_other_cpu(struct cpus *cpus, uint32_t tid, unsigned int here)
{
	unsigned int there = task_of(cpus, tid)->cpu;

	if (is_running(cpus, tid) && there != here)
		open_gap(cpus, there, 0);
}

/*
 * A wakeup can come while its thread is still on the way out, and viewers ignore it then. If the
 * thread slept and no other wakeup came, that one was the real one.
 */
static void settle_early_wakeup(struct cpus *cpus, struct task *task, uint64_t time)
{
	if (task->has_early_wakeup && task->asleep && task->left_at + 1 < time) {
		task->early_wakeup.time = task->left_at + 1;
		viewer_wakeup(cpus->tracks->viewer, &task->early_wakeup);
	}
	task->has_early_wakeup = false;
}

static bool from_scheduler(const struct ktr_event *event, enum katra_payload_type type)
{
	return event->origin == KTR_FROM_KERNEL && event->payload_type == type &&
	       event->cpu < MAX_CPUS;
}

bool cpus_add_switch(struct cpus *cpus, const struct ktr_event *event)
{
	const struct katra_switch_payload *payload = &event->payload->as_switch;
	struct sched_switch change = { .time = event->time, .cpu = event->cpu };
	struct task *prev, *next;

	/* Estimates would put several threads on one CPU at once. */
	if (!from_scheduler(event, KATRA_PAYLOAD_SWITCH) || payload->flags & KATRA_SWITCH_POLLED)
		return false;
	change.state = payload->state <= KATRA_STATE_IDLE ? payload->state : KATRA_STATE_SLEEPING;
	change.preempted = payload->flags & KATRA_SWITCH_PREEMPTED;
	change.io_wait = payload->flags & KATRA_SWITCH_IOWAIT;
	change.prev = identify(cpus, event->tid, event->cpu, payload->prev_prio);
	change.next = identify(cpus, payload->next_tid, event->cpu, payload->next_prio);
	leave_other_cpu(cpus, change.prev.tid, event->cpu);
	leave_other_cpu(cpus, change.next.tid, event->cpu);
	if (cpus->cpus[event->cpu].running.tid != change.prev.tid) {
		open_gap(cpus, event->cpu, 0);
		bridge(cpus, event->cpu, event->time, change.prev);
	}
	prev = task_of(cpus, change.prev.tid);
	prev->left_at = event->time;
	prev->asleep = change.state != KATRA_STATE_RUNNABLE && !change.preempted;
	next = task_of(cpus, change.next.tid);
	next->priority = change.next.priority;
	settle_early_wakeup(cpus, next, event->time);
	write_switch(cpus, &change, payload->flags & KATRA_SWITCH_NEXT_TARGET);
	return true;
}

bool cpus_add_wakeup(struct cpus *cpus, const struct ktr_event *event)
{
	const struct katra_wakeup_payload *payload = &event->payload->as_wakeup;
	struct sched_wakeup wakeup = { .time = event->time, .cpu = event->cpu };
	const struct ktr_thread *thread;
	struct task *task;

	if (!from_scheduler(event, KATRA_PAYLOAD_WAKEUP))
		return false;
	/* Any other task would seem to wait for a CPU until it next meets a target. */
	thread = ktr_thread(cpus->tracks->reader, payload->woken_tid);
	if (payload->woken_tid >= VIEWER_SPARE_IDS ||
	    (thread && !(thread->flags & KATRA_TASK_TARGET)))
		return true;
	task = task_of(cpus, payload->woken_tid);
	wakeup.target_cpu = MIN(payload->last_cpu, MAX_CPUS - 1);
	wakeup.waker = identify(cpus, event->tid, event->cpu, KATRA_PRIO_DEFAULT);
	wakeup.woken = identify(cpus, payload->woken_tid, event->cpu, task->priority);
	task->has_early_wakeup = is_running(cpus, payload->woken_tid);
	if (task->has_early_wakeup)
		task->early_wakeup = wakeup;
	else
		viewer_wakeup(cpus->tracks->viewer, &wakeup);
	return true;
}

void cpus_forget(struct cpus *cpus, unsigned int cpu, uint64_t time)
{
	for (unsigned int number = 0; number < MAX_CPUS; number++) {
		if (cpu == number || cpu == KTR_NO_CPU)
			open_gap(cpus, number, time);
	}
}

void cpus_finish(struct cpus *cpus, uint64_t time)
{
	for (unsigned int number = 0; number < MAX_CPUS; number++) {
		if (cpus->cpus[number].running.tid != KATRA_TID_IDLE)
			open_gap(cpus, number, time);
		bridge(cpus, number, MAX(time, cpus->cpus[number].since),
		       identify(cpus, KATRA_TID_IDLE, number, KATRA_PRIO_DEFAULT));
	}
	map_clear(&cpus->tasks, free);
	free(cpus);
}
