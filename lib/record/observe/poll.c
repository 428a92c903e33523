// SPDX-License-Identifier: MIT
#include "record/observe/poll.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "record/observe/waits.h"
#include "util/clock.h"

/* With this many processes, those that have exited are looked for. */
#define SWEEP_AT 256

/* Leaves room for a look's own events, which come first. */
#define AFTER_LOOK_NS NS_PER_US

/* A running thread's sum is behind by a tick at most. */
#define TICK_MAX_NS (10 * NS_PER_MS)

static const struct katra_switch_payload preempted = { .syscall = KATRA_SYSCALL_UNKNOWN };
static const struct katra_switch_payload unseen = { .syscall = -1, .state = KATRA_STATE_UNSEEN };

void poller_free(struct poller *poller)
{
	free(poller->pids.items);
	free(poller->tids.items);
}

void poller_sweep(struct poller *poller)
{
	size_t kept = 0;

	for (size_t i = 0; i < poller->pids.count; i++)
		if (!kill((pid_t)poller->pids.items[i], 0) || errno != ESRCH)
			poller->pids.items[kept++] = poller->pids.items[i];
	poller->pids.count = kept;
}

void poller_admit(struct poller *poller, uint32_t pid)
{
	if (map_get(&poller->tasks->processes, pid))
		return;
	for (size_t i = 0; i < poller->pids.count; i++)
		if (poller->pids.items[i] == pid)
			return;
	if (poller->pids.count >= SWEEP_AT)
		poller_sweep(poller);
	if (poller->pids.count < POLLED_THREADS_MAX)
		*vector_add(&poller->pids) = pid;
	else
		poller->crowded = true;
}

static void stop_polling(struct tasks *tasks, struct task *task)
{
	if (task->state != TASK_UNSEEN)
		task_leave_cpu(tasks, task, task->looked_ns + AFTER_LOOK_NS, 0, unseen);
}

/* It was blocked, and has since been woken: the wait comes first, and its run ends at @end. */
static void write_return(struct tasks *tasks, struct task *task, uint64_t start, uint64_t end,
			 uint64_t queued_ns)
{
	uint64_t run_ns = MIN((uint64_t)MAX(task->unwritten_ns, 0), end - start);
	uint64_t arrival = end - run_ns, woken;

	queued_ns = MIN(queued_ns, excess(arrival, task->asleep_ns));
	woken = MAX(arrival - queued_ns, start);
	task_wake(tasks, task, woken, queued_ns - (arrival - woken));
	task_get_cpu(tasks, task, arrival);
	task->unwritten_ns -= (int64_t)run_ns;
}

/* It was running, or ready to: any wait for a CPU comes first. Returns when its run ends. */
static uint64_t write_run(struct tasks *tasks, struct task *task, uint64_t start, uint64_t end,
			  uint64_t queued_ns, bool goes_on)
{
	uint64_t run_ns = MIN((uint64_t)MAX(task->unwritten_ns, 0), end - start);
	uint64_t arrival = MIN(start + queued_ns, end - (goes_on ? 0 : run_ns));
	uint64_t earlier_ns = MIN(queued_ns - (arrival - start), excess(start, task->since_ns));

	if (queued_ns) {
		task_leave_cpu(tasks, task, start, earlier_ns, preempted);
		task_get_cpu(tasks, task, arrival);
	}
	task->unwritten_ns += (int64_t)earlier_ns;
	run_ns = goes_on ? end - arrival : MIN((uint64_t)MAX(task->unwritten_ns, 0), end - arrival);
	task->unwritten_ns -= (int64_t)run_ns;
	return arrival + run_ns;
}

/* @times are the sums as of the look that has just been made. */
static void write_changes(struct tasks *tasks, struct task *task, uint64_t start,
			  const struct times *times, const struct sighting *sighting)
{
	uint64_t end = MAX(task->looked_ns, start),
		 queued_ns = times->queued_ns - task->times.queued_ns;
	bool runs = sighting->how.state == KATRA_STATE_RUNNABLE;

	task->unwritten_ns += (int64_t)(times->run_ns - task->times.run_ns);
	task->unreported_ns += times->run_ns - task->times.run_ns;
	if (task->state == TASK_BLOCKED)
		write_return(tasks, task, start, end, queued_ns);
	else
		end = write_run(tasks, task, start, end, queued_ns, runs);
	/* More than a tick's worth was time that the host took, or short waits between two looks.
	 */
	task->unwritten_ns = MAX(task->unwritten_ns, runs ? -(int64_t)TICK_MAX_NS : 0);
	if (!runs)
		task_leave_cpu(tasks, task, end, 0, sighting->how);
}

/* The analysis takes a first look to speak for the time before it, unless it is told not to. */
static void write_first(struct poller *poller, struct task *task, const struct sighting *sighting)
{
	struct tasks *tasks = poller->tasks;

	if (poller->late && sighting->how.state == KATRA_STATE_RUNNABLE)
		task_leave_cpu(tasks, task, task->looked_ns, 0, unseen);
	task->unwritten_ns = 0;
	task->minor_faults = 0;
	if (sighting->how.state == KATRA_STATE_RUNNABLE)
		task_get_cpu(tasks, task, task->looked_ns);
	else
		task_leave_cpu(tasks, task, task->looked_ns, 0, sighting->how);
}

static void take_standing(struct tasks *tasks, struct task *task, const struct standing *standing)
{
	task->minor_faults += standing->minor_faults - task->all_minor_faults;
	task->all_minor_faults = standing->minor_faults;
	task->cpu = standing->cpu;
	if (!memcmp(task->name, standing->name, sizeof(task->name)))
		return;
	memcpy(task->name, standing->name, sizeof(task->name));
	task_announce(tasks, task, KATRA_KIND_TASK_NAME, task->looked_ns, 0);
}

/* Returns false if the thread has gone. */
static bool look_at(struct poller *poller, struct task *task)
{
	struct tasks *tasks = poller->tasks;
	uint64_t start = task->looked_ns + AFTER_LOOK_NS;
	struct standing standing;
	struct sighting sighting;
	struct times times;

	if (!proc_times(task->id, &times))
		return false;
	/* Most threads sleep through a look, and cost this one read. */
	if (task->sighting.how.state != KATRA_STATE_RUNNABLE &&
	    !memcmp(&times, &task->times, sizeof(times))) {
		task->looked_ns = monotonic_ns();
		if (task->state == TASK_UNSEEN) {
			write_first(poller, task, &task->sighting);
			wait_write(tasks, task, &task->sighting);
		} else {
			wait_confirm(task);
		}
		return true;
	}
	if (!proc_standing(task->id, &standing) || standing.state == KATRA_STATE_ZOMBIE ||
	    standing.state == KATRA_STATE_DEAD)
		return false;
	sighting = wait_sight(task, standing.state);
	if (standing.state != KATRA_STATE_RUNNABLE && !proc_times(task->id, &times))
		return false;
	task->looked_ns = monotonic_ns();
	task->active_ns = task->looked_ns;
	take_standing(tasks, task, &standing);
	if (task->state == TASK_UNSEEN)
		write_first(poller, task, &sighting);
	else
		write_changes(tasks, task, start, &times, &sighting);
	task->times = times;
	if (task->state == TASK_BLOCKED)
		wait_write(tasks, task, &sighting);
	task->sighting = sighting;
	task->sighting.entry.sp = 0;
	return true;
}

static void find_new_threads(struct poller *poller, uint32_t pid, size_t *count)
{
	struct tasks *tasks = poller->tasks;
	struct process *process = map_get(&tasks->processes, pid);

	if ((process && !process->polled) || !proc_list(pid, &poller->tids))
		return;
	for (size_t i = 0; i < poller->tids.count; i++) {
		uint32_t tid = poller->tids.items[i];

		if (map_get(&tasks->threads, tid))
			continue;
		if (*count >= POLLED_THREADS_MAX) {
			poller->crowded = true;
			return;
		}
		process = process ?: process_add(tasks, pid, NULL);
		process->polled = true;
		task_add(tasks, process, tid);
		++*count;
	}
}

typedef VECTOR(struct task *) task_vector;

static task_vector polled_tasks(const struct tasks *tasks)
{
	task_vector polled = { 0 };

	map_for_each(&tasks->threads, slot)
		if (((struct task *)slot->value)->process->polled)
			*vector_add(&polled) = slot->value;
	return polled;
}

void poller_look(struct poller *poller)
{
	struct tasks *tasks = poller->tasks;
	task_vector polled;
	size_t count = 0;

	map_for_each(&tasks->processes, slot)
		if (((struct process *)slot->value)->polled)
			count += ((struct process *)slot->value)->tasks;
	/* The threads of a process that has been swept are still to be found gone. */
	if (!count && !poller->pids.count)
		return;
	for (size_t i = 0; i < poller->pids.count; i++)
		find_new_threads(poller, poller->pids.items[i], &count);
	polled = polled_tasks(tasks);
	for (size_t i = 0; i < polled.count; i++) {
		if (!look_at(poller, polled.items[i])) {
			stop_polling(tasks, polled.items[i]);
			task_remove(tasks, polled.items[i]);
		}
	}
	free(polled.items);
}

/* Nothing tells when a polled process loads a library. */
void poller_rest(struct poller *poller)
{
	task_vector polled = polled_tasks(poller->tasks);

	for (size_t i = 0; i < polled.count; i++) {
		stop_polling(poller->tasks, polled.items[i]);
		process_code_changed(poller->tasks, polled.items[i]->process);
	}
	free(polled.items);
}
