// SPDX-License-Identifier: GPL-2.0
/* A wait's stack is taken when it ends: its length is known then, so short waits cost nothing. */
#include <linux/log2.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "event.h"
#include "probes.h"
#include "stacks.h"

/* A late frame may be late by many waits that are too short to matter otherwise. */
#define SHORT_WAIT_NS (500 * NSEC_PER_USEC)

/* After this the program has stopped presenting, and each short wait is no longer news. */
#define OVERDUE_MOST_NS (250 * NSEC_PER_MSEC)

/* Each CPU takes the stacks of a hundred short waits at once, and of 500 a second. */
#define SHORT_WAIT_COST_NS (2 * NSEC_PER_MSEC)
#define SHORT_WAIT_SAVED_NS (200 * NSEC_PER_MSEC)

/* A run of short waits for a disk can fill a frame before it is overdue, so those always count. */
static bool deserves_stack(struct katra_session *session, u64 waited_ns, bool disk, u64 now)
{
	u64 overdue_ns;

	if (waited_ns < SHORT_WAIT_NS)
		return false;
	if (waited_ns >= KATRA_LONG_WAIT_NS)
		return true;
	overdue_ns = katra_overdue_ns(session, now);
	return (disk || (overdue_ns && overdue_ns < OVERDUE_MOST_NS)) &&
	       katra_afford(&this_cpu_ptr(session->stacks->cpus)->paid_until,
			    ktime_get_mono_fast_ns(), SHORT_WAIT_COST_NS, SHORT_WAIT_SAVED_NS);
}

void katra_stacks_fault_ends(struct katra_session *session, u64 duration_ns)
{
	if (deserves_stack(session, duration_ns, false, katra_now(session)))
		katra_stack_take(session, KATRA_KIND_WAIT_STACK, duration_ns);
}

/* Runs as soon as the switch is over. The task's user registers still show where it blocked. */
static void wait_has_ended(struct irq_work *work)
{
	struct katra_stack_cpu *cpu = container_of(work, struct katra_stack_cpu, wait_work);
	struct katra_session *session = cpu->session;

	if (cpu->waiter == current && READ_ONCE(session->recording))
		katra_stack_take(session, KATRA_KIND_WAIT_STACK,
				 katra_elapsed(session, cpu->waiting_since, katra_now(session)));
}

static void arrives(struct katra_session *session, struct katra_task *entry)
{
	struct katra_stack_cpu *cpu = this_cpu_ptr(session->stacks->cpus);
	u64 since = entry->waiting_since, now;

	if (!READ_ONCE(session->recording) || !entry->task->mm)
		return;
	katra_sampler_arm(cpu);
	if (!since || entry->undescribed)
		return;
	now = katra_now(session);
	since = max(since, READ_ONCE(session->recording_since));
	if (deserves_stack(session, katra_elapsed(session, since, now), entry->task->in_iowait,
			   now)) {
		cpu->waiting_since = since;
		/* The task's memory is not yet the CPU's. */
		cpu->waiter = entry->task;
		irq_work_queue(&cpu->wait_work);
	}
}

/* It keeps track of waits during a pause too. */
void katra_stacks_switch(struct katra_session *session, bool preempt, struct katra_task *from,
			 struct katra_task *to)
{
	if (from) {
		from->waiting_since = preempt || task_is_running(from->task) ? 0 :
									       katra_now(session);
		from->undescribed = false;
	}
	if (to)
		arrives(session, to);
}

/* The scheduler calls this with interrupts off. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct katra_session *session = data;

	katra_stacks_switch(session, preempt, katra_targets_find(&session->targets, prev),
			    katra_targets_find(&session->targets, next));
}

KATRA_PROBE(on_switch, sched_switch, probe_switch);

static int start_stacks(struct katra_session *session)
{
	WRITE_ONCE(session->stacks->started, true);
	return 0;
}

static void stop_stacks(struct katra_session *session)
{
	struct katra_stacks *stacks = session->stacks;
	int cpu;

	WRITE_ONCE(stacks->started, false);
	for_each_possible_cpu(cpu) {
		hrtimer_cancel(&per_cpu_ptr(stacks->cpus, cpu)->timer);
		irq_work_sync(&per_cpu_ptr(stacks->cpus, cpu)->wait_work);
	}
	katra_mapper_flush(stacks->mapper);
}

const struct katra_source katra_stack_source = {
	.name = "stacks",
	.groups = KATRA_GROUP_STACK,
	.probes = { &on_switch },
	.served_by = &katra_sched_source,
	.start = start_stacks,
	.stop = stop_stacks,
};

static void free_stacks(struct katra_stacks *stacks)
{
	if (stacks->mapper)
		katra_mapper_free(stacks->mapper);
	free_percpu(stacks->cpus);
	katra_ring_destroy(&stacks->ring);
	kfree(stacks);
}

static int allocate(struct katra_session *session, const struct cpumask *cpus, u32 lane_size)
{
	enum katra_clock clock = session->counter ? KATRA_CLOCK_COUNTER : KATRA_CLOCK_MONOTONIC;
	struct katra_stacks *stacks = kzalloc(sizeof(*stacks), GFP_KERNEL_ACCOUNT);
	int cpu, ret = -ENOMEM;

	if (!stacks)
		return ret;
	stacks->cpus = alloc_percpu_gfp(struct katra_stack_cpu, GFP_KERNEL_ACCOUNT);
	stacks->mapper = katra_mapper_new();
	if (stacks->cpus && stacks->mapper)
		ret = katra_ring_init(&stacks->ring, cpus, lane_size, clock);
	if (ret) {
		free_stacks(stacks);
		return ret;
	}
	katra_ring_set_bell(&stacks->ring, &session->bell, KATRA_STACK_WAKE_PART);
	for_each_possible_cpu(cpu) {
		struct katra_stack_cpu *each = per_cpu_ptr(stacks->cpus, cpu);

		each->session = session;
		each->cpu = cpu;
		each->wait_work = IRQ_WORK_INIT_HARD(wait_has_ended);
		katra_sampler_init(each);
	}
	/* Pairs with the acquire in katra_session_stacks(). */
	smp_store_release(&session->stacks, stacks);
	return 0;
}

static int charge_and_allocate(struct katra_session *session, const struct cpumask *cpus,
			       u32 lane_size)
{
	u64 bytes = katra_ring_bytes(cpus, lane_size);
	int ret = katra_quota_grow(session, bytes);

	if (ret)
		return ret;
	ret = allocate(session, cpus, lane_size);
	if (ret)
		katra_quota_shrink(session, bytes);
	return ret;
}

int katra_stacks_create(struct katra_session *session, struct katra_stack_ring *args)
{
	cpumask_var_t cpus;
	int ret;

	lockdep_assert_held(&session->setup);
	if (!(session->groups & KATRA_GROUP_STACK) || !is_power_of_2(args->lane_size) ||
	    args->lane_size < KATRA_STACK_LANE_MIN || args->lane_size > KATRA_LANE_MAX)
		return -EINVAL;
	if (session->stacks || READ_ONCE(session->state) != KATRA_SESSION_CREATED)
		return -EALREADY;
	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(cpus, cpu_online_mask);
	ret = charge_and_allocate(session, cpus, args->lane_size);
	free_cpumask_var(cpus);
	if (!ret)
		args->ring = session->stacks->ring.size;
	return ret;
}

void katra_stacks_destroy(struct katra_session *session)
{
	struct katra_stacks *stacks = session->stacks;

	if (!stacks)
		return;
	katra_quota_shrink(session, stacks->ring.size.table + stacks->ring.size.body);
	free_stacks(stacks);
}
