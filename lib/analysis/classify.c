// SPDX-License-Identifier: MIT
/* The rules that give a stint its cause. */
#include "analysis/walk.h"

static const enum cause role_causes[] = {
	[ROLE_COMPILE] = CAUSE_PIPELINE_COMPILE,
	[ROLE_ALLOC] = CAUSE_GPU_ALLOC,
	[ROLE_GPU] = CAUSE_GPU_WAIT,
	[ROLE_PRESENT] = CAUSE_PACING,
	[ROLE_FILE] = CAUSE_FILE_IO,
	[ROLE_SERVER] = CAUSE_WINESERVER,
	[ROLE_RECLAIM] = CAUSE_RECLAIM,
};

static enum role role_of(const struct stint *stint)
{
	return stint ? stint->owner.role : ROLE_NONE;
}

static enum syscall_class class_of(const struct stint *stint)
{
	return syscalls[stint->syscall].class;
}

/* GPU drivers and io_uring set the kernel's iowait flag for waits that are on no disk. */
static bool waits_for_disk(const struct stint *wait)
{
	return (wait->flags & WOKEN_BY_COMPLETION) ||
	       ((wait->flags & WAIT_IO) && class_of(wait) != SYSCALL_DEVICE);
}

static bool sleeps(const struct stint *wait)
{
	return class_of(wait) == SYSCALL_SLEEP || wait->site_class == SITE_TIMER;
}

bool timed_out(const struct stint *wait)
{
	return (wait->flags & WAIT_TIMED_OUT) ||
	       ((wait->flags & WOKEN_BY_HARDIRQ) && class_of(wait) == SYSCALL_TIMED);
}

/* Whoever ends a sleep, a stop or a wait for hardware did not make it long. */
bool should_follow(const struct stint *wait, const struct stint *caller)
{
	if ((wait->flags & IS_SERVER) && role_of(caller) == ROLE_SERVER)
		return false;
	return !(wait->flags & WAIT_STOPPED) && !waits_for_disk(wait) && !sleeps(wait) &&
	       wait->site_class == SITE_OTHER && role_of(wait) != ROLE_RECLAIM &&
	       wait->owner.kind != KATRA_KIND_DMA_FENCE_WAIT;
}

/* Outside a request, an idle wineserver only keeps the time for a Windows wait. */
static enum cause classify_server(const struct stint *stint, const struct stint *caller)
{
	if (role_of(caller) == ROLE_SERVER)
		return CAUSE_WINESERVER;
	if (!(stint->flags & IS_WATCHED))
		return CAUSE_BLOCKED;
	if (stint->state == THREAD_UNKNOWN)
		return CAUSE_UNKNOWN;
	return timed_out(stint) ? CAUSE_SLEEP : CAUSE_WINESERVER;
}

/* Under a present, the process's own helpers are a software GPU; other processes display. */
static enum cause classify_help(const struct stint *stint, const struct stint *caller)
{
	if (role_of(caller) == ROLE_PRESENT && stint->pid == caller->pid &&
	    stint->state != THREAD_BLOCKED)
		return CAUSE_GPU_WAIT;
	return role_causes[role_of(caller)];
}

static enum cause classify_running(const struct stint *stint, const struct stint *caller,
				   bool *for_caller)
{
	if (role_of(stint))
		return role_of(stint) == ROLE_PRESENT ? CAUSE_CPU_WORK :
							role_causes[role_of(stint)];
	if (stint->flags & SPANS_LOST)
		return CAUSE_UNKNOWN;
	*for_caller = caller;
	return caller ? classify_help(stint, caller) : CAUSE_CPU_WORK;
}

/* What the kernel says of a wait, whatever call it was made in; else CAUSE_UNKNOWN. */
static enum cause kernel_reason(const struct stint *wait)
{
	bool hard = wait->flags & WAIT_UNINTERRUPTIBLE;

	if (wait->site_class == SITE_GPU || wait->owner.kind == KATRA_KIND_DMA_FENCE_WAIT)
		return CAUSE_GPU_WAIT;
	if (wait->site_class == SITE_DISPLAY)
		return CAUSE_PACING;
	if (waits_for_disk(wait))
		return class_of(wait) == SYSCALL_NONE ? CAUSE_PAGE_FAULT : CAUSE_FILE_IO;
	if (hard && class_of(wait) == SYSCALL_FILE && !(wait->flags & WOKEN_BY_HARDIRQ))
		return CAUSE_FILE_IO;
	return CAUSE_UNKNOWN;
}

static enum cause classify_blocked(const struct stint *wait, const struct stint *caller,
				   bool *for_caller)
{
	enum cause cause = kernel_reason(wait);
	enum role role = role_of(wait);

	if (cause != CAUSE_UNKNOWN)
		return cause;
	if (role)
		return role == ROLE_PRESENT && sleeps(wait) ? CAUSE_SLEEP : role_causes[role];
	if (caller && !(sleeps(wait) && caller->pid == wait->pid)) {
		*for_caller = true;
		return classify_help(wait, caller);
	}
	if (sleeps(wait) || timed_out(wait) || wait->call.kind == KATRA_KIND_SLEEP)
		return CAUSE_SLEEP;
	if ((wait->flags & WOKEN_BY_SERVER) && !wait->waker)
		return CAUSE_WINESERVER;
	/* A wait whose start and waker are both missing could have been anything. */
	if (!wait->syscall && !wait->site && !(wait->flags & WOKEN_BY_TASK))
		return CAUSE_UNKNOWN;
	return CAUSE_BLOCKED;
}

/* Without the scheduler's events, only a call whose purpose is known says anything. */
static enum cause classify_unseen(const struct stint *stint, const struct stint *caller,
				  bool *for_caller)
{
	enum role role = role_of(stint);

	if (stint->call.kind == KATRA_KIND_SLEEP && (!role || role == ROLE_PRESENT))
		return CAUSE_SLEEP;
	if (role)
		return role_causes[role];
	if (caller) {
		*for_caller = true;
		return classify_help(stint, caller);
	}
	if (stint->call.kind == KATRA_KIND_SYNC_WAIT && !(stint->flags & IS_WATCHED))
		return CAUSE_BLOCKED;
	return CAUSE_UNKNOWN;
}

enum cause classify(const struct stint *stint, const struct stint *caller, bool in_fault,
		    bool *for_caller)
{
	if (unlikely(stint->flags & IS_SERVER))
		return classify_server(stint, caller);
	if (stint->state == THREAD_RUNNABLE) {
		*for_caller = caller && (stint->flags & BEHIND_KIN);
		return *for_caller ? classify_help(stint, caller) : CAUSE_PREEMPTED;
	}
	if ((stint->flags & WAIT_STOPPED) || stint->site_class == SITE_FREEZER)
		return CAUSE_STOPPED;
	if (role_of(stint) == ROLE_RECLAIM || stint->site_class == SITE_RECLAIM)
		return CAUSE_RECLAIM;
	if (in_fault)
		return CAUSE_PAGE_FAULT;
	if (stint->state == THREAD_RUNNING)
		return classify_running(stint, caller, for_caller);
	if (stint->state == THREAD_BLOCKED)
		return classify_blocked(stint, caller, for_caller);
	return classify_unseen(stint, caller, for_caller);
}
