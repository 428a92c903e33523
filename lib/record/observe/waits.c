// SPDX-License-Identifier: MIT
#include "record/observe/waits.h"

#include <string.h>

#include "record/observe/memory.h"
#include "record/observe/registers.h"
#include "record/observe/wine.h"
#include "util/clock.h"

#define STACK_SIZE (32U << 10)

/* The others are copied next time, if they still wait. */
#define STACKS_IN_A_LOOK 16

/* /proc does not show the kernel's iowait flag. These are the functions that sleep with it. */
static bool is_io_site(const char *site)
{
	static const char *const parts[] = {
		"folio_wait",	  "folio_lock",	 "wait_on_page", "lock_page",
		"wait_on_buffer", "lock_buffer", "submit_bio",	 "blk_",
		"_dio_",	  "direct_IO",	 "rq_qos",	 "swap_read",
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(site, parts[i]))
			return true;
	return false;
}

static bool is_32_bit(const struct entry_point *entry)
{
	return entry->sp <= UINT32_MAX && entry->pc <= UINT32_MAX;
}

struct sighting wait_sight(const struct task *task, enum katra_task_state state)
{
	struct sighting sighting = { .how = { .syscall = KATRA_SYSCALL_UNKNOWN, .state = state } };

	if (state == KATRA_STATE_RUNNABLE)
		return sighting;
	if (proc_entry_point(task->id, &sighting.entry)) {
		sighting.how.syscall =
			(int16_t)MAX(MIN(sighting.entry.syscall, KATRA_SYSCALL_UNKNOWN), -1);
		sighting.how.flags = is_32_bit(&sighting.entry) ? KATRA_SWITCH_COMPAT : 0;
	}
	if (!proc_site(task->id, sighting.site, sizeof(sighting.site)))
		sighting.site[0] = '\0';
	if (state == KATRA_STATE_UNINTERRUPTIBLE && is_io_site(sighting.site))
		sighting.how.flags |= KATRA_SWITCH_IOWAIT;
	return sighting;
}

void wait_write(struct tasks *tasks, struct task *task, const struct sighting *sighting)
{
	tasks->disk_waited |= sighting->how.state == KATRA_STATE_UNINTERRUPTIBLE;
	if (sighting->site[0])
		outbox_add_named(tasks->outbox,
				 task_event(task, KATRA_KIND_WAIT_SITE, task->looked_ns),
				 sighting->site, excess(task->looked_ns, task->since_ns));
	if (tasks->outbox->session->stack_ring.base)
		task->entry = sighting->entry;
}

/* Its time lies well inside the wait, as a stack's time and an event's are converted apart. */
static void copy_stack(struct outbox *outbox, struct task *task)
{
	struct katra_stack_record *record =
		outbox_begin_stack(outbox, LANE_OF_WAITS, STACK_SIZE + WINE_PARTS_MAX);
	uint64_t now = monotonic_ns();
	struct times times;

	if (!record)
		return;
	*record = task_stack(task, KATRA_KIND_WAIT_STACK, now, now - task->since_ns);
	if (!registers_from_entry(record, is_32_bit(&task->entry), task->entry.sp, task->entry.pc))
		return;
	record->parts[KATRA_PART_STACK].size =
		copy_from_process(task->id.pid, record + 1, task->entry.sp, STACK_SIZE);
	wine_add_windows_side(record);
	if (!record->parts[KATRA_PART_STACK].size || !proc_times(task->id, &times) ||
	    times.turns != task->times.turns)
		return;
	outbox_end_stack(outbox, LANE_OF_WAITS, record);
	task->looked_ns = monotonic_ns();
}

/* A thread that takes part in frames has had many more turns than one that only stands by. */
static int by_turns(const void *left, const void *right)
{
	const struct task *const *a = left, *const *b = right;

	return ORDER((*b)->times.turns, (*a)->times.turns);
}

void waits_copy_stacks(struct tasks *tasks)
{
	VECTOR(struct task *) waiting = { 0 };

	map_for_each(&tasks->threads, slot)
		if (((struct task *)slot->value)->entry.sp)
			*vector_add(&waiting) = slot->value;
	vector_sort(&waiting, by_turns);
	for (size_t i = 0; i < MIN(waiting.count, STACKS_IN_A_LOOK); i++) {
		copy_stack(tasks->outbox, waiting.items[i]);
		waiting.items[i]->entry.sp = 0;
	}
	free(waiting.items);
}
