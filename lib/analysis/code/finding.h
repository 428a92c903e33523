/* SPDX-License-Identifier: MIT */
/* The code stage's way in: names the code behind a hitch's cause, and says when it is known code.
 */
#ifndef KATRA_ANALYSIS_CODE_FINDING_H
#define KATRA_ANALYSIS_CODE_FINDING_H

#include "analysis/blame/sentence.h"
#include "analysis/code/growth.h"

struct finding {
	struct suspect suspect;
	enum code_kind kind; /* of most of the growth; CODE_GAME unless it is known code */
	const struct ktr_module *module; /* where that known code lies, or NULL */
	bool recast; /* the cause that the path gave was really a compile */
	bool in_user; /* perf's samples show that most of the growth was the program's own work */
	bool in_kernel; /* most of the growth was the kernel's own work, ... */
	const char *syscall; /* ... in this call, if in any */
	bool unsampled; /* the trace has stacks, but none fell into this cause's time */
};

/*
 * Whether most of the cause's growth was a shader compiler's work, whatever call set it off. Then
 * the evidence is turned to the thread that did it.
 */
bool find_compiler(const struct inquiry *inquiry, struct evidence *evidence, uint64_t growth_ns,
		   struct finding *finding);

/* Sets the hitch's code. */
void find_code(const struct inquiry *inquiry, const struct evidence *evidence,
	       struct finding *finding, struct hitch *hitch);

/* Sets the finding's in_user, in_kernel and syscall. */
void find_kernel_time(const struct inquiry *inquiry, const struct evidence *evidence,
		      uint64_t growth_ns, struct finding *finding);

/* What a running thread did, in the place of "ran on the CPU". False if there is nothing to say. */
bool say_running(struct sentence *sentence, const struct evidence *evidence);

/* ", called from load_level (level.c:10)", after any other cause. */
void say_origin(struct sentence *sentence, const struct finding *finding);

/* " in Level::Stream", for a wait further up the chain. */
void say_wait_place(struct sentence *sentence, const struct interval *wait);

#endif
