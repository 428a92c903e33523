/* SPDX-License-Identifier: MIT */
/* The processes and threads that the observer knows, by their ids in the recorder's namespace. */
#ifndef KATRA_RECORD_OBSERVE_TASKS_H
#define KATRA_RECORD_OBSERVE_TASKS_H

#include "record/observe/files.h"
#include "record/observe/outbox.h"
#include "record/observe/procfs.h"

struct process {
	uint32_t pid;
	uint32_t traced_pid; /* see struct task */
	bool foreign; /* it lives in another pid namespace */
	bool polled; /* perf events do not follow it */
	uint32_t code_serial; /* changes when its code may have */
	size_t tasks;
	struct mapped_files files;
};

enum task_state {
	TASK_UNSEEN,
	TASK_RUNNING, /* a polled one may really be waiting for a CPU */
	TASK_RUNNABLE,
	TASK_BLOCKED
};

/* How a blocked thread waits. */
struct sighting {
	struct katra_switch_payload how;
	struct entry_point entry; /* its sp is 0 if unknown */
	char site[128]; /* empty if unknown */
};

/* A thread has got a CPU after a wait, and its wakeup is still to be written. */
struct arrival {
	uint64_t time; /* or 0 */
	uint16_t cpu;
	uint32_t turns; /* on a CPU, with that one */
	uint64_t requeued_ns; /* between those turns */
};

struct task {
	struct thread_id id;
	/* Shims know only the ids of their own namespace, so those are the ones in the trace. */
	uint32_t traced_tid;
	struct process *process;
	char name[KATRA_COMM_SIZE];
	enum task_state state;
	uint64_t since_ns; /* in that state */
	uint16_t cpu;
	uint32_t minor_faults; /* since it last left a CPU */

	/* The last look at it in /proc. */
	uint64_t looked_ns;
	uint64_t asleep_ns; /* when it was last known not to be ready to run */
	uint64_t active_ns; /* when it was last known to have run */
	struct times times;
	struct entry_point entry; /* its sp is 0 unless a stack is still to be copied */

	/* Only of one that perf follows. */
	uint64_t blocked_ns; /* when its last wait began, or 0 after a sample or a major fault */
	uint64_t sampled_ns;
	uint64_t faulted_ns;
	struct arrival arrival;

	/* Only of a polled one. */
	struct sighting
		sighting; /* of its last wait; without the entry, whose stack has been copied */
	uint64_t all_minor_faults;
	int64_t unwritten_ns; /* that it has run, beyond what its events say */
	uint64_t unreported_ns; /* that it has run since the last survey */
};

struct tasks {
	struct outbox *outbox;
	struct map processes;
	struct map threads;
	uint32_t code_serial;
	bool disk_waited; /* a thread was seen to wait uninterruptibly; the reader clears it */
	bool wakeups_owed; /* a thread may have an arrival */
};

void tasks_free(struct tasks *tasks);

/* @parent may be NULL. A process lasts until its last task is removed. */
struct process *process_add(struct tasks *tasks, uint32_t pid, const struct process *parent);
struct task *task_add(struct tasks *tasks, struct process *process, uint32_t tid);
void task_remove(struct tasks *tasks, struct task *task);

static inline void process_code_changed(struct tasks *tasks, struct process *process)
{
	process->code_serial = ++tasks->code_serial;
}

/* An event of the task's, on its CPU. */
static inline struct ktr_event task_event(const struct task *task, enum katra_kind kind,
					  uint64_t time)
{
	return (struct ktr_event){
		.time = time, .tid = task->traced_tid, .cpu = task->cpu, .kind = kind
	};
}

/* The same for a record of the stack ring. */
static inline struct katra_stack_record task_stack(const struct task *task, enum katra_kind kind,
						   uint64_t time, uint64_t value_ns)
{
	return (struct katra_stack_record){ .kind = kind,
					    .time = time,
					    .value_ns = value_ns,
					    .tid = task->traced_tid,
					    .pid = task->id.pid,
					    .mappings = task->process->code_serial };
}

/* Writes one of the task_* events. */
void task_announce(struct tasks *tasks, const struct task *task, enum katra_kind kind,
		   uint64_t time, uint32_t parent_tid);

/*
 * Each writes a switch or a wakeup, and sets the task's state. The change really came @earlier_ns
 * before @time, which had been written already when that was found out.
 */
void task_leave_cpu(struct tasks *tasks, struct task *task, uint64_t time, uint64_t earlier_ns,
		    struct katra_switch_payload how);
void task_wake(struct tasks *tasks, struct task *task, uint64_t time, uint64_t earlier_ns);
void task_get_cpu(struct tasks *tasks, struct task *task, uint64_t time);

/* A wakeup on @cpu that leaves the state alone, as later changes have been written already. */
void task_write_wakeup(struct tasks *tasks, const struct task *task, uint16_t cpu, uint64_t time,
		       uint64_t earlier_ns);

#endif
