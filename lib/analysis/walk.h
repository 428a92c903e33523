/* SPDX-License-Identifier: MIT */
/* Follows a frame's critical path back from its present, and gives each step a cause. */
#ifndef KATRA_ANALYSIS_WALK_H
#define KATRA_ANALYSIS_WALK_H

#include "analysis/timeline.h"

#define CHAIN_MAX 24

/* A stretch of the path. Its stints last until the timeline next changes. */
struct step {
	uint64_t start;
	uint64_t end;
	enum cause cause;
	bool idle; /* nothing ran: this may be slack */
	bool in_present; /* the presenting thread was in the present call */
	uint32_t tid; /* the thread at the end of the chain */
	unsigned int depth;
	/* Whose call names the cause: less than depth when that call waited for helpers. */
	unsigned int blamed;
	/* From the presenting thread on. chain[depth] is NULL where the trace has nothing. */
	const struct stint *chain[CHAIN_MAX];
};

typedef void step_visitor(void *context, const struct step *step);

/* What a walk needs to know of a frame. */
struct route {
	uint64_t start;
	uint64_t end;
	uint64_t head; /* the presenting thread's last stint */
	uint32_t tid;
};

/*
 * Gives @visit steps that tile the route, latest first. Each stint costs one of @credit; when
 * that runs out, the rest of the route is unknown.
 */
void walk(const struct timeline *timeline, const struct route *route, uint64_t *credit,
	  step_visitor *visit, void *context);

/* classify.c. @caller is the wait further up the chain whose call this thread serves, or NULL. */
bool should_follow(const struct stint *wait, const struct stint *caller);
bool timed_out(const struct stint *wait);

/*
 * Where relay.c finds no signaller, the best guess is that whatever last woke wineserver was
 * awaited all along. It serves everyone, so its earlier idle waits say nothing.
 */
static inline bool relays(const struct stint *stint, const struct stint *caller)
{
	return unlikely(stint->flags & IS_SERVER) && stint->state == THREAD_BLOCKED &&
	       !(stint->flags & WAIT_STOPPED) && !(caller && caller->owner.role == ROLE_SERVER) &&
	       (syscalls[stint->syscall].class == SYSCALL_TIMED || !(stint->flags & IS_WATCHED));
}

/* Sets @for_caller if the cause is that of the caller's call. */
enum cause classify(const struct stint *stint, const struct stint *caller, bool in_fault,
		    bool *for_caller);

#endif
