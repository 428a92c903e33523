// SPDX-License-Identifier: MIT
#include "record/observe/wakeups.h"

#include "util/clock.h"

void wakeup_note_arrival(struct tasks *tasks, struct task *task, uint64_t time)
{
	if (task->state == TASK_RUNNABLE && task->arrival.time) {
		task->arrival.turns++;
		task->arrival.requeued_ns += excess(time, task->since_ns);
	} else if (task->state == TASK_BLOCKED && task->looked_ns > task->since_ns &&
		   task->looked_ns < time) {
		task->arrival = (struct arrival){ .time = time, .cpu = task->cpu, .turns = 1 };
		tasks->wakeups_owed = true;
	}
}

/* The kernel also adds a part of a wait to the sum when it moves the thread to another queue. */
static bool has_moved(const struct task *task)
{
	struct standing standing;

	return !proc_standing(task->id, &standing) || standing.cpu != task->cpu;
}

/* If the sum may hold waits that perf has not told of yet, all time off a CPU is left out. */
static uint64_t time_queued(const struct task *task)
{
	const struct arrival *arrival = &task->arrival;
	uint64_t later_ns = arrival->requeued_ns;
	struct times times;

	if (!proc_times(task->id, &times))
		return 0;
	if (times.turns != task->times.turns + arrival->turns || has_moved(task))
		later_ns = MAX(later_ns, excess(monotonic_ns() - arrival->time,
						times.run_ns - task->times.run_ns));
	return MIN(excess(times.queued_ns - task->times.queued_ns, later_ns),
		   excess(arrival->time, task->asleep_ns));
}

void wakeup_settle(struct tasks *tasks, struct task *task)
{
	uint64_t queued_ns = task->arrival.time ? time_queued(task) : 0;

	/* It must sort before the switch, which has been written. */
	if (queued_ns)
		task_write_wakeup(tasks, task, task->arrival.cpu, task->arrival.time - 1,
				  queued_ns - 1);
	task->arrival.time = 0;
}

void wakeups_settle(struct tasks *tasks)
{
	if (!tasks->wakeups_owed)
		return;
	tasks->wakeups_owed = false;
	map_for_each(&tasks->threads, slot)
		wakeup_settle(tasks, slot->value);
}
