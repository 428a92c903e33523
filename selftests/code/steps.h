/* SPDX-License-Identifier: MIT */
/* What the stepper writes and the judge reads: a process's mappings, then its samples. */
#ifndef KATRA_SELFTESTS_STEPS_H
#define KATRA_SELFTESTS_STEPS_H

#include "code/unwind.h"

#define STEP_STACK_SIZE (32 << 10)

struct steps_header {
	uint64_t pid;
	uint64_t maps_size; /* the text of /proc/PID/maps follows */
	uint64_t vdso_size; /* and then the vDSO */
};

/* A call that the thread is in, or the place where a signal or the sample has stopped it. */
struct call {
	uint64_t address;
	uint64_t sp;
	uint64_t exact;
};

/* The bytes of the stack, the link and the outer stack follow, then the calls, outermost first. */
struct step {
	struct unwind_sample sample;
	uint64_t calls;
};

#endif
