// SPDX-License-Identifier: GPL-2.0
/* Copies the current task's registers and stack into this CPU's lane, often from an interrupt. */
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "event.h"
#include "registers.h"
#include "stacks.h"

/* Of a stack whose top is unknown, such as a fiber's: other memory may follow it without a gap. */
#define UNBOUNDED_MAX SZ_16K

/* A top further away than any stack is long belongs to another stack. */
#define STACK_MOST SZ_8M

/* A new thread may pop its arguments, and so have its first frame above where it started. */
#define TOP_SLACK 64

/*
 * Not copy_from_user_nofault(), which does not tell how far it came, and on early 6.1 kernels takes
 * vmalloc's lock to check the destination.
 */
size_t katra_peek(void *to, unsigned long from, size_t size)
{
	const void __user *user = (const void __user *)from;
	size_t left;

	if (!__access_ok(user, size))
		return 0;
	barrier_nospec();
	pagefault_disable();
	left = raw_copy_from_user(to, user, size);
	pagefault_enable();
	return size - left;
}

static void plan_native(struct katra_stack_plan *plan, const struct katra_task *entry,
			struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs), end = sp + UNBOUNDED_MAX;
	unsigned long tls = katra_thread_pointer(regs), first = READ_ONCE(current->mm->start_stack);

	if (first - sp < STACK_MOST)
		end = first + sizeof(long);
	else if (entry->stack_top + TOP_SLACK - sp < STACK_MOST)
		end = entry->stack_top + TOP_SLACK;
	else if (tls - sp < STACK_MOST)
		end = tls;	/* C libraries put a thread's control block above its stack */
	plan->parts[KATRA_PART_STACK].start = sp;
	plan->parts[KATRA_PART_STACK].end = end;
}

static u32 part_size(const struct katra_stack_plan *plan, int part)
{
	return ALIGN(min_t(unsigned long, plan->parts[part].end - plan->parts[part].start,
			   KATRA_PART_MAX), 8);
}

/* A large local array leaves untouched pages in a stack. Returns the length without a last gap. */
static u32 copy_part(void *to, unsigned long from, u32 size)
{
	u32 at = 0, length = 0;

	while (at < size) {
		u32 copied = katra_peek(to + at, from + at, size - at);

		if (copied) {
			memset(to + length, 0, at - length);
			length = at + copied;
		}
		at += copied;
		at += PAGE_SIZE - offset_in_page(from + at);
	}
	return ALIGN_DOWN(length, 8);
}

static bool may_take(struct katra_session *session, struct pt_regs *regs)
{
	/* In an exec the registers are the old program's, and the memory may be the new one's. */
	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING) ||
	    current->in_execve || !user_mode(regs) || !katra_can_unwind(regs))
		return false;
	return session->owner.privileged ||
	       (katra_task_dumpable(current) && katra_may_read(session->cred, current_real_cred()));
}

static void fill_parts(struct katra_stack_record *record, const struct katra_stack_plan *plan)
{
	u32 size = sizeof(*record);
	int i;

	for (i = 0; i < KATRA_PARTS; i++) {
		u32 length = copy_part((void *)record + size, plan->parts[i].start,
				       part_size(plan, i));

		record->parts[i].address = plan->parts[i].start;
		record->parts[i].size = length;
		record->parts[i].pad = 0;
		size += length;
	}
	record->link = plan->link;
	record->size = size;
}

/* The recorder cannot write to the lane, so what is stored there can be read back. */
void katra_stack_take(struct katra_session *session, enum katra_kind kind, u64 value_ns)
{
	const struct katra_lane_writer *lane = &session->stacks->ring.lanes[smp_processor_id()];
	struct katra_task *entry = katra_recorded(session, current), *leader;
	struct pt_regs *regs = task_pt_regs(current);
	struct katra_stack_record *record;
	u32 room = sizeof(*record), head;
	struct katra_stack_plan plan = {};
	u64 now = katra_now(session);
	int i;

	lockdep_assert_irqs_disabled();
	if (!entry || !may_take(session, regs))
		return;
	plan_native(&plan, entry, regs);
	katra_wine_plan(&plan, regs);
	for (i = 0; i < KATRA_PARTS; i++)
		room += part_size(&plan, i);
	record = (void *)katra_lane_reserve(lane, room, &head);
	if (!record)
		return;

	leader = katra_targets_find(&session->targets, current->group_leader);
	record->mappings = leader ? katra_mapper_serial(session->stacks->mapper, leader) : 0;
	if (!record->mappings) {
		katra_lane_drop(lane);
		return;
	}
	record->kind = kind;
	record->time = now;
	record->value_ns = value_ns;
	record->tid = entry->tid;
	record->pid = entry->pid;
	katra_save_registers(record, regs);
	fill_parts(record, &plan);
	katra_lane_commit(lane, head - (room - record->size));
}
