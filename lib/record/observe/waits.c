// SPDX-License-Identifier: MIT
#include "record/observe/waits.h"

#include <string.h>

#include "record/observe/memory.h"
#include "record/observe/registers.h"
#include "record/observe/wine.h"
#include "util/clock.h"

#define STACK_SIZE (32U << 10)

/* A thread that has not run for this long is taken to sleep on, without a look. */
#define ACTIVE_NS (5 * NS_PER_S)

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

void wait_confirm(struct task *task)
{
	struct standing standing;
	uint64_t now = monotonic_ns();

	if (now > task->active_ns + ACTIVE_NS ||
	    (proc_standing(task->id, &standing) && standing.state != KATRA_STATE_RUNNABLE))
		task->asleep_ns = now;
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
	task->asleep_ns = task->looked_ns;
	tasks->disk_waited |= sighting->how.state == KATRA_STATE_UNINTERRUPTIBLE;
	if (sighting->site[0])
		outbox_add_named(tasks->outbox,
				 task_event(task, KATRA_KIND_WAIT_SITE, task->looked_ns),
				 sighting->site, excess(task->looked_ns, task->since_ns));
	if (tasks->outbox->session->stack_ring.base)
		task->entry = sighting->entry;
}

/* Returns the record for outbox_end_stack(), or NULL. The caller must check that it still holds. */
static struct katra_stack_record *copy_from_entry(struct outbox *outbox, const struct task *task,
						  const struct entry_point *entry,
						  enum katra_kind kind, uint64_t since_ns)
{
	struct katra_stack_record *record =
		outbox_begin_stack(outbox, LANE_OF_LOOKS, STACK_SIZE + WINE_PARTS_MAX);
	uint64_t now = monotonic_ns();

	if (!record)
		return NULL;
	*record = task_stack(task, kind, now, now - since_ns);
	if (!registers_from_entry(record, is_32_bit(entry), entry->sp, entry->pc))
		return NULL;
	record->parts[KATRA_PART_STACK].size =
		copy_from_process(task->id.pid, record + 1, entry->sp, STACK_SIZE);
	wine_add_windows_side(record);
	return record->parts[KATRA_PART_STACK].size ? record : NULL;
}

/* Its time lies well inside the wait, as a stack's time and an event's are converted apart. */
static void copy_stack(struct outbox *outbox, struct task *task)
{
	struct katra_stack_record *record =
		copy_from_entry(outbox, task, &task->entry, KATRA_KIND_WAIT_STACK, task->since_ns);
	struct times times;

	if (!record || !proc_times(task->id, &times) || times.turns != task->times.turns)
		return;
	outbox_end_stack(outbox, LANE_OF_LOOKS, record);
	task->looked_ns = monotonic_ns();
}

/* A program can have written anything into a slot. That only makes for a useless stack. */
static void sample_call(struct outbox *outbox, const struct task *task, uint64_t since_ns)
{
	const struct katra_call_slot *slot =
		katra_call_slot_of(outbox->session->shared, task->traced_tid);
	uint32_t number = load_acquire(&slot->number);
	struct katra_stack_record *record;
	struct entry_point entry;

	if (load_acquire(&slot->tid) != task->traced_tid)
		return;
	entry = (struct entry_point){ .sp = load_acquire(&slot->sp),
				      .pc = load_acquire(&slot->pc) - 1 };
	record = copy_from_entry(outbox, task, &entry, KATRA_KIND_STACK_SAMPLE, since_ns);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (!record || load_acquire(&slot->tid) != task->traced_tid ||
	    load_acquire(&slot->number) != number)
		return;
	record->activity = KATRA_ACTIVITY_KERNEL;
	outbox_end_stack(outbox, LANE_OF_LOOKS, record);
}

void waits_sample_calls(struct tasks *tasks, uint64_t since_ns)
{
	if (!tasks->outbox->session->stack_ring.base)
		return;
	map_for_each(&tasks->threads, slot)
		if (((const struct task *)slot->value)->state == TASK_RUNNING)
			sample_call(tasks->outbox, slot->value, since_ns);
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
