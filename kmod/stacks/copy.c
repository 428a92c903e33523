// SPDX-License-Identifier: GPL-2.0
/* Copies the current task's registers and stack into this CPU's lane, often from an interrupt. */
#include <linux/highmem.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>
#include <asm/syscall.h>

#include "compat.h"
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
 * Not copy_from_user_nofault(), which would also read a device's memory. A GPU's may lie beside a
 * stack, is slow enough to hold interrupts off for long, and its registers act when they are read.
 */
size_t katra_peek(void *to, unsigned long from, size_t size)
{
	struct page *page;
	size_t done = 0;

	pagefault_disable();
	while (done < size && get_user_page_fast_only(from + done, 0, &page)) {
		size_t offset = offset_in_page(from + done);
		size_t length = min_t(size_t, size - done, PAGE_SIZE - offset);

		memcpy_from_page(to + done, page, offset, length);
		put_page(page);
		done += length;
	}
	pagefault_enable();
	return done;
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

static bool may_read(const struct katra_session *session)
{
	return katra_task_dumpable(current) && katra_may_read(session->cred, current_real_cred());
}

/* Whether the owner could get at this process's files by other means, for writing too. */
static bool owns_process(const struct katra_session *session)
{
	return !session->owner.privileged || cap_raised(session->owner.caps, CAP_SYS_ADMIN) ||
	       (uid_eq(current_euid(), session->owner.uid) && may_read(session));
}

/* A system-wide session has not met a first thread that has slept since before it began. */
static struct katra_task *find_leader(struct katra_session *session)
{
	struct katra_task *leader = katra_targets_find(&session->targets, current->group_leader);

	if (!leader && session->system_wide)
		leader = katra_follow_stranger(session, current->group_leader);
	return leader;
}

static bool may_take(struct katra_session *session, struct pt_regs *regs)
{
	/* In an exec the registers are the old program's, and the memory may be the new one's. */
	if (!current->mm || current->flags & (KATRA_PF_NO_USER_CODE | PF_EXITING) ||
	    current->in_execve || !user_mode(regs) || !katra_can_unwind(regs))
		return false;
	return session->owner.privileged || may_read(session);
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

/* In the sampler's interrupt. @regs are those of the task's user mode. */
static void find_activity(struct katra_stack_record *record, struct pt_regs *regs)
{
	struct pt_regs *interrupted = get_irq_regs();
	int syscall = syscall_get_nr(current, regs);
	u8 code[KATRA_CODE_AROUND];

	if (!interrupted)
		return;
	if (user_mode(interrupted)) {
		if (katra_peek(code, instruction_pointer(regs) - 4, sizeof(code)) == sizeof(code) &&
		    katra_is_spin_hint(code))
			record->activity = KATRA_ACTIVITY_SPIN;
	} else if (syscall < 0) {
		record->activity = KATRA_ACTIVITY_KERNEL;
	} else {
		record->activity = katra_in_compat_syscall(current) ?
				   KATRA_ACTIVITY_COMPAT_SYSCALL : KATRA_ACTIVITY_SYSCALL;
		record->syscall = syscall;
	}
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

	leader = find_leader(session);
	record->mappings = leader ? katra_mapper_serial(session->stacks->mapper, leader,
							owns_process(session)) : 0;
	if (!record->mappings) {
		katra_lane_drop(lane);
		return;
	}
	record->kind = kind;
	record->time = now;
	record->value_ns = value_ns;
	record->tid = entry->tid;
	record->pid = entry->pid;
	record->activity = KATRA_ACTIVITY_USER;
	record->syscall = 0;
	if (kind == KATRA_KIND_STACK_SAMPLE)
		find_activity(record, regs);
	katra_save_registers(record, regs);
	fill_parts(record, &plan);
	katra_lane_commit(lane, head - (room - record->size));
}
