// SPDX-License-Identifier: GPL-2.0
/*
 * A timer on each CPU samples whichever target it interrupts. Stopping it at every switch would
 * cost more than the samples do, so it runs on until it finds no target. The next one restarts it.
 */
#include <linux/siphash.h>
#include <linux/smp.h>

#include "event.h"
#include "stacks.h"

/* @now is on the session's clock. Any program of the session can write anything to the deadline. */
u64 katra_overdue_ns(const struct katra_session *session, u64 now)
{
	u64 due = READ_ONCE(session->user.lanes[0].shared->frame_due);

	return due ? katra_elapsed(session, due, now) : 0;
}

static ktime_t next_sample(struct katra_stack_cpu *cpu, u64 now)
{
	/* The kernel's own generators take locks that must not nest in the scheduler's. */
	u32 random = hsiphash_2u32(now, cpu->cpu, &(hsiphash_key_t) {});

	return katra_schedule_next(&cpu->schedule, now,
				   katra_overdue_ns(cpu->session, katra_now(cpu->session)), random);
}

static bool target_runs(struct katra_session *session)
{
	return READ_ONCE(session->recording) && current->mm &&
	       (session->system_wide || katra_targets_find(&session->targets, current));
}

static enum hrtimer_restart sample(struct hrtimer *timer)
{
	struct katra_stack_cpu *cpu = container_of(timer, struct katra_stack_cpu, timer);

	/* The timer of a CPU that goes offline moves to another. */
	if (cpu->cpu != smp_processor_id() || !target_runs(cpu->session)) {
		WRITE_ONCE(cpu->armed, false);
		return HRTIMER_NORESTART;
	}
	katra_stack_take(cpu->session, KATRA_KIND_STACK_SAMPLE,
			 katra_schedule_weight(&cpu->schedule, ktime_get_ns()));
	/* From now: however slow the machine, the task gets to run between two samples. */
	hrtimer_set_expires(timer, next_sample(cpu, ktime_get_ns()));
	return HRTIMER_RESTART;
}

void katra_sampler_arm(struct katra_stack_cpu *cpu)
{
	if (READ_ONCE(cpu->armed))
		return;
	WRITE_ONCE(cpu->armed, true);
	hrtimer_start(&cpu->timer, next_sample(cpu, ktime_get_ns()), HRTIMER_MODE_ABS_PINNED_HARD);
}

void katra_sampler_init(struct katra_stack_cpu *cpu)
{
	hrtimer_setup(&cpu->timer, sample, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
}

static void arm_here(void *data)
{
	struct katra_session *session = data;

	if (target_runs(session))
		katra_sampler_arm(this_cpu_ptr(session->stacks->cpus));
}

/* For targets that are on a CPU already. The lock holds back the session's stop. */
void katra_sampler_arm_all(struct katra_session *session)
{
	lockdep_assert_held(&katra_lock);
	if (session->recording && katra_stacks_started(session))
		on_each_cpu(arm_here, session, true);
}
