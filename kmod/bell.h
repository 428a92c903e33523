/* SPDX-License-Identifier: GPL-2.0 */
/* Wakes a recorder from a long sleep, once for each time that it has asked. */
#ifndef _KATRA_BELL_H
#define _KATRA_BELL_H

#include <linux/irq_work.h>
#include <linux/wait.h>

enum katra_bell_state {
	KATRA_BELL_OFF,
	KATRA_BELL_ARMED,
	KATRA_BELL_RUNG,
};

struct katra_bell {
	atomic_t state;
	struct irq_work work;	/* a probe may hold the scheduler's locks, and cannot wake */
	wait_queue_head_t *wait;
};

void katra_bell_init(struct katra_bell *bell, wait_queue_head_t *wait);

/* Once nothing can ring it any more. */
void katra_bell_destroy(struct katra_bell *bell);

/* In any context. */
static inline void katra_bell_ring(struct katra_bell *bell)
{
	/* Every record of a filling lane comes here, so the first test leaves the line shared. */
	if (atomic_read(&bell->state) == KATRA_BELL_ARMED &&
	    atomic_cmpxchg(&bell->state, KATRA_BELL_ARMED, KATRA_BELL_RUNG) == KATRA_BELL_ARMED)
		irq_work_queue(&bell->work);
}

static inline void katra_bell_arm(struct katra_bell *bell)
{
	atomic_set(&bell->state, KATRA_BELL_ARMED);
}

static inline bool katra_bell_has_rung(const struct katra_bell *bell)
{
	return atomic_read(&bell->state) == KATRA_BELL_RUNG;
}

#endif /* _KATRA_BELL_H */
