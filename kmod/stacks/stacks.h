/* SPDX-License-Identifier: GPL-2.0 */
/*
 * User stacks, for the recorder to unwind:
 *   sampler.c   when a running thread's stack is taken
 *   source.c    the scheduler's probe, the ends of waits, and setting up
 *   copy.c      which bytes are taken, and whose
 *   wine.c      the same for a Windows thread
 *   mappings.c  where each process has code
 */
#ifndef _KATRA_STACKS_H
#define _KATRA_STACKS_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include <katra/stacks.h>

#include "schedule.h"
#include "session.h"

/* Used by its own CPU alone, with interrupts off. */
struct katra_stack_cpu {
	struct katra_session *session;
	int cpu;

	struct hrtimer timer;
	bool armed;		/* another CPU clears it, if the timer has moved there */
	struct katra_schedule schedule;

	struct irq_work wait_work;
	struct task_struct *waiter;	/* only ever compared */
	u64 waiting_since;
	u64 paid_until;			/* short waits have used their allowance up to here */
};

struct katra_stacks {
	struct katra_ring_memory ring;
	struct katra_stack_cpu __percpu *cpus;
	struct katra_mapper *mapper;
	bool started;		/* the source runs, and will cancel the timers when it stops */
};

/* For a caller that may race with the ring's creation. NULL if there is none. */
static inline struct katra_stacks *katra_session_stacks(struct katra_session *session)
{
	/* Pairs with the release in source.c. */
	return smp_load_acquire(&session->stacks);
}

/* For probes and running sessions: the pointer is set before either exists. */
static inline bool katra_stacks_started(const struct katra_session *session)
{
	return session->stacks && READ_ONCE(session->stacks->started);
}

/* source.c. Setting up needs katra_session.setup, and is undone once the probes have stopped. */
int katra_stacks_create(struct katra_session *session, struct katra_stack_ring *args);
void katra_stacks_destroy(struct katra_session *session);

/* At a switch, once its event is written. A task that is no target has NULL for its entry. */
void katra_stacks_switch(struct katra_session *session, bool preempt, struct katra_task *from,
			 struct katra_task *to);

/* With interrupts off, in the task that faulted. */
void katra_stacks_fault_ends(struct katra_session *session, u64 duration_ns);

/* sampler.c. The first two need interrupts off. */
void katra_sampler_arm(struct katra_stack_cpu *cpu);
u64 katra_overdue_ns(const struct katra_session *session, u64 now);
void katra_sampler_init(struct katra_stack_cpu *cpu);
void katra_sampler_arm_all(struct katra_session *session);

/* copy.c. With interrupts off: takes the current task's stack, if the owner may see it. */
void katra_stack_take(struct katra_session *session, enum katra_kind kind, u64 value_ns);

/* The addresses to copy for each part of a record. */
struct katra_stack_plan {
	struct {
		unsigned long start;
		unsigned long end;
	} parts[KATRA_PARTS];
	enum katra_stack_link link;
};

/* Reads the current task's memory without waiting. Returns how much it could. */
size_t katra_peek(void *to, unsigned long from, size_t size);

/* wine.c */
#ifdef CONFIG_X86_64
void katra_wine_plan(struct katra_stack_plan *plan, struct pt_regs *regs);
#else
static inline void katra_wine_plan(struct katra_stack_plan *plan, struct pt_regs *regs)
{
}
#endif

/* mappings.c */
struct katra_mapper *katra_mapper_new(void);
void katra_mapper_flush(struct katra_mapper *mapper);
void katra_mapper_free(struct katra_mapper *mapper);
u32 katra_mapper_serial(struct katra_mapper *mapper, struct katra_task *leader, bool owned);
int katra_mapper_next(struct katra_mapper *mapper, struct katra_mappings *args);
int katra_mapper_open(struct katra_mapper *mapper, u32 index);

#endif /* _KATRA_STACKS_H */
