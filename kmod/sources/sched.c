// SPDX-License-Identifier: GPL-2.0
/* Switches and wakeups that touch a target, where a long wait was, and the CPUs' frequencies. */
#include <linux/ctype.h>
#include <linux/kallsyms.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>

#include "event.h"
#include "probes.h"
#include "stacks/stacks.h"

static_assert(KSYM_SYMBOL_LEN <= KATRA_STRING_MAX);

/* The same on i386 and arm. */
#define COMPAT_SCHED_YIELD 158
#define COMPAT_FUTEX 240
#define COMPAT_FUTEX_TIME64 422

/* The function at @address; NULL if it has no name, or is the scheduler's. */
static const struct katra_site *find_site(struct katra_session *session, unsigned long address)
{
	struct katra_cpu *cpu = this_cpu_ptr(session->cpus);
	struct katra_site *site = &cpu->sites[hash_long(address, KATRA_CACHE_BITS)];
	u64 key;

	if (site->address == address)
		return site->key ? site : NULL;
	key = katra_hash(cpu->text, sprint_symbol_no_offset(cpu->text, address));
	/* Without a symbol the text is the address itself, which must not leave the kernel. */
	if (isdigit(cpu->text[0]) || strstr(cpu->text, "schedule"))
		key = 0;
	else if (!katra_write_string(session, cpu->text, key))
		return NULL;
	*site = (struct katra_site) { address, key, strstarts(cpu->text, "balance_dirty_pages") };
	return key ? site : NULL;
}

/* @task is about to run, so its stack stands still as it was when it blocked. */
static noinline void write_wait_site(struct katra_session *session, struct task_struct *task,
				     u32 tid, u64 waited_ns)
{
	struct katra_named_payload named = { .value = waited_ns };
	unsigned long addresses[KATRA_STACK_DEPTH];
	unsigned int i, count = katra_save_stack(task, addresses);
	const struct katra_site *site = NULL;

	for (i = 0; i < count && !site; i++)
		site = find_site(session, addresses[i]);
	if (!site)
		return;
	named.key = site->key;
	katra_write(session, KATRA_INSTANT_WORD(WAIT_SITE, NAMED, 0, sizeof(named)), tid, &named);
	if (site->throttles_writes)
		katra_write_dirty_writer(session, tid);
}

static u8 state_left_in(struct task_struct *prev, bool preempt, unsigned int prev_state)
{
	BUILD_BUG_ON(TASK_REPORT_IDLE != 1 << (KATRA_STATE_IDLE - 1));

	/* A pending signal keeps a task runnable although it had asked to sleep. */
	if (preempt || task_is_running(prev))
		return KATRA_STATE_RUNNABLE;
	return __task_state_index(prev_state, prev->exit_state);
}

static bool is_futex(int syscall, bool compat)
{
	if (syscall == __NR_futex_waitv)
		return true;
	return compat ? syscall == COMPAT_FUTEX || syscall == COMPAT_FUTEX_TIME64 :
			syscall == __NR_futex;
}

static bool is_routine(struct katra_session *session, struct katra_task *entry, u64 waited_ns,
		       u64 now)
{
	struct katra_futex_wait wait = { entry->futex_sp, waited_ns };

	if (!wait.sp || katra_overdue_ns(session, now))
		return false;
	wait.ended = ktime_get_mono_fast_ns();
	return katra_routine_skips(&entry->routine, &wait,
				   &this_cpu_ptr(session->cpus)->routine_paid_until);
}

static void describe_leaving(struct katra_switch_payload *payload, struct katra_task *entry,
			     struct task_struct *prev)
{
	bool compat = katra_in_compat_syscall(prev);
	int syscall;

	payload->flags |= KATRA_SWITCH_PREV_TARGET;
	payload->minor_faults = prev->min_flt - entry->minor_faults;
	entry->minor_faults = prev->min_flt;
	entry->futex_sp = 0;
	if (prev->flags & KATRA_PF_NO_USER_CODE)
		return;
	syscall = syscall_get_nr(prev, task_pt_regs(prev));
	if (payload->state == KATRA_STATE_RUNNABLE) {
		if (syscall == (compat ? COMPAT_SCHED_YIELD : __NR_sched_yield))
			payload->flags |= KATRA_SWITCH_YIELDED;
		return;
	}
	payload->syscall = clamp_t(int, syscall, -1, S16_MAX);
	if (compat)
		payload->flags |= KATRA_SWITCH_COMPAT;
	if (payload->state == KATRA_STATE_SLEEPING && is_futex(syscall, compat))
		entry->futex_sp = user_stack_pointer(task_pt_regs(prev));
	if (syscall < 0 && prev->in_iowait)
		entry->fault_stage = KATRA_FAULT_WAITED;
}

/* Deadline tasks have -1. */
static u8 priority(const struct task_struct *task)
{
	return max(task->prio, 0);
}

/* The arguments of sched_switch, and the tasks' entries if they have any. */
struct task_switch {
	struct task_struct *prev, *next;
	struct katra_task *from, *to;
	unsigned int prev_state;
	bool preempt;
};

static void write_switch(struct katra_session *session, const struct task_switch *change)
{
	struct task_struct *prev = change->prev, *next = change->next;
	struct katra_task *from = katra_admit(session, change->from);
	struct katra_task *to = katra_admit(session, change->to);
	struct katra_switch_payload payload = { .syscall = -1 };
	u64 now, waited_ns;
	u32 tid;

	if (!from && !to)
		return;
	tid = from ? from->tid : katra_bystander(session, prev);
	payload.next_tid = to ? to->tid : katra_bystander(session, next);
	if (tid != KATRA_TID_OTHER) {
		payload.state = state_left_in(prev, change->preempt, change->prev_state);
		payload.flags = (change->preempt ? KATRA_SWITCH_PREEMPTED : 0) |
				(prev->in_iowait ? KATRA_SWITCH_IOWAIT : 0);
		payload.prev_prio = priority(prev);
	}
	if (payload.next_tid != KATRA_TID_OTHER)
		payload.next_prio = priority(next);
	if (to)
		payload.flags |= KATRA_SWITCH_NEXT_TARGET;

	now = katra_now(session);
	if (from) {
		describe_leaving(&payload, from, prev);
		from->blocked_time = payload.state == KATRA_STATE_RUNNABLE ? 0 : now;
	}
	katra_write_at(session, now, KATRA_INSTANT_WORD(CONTEXT_SWITCH, SWITCH, 0, sizeof(payload)),
		       tid, &payload);

	if (!to || !to->blocked_time)
		return;
	/* During a pause the task may have run, and blocked somewhere else. */
	waited_ns = katra_elapsed(session,
				  max(to->blocked_time, READ_ONCE(session->recording_since)), now);
	to->blocked_time = 0;
	if (waited_ns < KATRA_LONG_WAIT_NS)
		return;
	to->undescribed = is_routine(session, to, waited_ns, now);
	if (!to->undescribed)
		write_wait_site(session, next, to->tid, waited_ns);
}

static noinline void see_switch(struct katra_session *session, struct task_switch *change)
{
	if (READ_ONCE(session->recording)) {
		if (unlikely(session->system_wide)) {
			change->from = change->from ?: katra_follow_stranger(session, change->prev);
			change->to = change->to ?: katra_follow_stranger(session, change->next);
		}
		write_switch(session, change);
	}
	if (katra_stacks_started(session))
		katra_stacks_switch(session, change->preempt, change->from, change->to);
}

/* The scheduler calls this with interrupts off. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct katra_session *session = data;
	struct katra_task *from = katra_targets_find(&session->targets, prev);
	struct katra_task *to = katra_targets_find(&session->targets, next);

	__this_cpu_write(session->cpus->completion.span, 0);
	if (from || to || session->system_wide) {
		struct task_switch change = { prev, next, from, to, prev_state, preempt };

		see_switch(session, &change);
	}
}

static noinline void write_wakeup(struct katra_session *session, struct task_struct *task)
{
	/* In an interrupt, current is a bystander. */
	struct katra_task *waker = in_task() ? katra_recorded(session, current) : NULL;
	struct katra_task *woken = katra_recorded(session, task);
	struct {
		u64 causes[2];
		struct katra_wakeup_payload wakeup;
	} body = {};
	u32 tid = KATRA_TID_IDLE;

	if (!waker && !woken)
		return;
	if (in_task())
		tid = waker ? waker->tid : katra_bystander(session, current);
	else if (in_hardirq())
		body.wakeup.context = KATRA_CONTEXT_HARDIRQ;
	else
		body.wakeup.context = KATRA_CONTEXT_SOFTIRQ;
	body.wakeup.woken_tid = woken ? woken->tid : katra_bystander(session, task);
	body.wakeup.last_cpu = task_cpu(task);
	if (woken && task->in_iowait)
		body.causes[0] = katra_block_waker(session);

	if (body.causes[0])
		katra_write(session, KATRA_INSTANT_WORD(SCHEDULER_WAKEUP, WAKEUP, KATRA_HAS_CAUSES,
							sizeof(body)), tid, &body);
	else
		katra_write(session, KATRA_INSTANT_WORD(SCHEDULER_WAKEUP, WAKEUP, 0,
							sizeof(body.wakeup)), tid, &body.wakeup);
}

static __always_inline bool concerns(struct katra_session *session, struct task_struct *one,
				     struct task_struct *other)
{
	return READ_ONCE(session->recording) &&
	       (katra_targets_find(&session->targets, one) ||
		katra_targets_find(&session->targets, other) || session->system_wide);
}

static void probe_waking(void *data, struct task_struct *task)
{
	struct katra_session *session = data;
	unsigned long flags;

	/* A task that wakes itself was never asleep. */
	if (task == current || !concerns(session, task, current))
		return;
	local_irq_save(flags);
	write_wakeup(session, task);
	local_irq_restore(flags);
}

static void probe_frequency(void *data, unsigned int khz, unsigned int cpu)
{
	struct katra_raw_frequency payload = { .khz = khz, .cpu = cpu };
	struct katra_session *session = data;
	unsigned long flags;

	if (!READ_ONCE(session->recording))
		return;
	local_irq_save(flags);
	katra_write(session, KATRA_BODY_WORD(KATRA_KIND_CPU_FREQUENCY, KATRA_PHASE_COUNTER,
					     KATRA_PAYLOAD_RAW, 0, sizeof(payload)),
		    KATRA_TID_IDLE, &payload);
	local_irq_restore(flags);
}

KATRA_PROBE(on_switch, sched_switch, probe_switch);
KATRA_PROBE(on_waking, sched_waking, probe_waking);
KATRA_PROBE(on_frequency, cpu_frequency, probe_frequency);

const struct katra_source katra_sched_source = {
	.name = "scheduler",
	.groups = KATRA_GROUP_SCHED,
	.probes = { &on_switch, &on_waking },
};

const struct katra_source katra_cpufreq_source = {
	.name = "cpu_frequency",
	.groups = KATRA_GROUP_SCHED,
	.probes = { &on_frequency },
};
