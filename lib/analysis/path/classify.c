// SPDX-License-Identifier: MIT
#include "analysis/path/classify.h"

static const enum cause role_causes[] = {
	[ROLE_COMPILE] = CAUSE_PIPELINE_COMPILE,
	[ROLE_ALLOC] = CAUSE_GPU_ALLOC,
	[ROLE_GPU] = CAUSE_GPU_WAIT,
	[ROLE_PRESENT] = CAUSE_PACING,
	[ROLE_FILE] = CAUSE_FILE_IO,
	[ROLE_SERVER] = CAUSE_WINESERVER,
	[ROLE_RECLAIM] = CAUSE_RECLAIM,
	[ROLE_SEARCH] = CAUSE_FOLDER_SCAN,
	[ROLE_SUBPROCESS] = CAUSE_SUBPROCESS,
};

static enum role role_of(const struct interval *interval)
{
	return interval ? interval->owner.role : ROLE_NONE;
}

static const struct known_site *site_of(const struct interval *wait)
{
	return &known_sites[wait->wait.known_site];
}

/* GPU drivers and io_uring set the kernel's iowait flag for waits that are on no disk. */
static bool waits_for_disk(const struct interval *wait)
{
	return wait->waker.kind == WAKER_DISK ||
	       (wait->wait.io && syscall_class_of(wait) != SYSCALL_DEVICE);
}

static bool sleeps(const struct interval *wait)
{
	return syscall_class_of(wait) == SYSCALL_SLEEP || site_of(wait)->cause == CAUSE_SLEEP;
}

static bool waits_for_child(const struct interval *wait)
{
	return role_of(wait) == ROLE_SUBPROCESS ||
	       (wait->waker.kind == WAKER_CHILD && !wait->owner.role);
}

/*
 * Whoever ends a sleep, a stop or a wait for hardware did not make it long. What a command does is
 * not for the game's developer to change, but that it is run is.
 */
bool should_follow(const struct interval *wait)
{
	return !wait->wait.stopped && !waits_for_disk(wait) && !sleeps(wait) &&
	       (!wait->wait.known_site || site_of(wait)->followed) &&
	       role_of(wait) != ROLE_RECLAIM && wait->owner.kind != KATRA_KIND_DMA_FENCE_WAIT &&
	       !waits_for_child(wait);
}

/* Under a present, the process's own helpers are a software GPU; other processes display. */
static enum cause classify_help(const struct interval *interval, const struct interval *caller)
{
	if (role_of(caller) == ROLE_PRESENT && interval->pid == caller->pid &&
	    interval->state != THREAD_BLOCKED && !interval->thread.display)
		return CAUSE_GPU_WAIT;
	return role_causes[role_of(caller)];
}

static enum cause classify_running(const struct interval *interval, const struct interval *caller,
				   bool *for_caller)
{
	if (role_of(interval))
		return role_of(interval) == ROLE_PRESENT ? CAUSE_CPU_WORK :
							   role_causes[role_of(interval)];
	if (interval->spans_lost)
		return CAUSE_UNKNOWN;
	*for_caller = caller;
	return caller ? classify_help(interval, caller) : CAUSE_CPU_WORK;
}

static enum cause cause_of_site(const struct interval *wait)
{
	enum cause cause = site_of(wait)->cause;

	/* With explicit sync, the compositor hands an image back through a DRM syncobj. */
	if (cause == CAUSE_GPU_WAIT && role_of(wait) == ROLE_PRESENT &&
	    (wait->owner.kind == KATRA_KIND_VK_ACQUIRE || wait->owner.kind == KATRA_KIND_VK_WAIT))
		return CAUSE_PACING;
	return cause;
}

/* What the kernel says of a wait, whatever call it was made in; else CAUSE_UNKNOWN. */
static enum cause kernel_reason(const struct interval *wait)
{
	bool hard = wait->wait.uninterruptible;

	if (wait->owner.kind == KATRA_KIND_DMA_FENCE_WAIT)
		return CAUSE_GPU_WAIT;
	if (wait->wait.known_site && site_of(wait)->cause != CAUSE_SLEEP)
		return cause_of_site(wait);
	if (waits_for_disk(wait))
		return syscall_class_of(wait) == SYSCALL_NONE ? CAUSE_PAGE_FAULT : CAUSE_FILE_IO;
	if (hard && syscall_class_of(wait) == SYSCALL_FILE && wait->waker.kind != WAKER_HARDIRQ)
		return CAUSE_FILE_IO;
	return CAUSE_UNKNOWN;
}

static enum cause classify_blocked(const struct interval *wait, const struct interval *caller,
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
	if (waits_for_child(wait))
		return CAUSE_SUBPROCESS;
	if (sleeps(wait) || timed_out(wait) || wait->call.kind == KATRA_KIND_SLEEP)
		return wait->wait.overran ? CAUSE_UNKNOWN : CAUSE_SLEEP;
	if (wait->waker.traits.server && !wait->waker.interval)
		return role_causes[ROLE_SERVER];
	/* A wait of which neither the kernel nor a shim tells anything could have been anything. */
	if (is_undescribed(wait) && wait->waker.kind != WAKER_TASK &&
	    wait->call.kind != KATRA_KIND_SYNC_WAIT && wait->call.kind != KATRA_KIND_SLOW_CALL)
		return CAUSE_UNKNOWN;
	return CAUSE_BLOCKED;
}

/* Without the scheduler's events, only a call whose purpose is known says anything. */
static enum cause classify_unseen(const struct interval *interval, const struct interval *caller,
				  bool *for_caller)
{
	enum role role = role_of(interval);

	if (interval->call.kind == KATRA_KIND_SLEEP && (!role || role == ROLE_PRESENT))
		return interval->wait.overran ? CAUSE_UNKNOWN : CAUSE_SLEEP;
	if (role)
		return role_causes[role];
	if (caller) {
		*for_caller = true;
		return classify_help(interval, caller);
	}
	if ((interval->wait.timed_out || sleeps(interval)) &&
	    (interval->call.kind == KATRA_KIND_SYNC_WAIT ||
	     interval->call.kind == KATRA_KIND_SLOW_CALL))
		return CAUSE_SLEEP;
	if (interval->call.kind == KATRA_KIND_SYNC_WAIT && !interval->thread.watched)
		return CAUSE_BLOCKED;
	if (interval->call.kind == KATRA_KIND_SLOW_CALL && interval->purpose != KATRA_CALLS_DEVICE)
		return CAUSE_BLOCKED;
	return CAUSE_UNKNOWN;
}

enum cause classify(const struct interval *interval, const struct interval *caller, bool in_fault,
		    bool *for_caller)
{
	if (interval->state == THREAD_RUNNABLE) {
		*for_caller = caller && interval->competitors.same_driver;
		return *for_caller ? classify_help(interval, caller) : CAUSE_PREEMPTED;
	}
	if (interval->wait.stopped || interval->wait.signalled)
		return CAUSE_STOPPED;
	if (role_of(interval) == ROLE_SUBPROCESS)
		return CAUSE_SUBPROCESS;
	if (site_of(interval)->within_faults)
		return site_of(interval)->cause;
	if (role_of(interval) == ROLE_RECLAIM)
		return CAUSE_RECLAIM;
	if (in_fault)
		return CAUSE_PAGE_FAULT;
	if (interval->state == THREAD_RUNNING)
		return classify_running(interval, caller, for_caller);
	if (interval->state == THREAD_BLOCKED)
		return classify_blocked(interval, caller, for_caller);
	return classify_unseen(interval, caller, for_caller);
}
