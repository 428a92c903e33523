/* SPDX-License-Identifier: MIT */
/* A syscall that nothing else makes, so that a test can count it in the kernel's lanes. */
#ifndef KATRA_SELFTESTS_MARKER_H
#define KATRA_SELFTESTS_MARKER_H

#include <sys/syscall.h>
#include <unistd.h>

#include "collect.h"

#define MARKER 0x6b61

static inline void make_marker(void)
{
	syscall(SYS_getpriority, MARKER, 0);
}

static inline bool is_marker(const struct ktr_event *event)
{
	return event->origin == KTR_FROM_KERNEL && event->kind == KATRA_KIND_SYSCALL &&
	       event->phase == KATRA_PHASE_BEGIN && event->payload->as_raw.a == SYS_getpriority &&
	       event->payload->as_raw.c == MARKER;
}

#endif
