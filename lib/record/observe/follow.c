// SPDX-License-Identifier: MIT
#include "record/observe/follow.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/observe/registers.h"
#include "record/observe/waits.h"
#include "record/observe/wakeups.h"
#include "record/observe/wine.h"
#include "util/clock.h"

/* No fault runs for longer, to map the pages that a disk has read or to decompress them. */
#define FAULT_WORK_NS (10 * NS_PER_MS)

/* The others are looked at next time, so that a crowd of threads cannot make one look long. */
#define WAITS_IN_A_LOOK 128

struct fork_record {
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct name_record {
	uint32_t pid, tid;
	char name[];
};

struct map_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	char path[];
};

struct sample_record {
	struct perf_origin origin;
	uint64_t abi;
	uint64_t registers[__builtin_popcountll(SAMPLED_REGISTERS)];
	uint64_t room;
	char stack[]; /* and after its room, a word that says how much of it is used */
};

static struct task *add_task(struct tasks *tasks, struct thread_id id, const struct task *parent)
{
	struct process *process = map_get(&tasks->processes, id.pid);

	if (!process)
		process = process_add(tasks, id.pid, parent ? parent->process : NULL);
	return task_add(tasks, process, id.tid);
}

/* The command's first thread has no record of a fork, and another's may have been lost. */
static struct task *task_of(struct tasks *tasks, struct thread_id id, uint64_t time)
{
	struct task *task = map_get(&tasks->threads, id.tid);
	struct standing standing;

	if (task && task->id.pid == id.pid)
		return task;
	task = add_task(tasks, id, NULL);
	if (proc_standing(id, &standing))
		memcpy(task->name, standing.name, sizeof(task->name));
	task_announce(tasks, task, KATRA_KIND_TASK_NAME, time, 0);
	return task;
}

static void on_fork(struct tasks *tasks, const struct task *parent, const struct fork_record *fork,
		    uint64_t time)
{
	struct task *task = add_task(tasks, (struct thread_id){ fork->pid, fork->tid }, parent);

	memcpy(task->name, parent->name, sizeof(task->name));
	task->cpu = parent->cpu;
	task->state = TASK_RUNNABLE;
	task_announce(tasks, task, KATRA_KIND_TASK_FORK, time, parent->traced_tid);
}

static void on_exit_record(struct tasks *tasks, struct task *task, uint64_t time)
{
	wakeup_settle(tasks, task);
	task_announce(tasks, task, KATRA_KIND_TASK_EXIT, time, 0);
	task_leave_cpu(tasks, task, time, 0,
		       (struct katra_switch_payload){ .syscall = -1, .state = KATRA_STATE_DEAD });
	task_remove(tasks, task);
}

static void on_name(struct tasks *tasks, const struct perf_record *record, uint64_t time)
{
	const struct name_record *name = (const void *)(record->header + 1);
	struct task *task = task_of(tasks, (struct thread_id){ name->pid, name->tid }, time);
	bool exec = record->header->misc & PERF_RECORD_MISC_COMM_EXEC;

	snprintf(task->name, sizeof(task->name), "%s", name->name);
	task_announce(tasks, task, exec ? KATRA_KIND_TASK_EXEC : KATRA_KIND_TASK_NAME, time,
		      exec ? task->traced_tid : 0);
	if (exec)
		mapped_files_clear(&task->process->files);
}

static void on_map(struct tasks *tasks, struct process *process, const struct perf_record *record)
{
	const struct map_record *map = (const void *)(record->header + 1);
	bool file = map->path[0] == '/' && map->path[1] != '/';

	mapped_files_add(&process->files, map->start, map->size, map->offset,
			 file ? map->path : NULL);
	if (!(record->header->misc & PERF_RECORD_MISC_MMAP_DATA))
		process_code_changed(tasks, process);
}

static void on_switch(struct tasks *tasks, struct task *task, uint16_t misc, uint64_t time)
{
	struct katra_switch_payload how = { .syscall = KATRA_SYSCALL_UNKNOWN };

	if (misc & PERF_RECORD_MISC_SWITCH_OUT) {
		if (!(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) {
			wakeup_settle(tasks, task);
			how.state = KATRA_STATE_SLEEPING;
			task->blocked_ns = task->asleep_ns = task->active_ns = time;
		}
		task_leave_cpu(tasks, task, time, 0, how);
		return;
	}
	wakeup_note_arrival(tasks, task, time);
	task_get_cpu(tasks, task, time);
}

/*
 * perf tells only when a fault ends. It began with the thread's last wait, if that is just over.
 * Faults on compressed swap never wait, and get the time between them unless a sample fell there.
 */
static uint64_t fault_length(const struct task *task, uint64_t time)
{
	if (task->blocked_ns && time - task->since_ns < FAULT_WORK_NS)
		return time - task->blocked_ns;
	if (!task->blocked_ns && time - task->faulted_ns < FAULT_WORK_NS &&
	    task->sampled_ns < MIN(task->faulted_ns, time - SAMPLE_PERIOD_NS))
		return time - task->faulted_ns;
	return 0;
}

static void on_major_fault(struct tasks *tasks, struct task *task, uint64_t address, uint64_t time)
{
	const struct mapped_file *file = mapped_files_find(&task->process->files, address);
	union ktr_payload payload = { .as_fault = { .duration_ns = fault_length(task, time) } };
	struct ktr_event event = task_event(task, KATRA_KIND_PAGE_FAULT, time);

	payload.as_fault.flags = KATRA_FAULT_MAJOR | (file ? 0 : KATRA_FAULT_ANONYMOUS);
	if (file) {
		payload.as_fault.file = outbox_text(tasks->outbox, file->path);
		payload.as_fault.offset =
			(address - file->start + file->offset) & -(uint64_t)getpagesize();
	}
	event.payload_type = KATRA_PAYLOAD_FAULT;
	event.payload = &payload;
	outbox_add(tasks->outbox, &event);
	task->blocked_ns = 0;
	task->faulted_ns = time;
}

/* The two events of faults share a buffer. Only a major one's sample has an address. */
static void on_fault(struct tasks *tasks, struct task *task, const struct perf_record *record,
		     uint64_t time)
{
	const struct {
		struct perf_event_header header;
		struct perf_origin origin;
		uint64_t address;
	} *fault = (const void *)record->header;

	if (fault->header.size == sizeof(*fault))
		on_major_fault(tasks, task, fault->address, time);
	else
		task->minor_faults += MINOR_FAULT_PERIOD;
}

static void on_sample(struct follower *follower, struct task *task,
		      const struct sample_record *sample, uint64_t time)
{
	struct outbox *outbox = follower->tasks->outbox;
	struct katra_stack_record *record;
	uint64_t used = 0;

	task->sampled_ns = time;
	task->blocked_ns = 0;
	if (sample->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	if (sample->room)
		memcpy(&used, sample->stack + sample->room, sizeof(used));
	used = MIN(used, sample->room) & ~7ULL;
	record = outbox_begin_stack(outbox, LANE_OF_SAMPLES, used + WINE_PARTS_MAX);
	if (!record)
		return;
	*record = task_stack(task, KATRA_KIND_STACK_SAMPLE, time, SAMPLE_PERIOD_NS);
	if (!registers_from_sample(record, sample->abi == PERF_SAMPLE_REGS_ABI_32,
				   sample->registers))
		return;
	record->parts[KATRA_PART_STACK].size = used;
	memcpy(record + 1, sample->stack, used);
	if (follower->overdue)
		wine_add_windows_side(record);
	outbox_end_stack(outbox, LANE_OF_SAMPLES, record);
}

static void on_record(void *context, const struct perf_record *record)
{
	struct follower *follower = context;
	struct tasks *tasks = follower->tasks;
	uint64_t time = record->origin.time + follower->time_offset_ns;
	const void *body = record->header + 1;
	struct task *task;

	/* A task that has been reaped has no id any more. */
	if ((int32_t)record->origin.tid <= 0)
		return;
	task = task_of(tasks, (struct thread_id){ record->origin.pid, record->origin.tid }, time);
	task->cpu = record->buffer->cpu;
	if (record->header->type == PERF_RECORD_SWITCH) {
		on_switch(tasks, task, record->header->misc, time);
		return;
	}
	if (task->state == TASK_UNSEEN)
		task_get_cpu(tasks, task, time);
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		if (record->buffer->has_stacks)
			on_sample(follower, task, body, time);
		else
			on_fault(tasks, task, record, time);
		break;
	case PERF_RECORD_MMAP:
		on_map(tasks, task->process, record);
		break;
	case PERF_RECORD_COMM:
		on_name(tasks, record, time);
		break;
	case PERF_RECORD_FORK:
		on_fork(tasks, task, body, time);
		break;
	case PERF_RECORD_EXIT:
		on_exit_record(tasks, task, time);
		break;
	}
}

static void on_loss(void *context, const struct perf_buffer *buffer, uint64_t count)
{
	struct follower *follower = context;

	if (buffer->has_stacks)
		outbox_lose_stacks(follower->tasks->outbox, count);
	else
		outbox_lose_events(follower->tasks->outbox, buffer->cpu, count);
}

void follow_until(struct follower *follower, uint64_t time)
{
	perf_read(&follower->perf, time - follower->time_offset_ns,
		  &(struct perf_reader){ on_record, on_loss, follower });
	wakeups_settle(follower->tasks);
}

static void look_at(struct tasks *tasks, struct task *task)
{
	union ktr_payload payload = { 0 };
	struct standing standing;
	struct ktr_event event;
	struct sighting sighting;
	struct times before;

	if (!proc_times(task->id, &before) || !proc_standing(task->id, &standing))
		return;
	sighting = wait_sight(task, standing.state);
	task->looked_ns = monotonic_ns();
	/* If it has run meanwhile, the parts may be of different waits. */
	if (!proc_times(task->id, &task->times) || task->times.turns != before.turns) {
		task->looked_ns = 0;
		return;
	}
	/* One that has been woken is still worth the look, for how long it then waits for a CPU. */
	if (standing.state == KATRA_STATE_RUNNABLE)
		return;
	event = task_event(task, KATRA_KIND_WAIT_STATE, task->looked_ns);
	payload.as_switch = sighting.how;
	event.payload_type = KATRA_PAYLOAD_SWITCH;
	event.payload = &payload;
	outbox_add(tasks->outbox, &event);
	wait_write(tasks, task, &sighting);
}

void follow_look(struct follower *follower)
{
	unsigned int looked = 0;

	map_for_each(&follower->tasks->threads, slot) {
		struct task *task = slot->value;

		if (task->process->polled || task->state != TASK_BLOCKED)
			continue;
		if (task->looked_ns > task->since_ns)
			wait_confirm(task);
		else if (looked++ < WAITS_IN_A_LOOK)
			look_at(follower->tasks, task);
	}
}
