// SPDX-License-Identifier: MIT
#include "record/observe/tasks.h"

#include <string.h>

static void free_process(void *value)
{
	struct process *process = value;

	if (process)
		mapped_files_clear(&process->files);
	free(process);
}

void tasks_free(struct tasks *tasks)
{
	map_clear(&tasks->threads, free);
	map_clear(&tasks->processes, free_process);
}

static uint32_t traced_id(const struct process *process, uint32_t tid)
{
	if (process->foreign)
		proc_inner_id((struct thread_id){ process->pid, tid }, &tid);
	return tid;
}

struct process *process_add(struct tasks *tasks, uint32_t pid, const struct process *parent)
{
	struct process *process = map_get_or_add(&tasks->processes, pid, sizeof(*process));

	process->pid = pid;
	process->foreign = parent && parent->foreign;
	proc_is_foreign(pid, &process->foreign);
	process->traced_pid = traced_id(process, pid);
	if (parent)
		mapped_files_copy(&process->files, &parent->files);
	process_code_changed(tasks, process);
	return process;
}

struct task *task_add(struct tasks *tasks, struct process *process, uint32_t tid)
{
	struct task *task = xcalloc(1, sizeof(*task)), *stale = map_get(&tasks->threads, tid);

	*task = (struct task){
		{ process->pid, tid }, traced_id(process, tid), process, .cpu = KTR_NO_CPU
	};
	process->tasks++;
	if (stale)
		task_remove(tasks, stale);
	map_put(&tasks->threads, tid, task);
	return task;
}

void task_remove(struct tasks *tasks, struct task *task)
{
	if (!--task->process->tasks)
		free_process(map_remove(&tasks->processes, task->id.pid));
	free(map_remove(&tasks->threads, task->id.tid));
}

void task_announce(struct tasks *tasks, const struct task *task, enum katra_kind kind,
		   uint64_t time, uint32_t parent_tid)
{
	const struct process *process = task->process;
	union ktr_payload payload = { .as_task = { process->traced_pid, parent_tid } };
	struct ktr_event event = task_event(task, kind, time);

	payload.as_task.flags = KATRA_TASK_TARGET | (process->foreign ? KATRA_TASK_FOREIGN_NS : 0) |
				(process->polled ? KATRA_TASK_POLLED : KATRA_TASK_PERF);
	memcpy(payload.as_task.comm, task->name, sizeof(task->name));
	event.payload_type = KATRA_PAYLOAD_TASK;
	event.payload = &payload;
	outbox_add(tasks->outbox, &event);
}

static void set_state(struct task *task, enum task_state state, uint64_t time)
{
	task->state = state;
	task->since_ns = time;
	task->entry.sp = 0;
}

static void date_back(struct ktr_event *event, uint64_t earlier_ns)
{
	event->flags = earlier_ns ? KATRA_HAS_ESTIMATE : 0;
	event->estimate.cost_ns = earlier_ns;
}

/* Neither source knows the other task of a switch, nor any priority. */
static void write_switch(struct tasks *tasks, const struct task *task, struct ktr_event event,
			 struct katra_switch_payload change)
{
	union ktr_payload payload = { .as_switch = change };

	payload.as_switch.flags |= task->process->polled ? KATRA_SWITCH_POLLED : 0;
	payload.as_switch.prev_prio = payload.as_switch.next_prio = KATRA_PRIO_DEFAULT;
	event.payload_type = KATRA_PAYLOAD_SWITCH;
	event.payload = &payload;
	outbox_add(tasks->outbox, &event);
}

void task_leave_cpu(struct tasks *tasks, struct task *task, uint64_t time, uint64_t earlier_ns,
		    struct katra_switch_payload how)
{
	struct ktr_event event = task_event(task, KATRA_KIND_CONTEXT_SWITCH, time);

	how.flags |= KATRA_SWITCH_PREV_TARGET;
	how.minor_faults = task->minor_faults;
	task->minor_faults = 0;
	date_back(&event, earlier_ns);
	write_switch(tasks, task, event, how);
	set_state(task,
		  how.state == KATRA_STATE_RUNNABLE ? TASK_RUNNABLE :
		  how.state == KATRA_STATE_UNSEEN   ? TASK_UNSEEN :
						      TASK_BLOCKED,
		  time);
}

void task_write_wakeup(struct tasks *tasks, const struct task *task, uint16_t cpu, uint64_t time,
		       uint64_t earlier_ns)
{
	union ktr_payload payload = { .as_wakeup = { task->traced_tid, cpu,
						     KATRA_CONTEXT_UNKNOWN } };
	struct ktr_event event = task_event(task, KATRA_KIND_SCHEDULER_WAKEUP, time);

	event.tid = KATRA_TID_IDLE;
	event.cpu = cpu;
	event.payload_type = KATRA_PAYLOAD_WAKEUP;
	event.payload = &payload;
	date_back(&event, earlier_ns);
	outbox_add(tasks->outbox, &event);
}

void task_wake(struct tasks *tasks, struct task *task, uint64_t time, uint64_t earlier_ns)
{
	task_write_wakeup(tasks, task, task->cpu, time, earlier_ns);
	set_state(task, TASK_RUNNABLE, time);
}

void task_get_cpu(struct tasks *tasks, struct task *task, uint64_t time)
{
	struct ktr_event event = task_event(task, KATRA_KIND_CONTEXT_SWITCH, time);

	event.tid = KATRA_TID_IDLE;
	write_switch(tasks, task, event,
		     (struct katra_switch_payload){ task->traced_tid, -1,
						    .flags = KATRA_SWITCH_NEXT_TARGET });
	set_state(task, TASK_RUNNING, time);
}
