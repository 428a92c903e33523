// SPDX-License-Identifier: GPL-2.0
#include <linux/poll.h>

#include "bell.h"

static void wake_recorder(struct irq_work *work)
{
	struct katra_bell *bell = container_of(work, struct katra_bell, work);

	wake_up_interruptible_poll(bell->wait, EPOLLPRI);
}

void katra_bell_init(struct katra_bell *bell, wait_queue_head_t *wait)
{
	atomic_set(&bell->state, KATRA_BELL_OFF);
	init_irq_work(&bell->work, wake_recorder);
	bell->wait = wait;
}

void katra_bell_destroy(struct katra_bell *bell)
{
	irq_work_sync(&bell->work);
}
