// SPDX-License-Identifier: MIT
#include "analysis/path/walk.h"

#include "analysis/path/classify.h"
#include "analysis/path/marks.h"
#include "analysis/wine/path.h"

/* A loop that only looks whether it is done waits again within this time. */
#define AT_ONCE_NS (2 * NS_PER_MS)

/* A thread of the chain. The walk leaves it, for the one before, on getting back to its floor. */
struct rung {
	uint64_t floor;
	int caller; /* the rung whose call it serves, or -1 */
	uint32_t tid;
	/* Its latest followed wait was on this object, and the waker has been walked to here. */
	uint64_t object;
	uint64_t since; /* when that wait began */
	uint32_t waker;
	const struct interval *resume;
};

struct walker {
	const struct timeline *timeline;
	step_visitor *visit;
	void *context;
	const struct interval *spin;
	const struct interval *limiter;
	uint64_t time;
	struct path_step step;
	struct rung rungs[CHAIN_MAX];
};

/* A thread that makes calls of its own is the program's, and no driver's helper. */
static const struct interval *caller_of(const struct walker *walker,
					const struct interval *interval)
{
	int caller = walker->rungs[walker->step.depth].caller;

	return caller < 0 || interval->thread.own_calls ? NULL : walker->step.chain[caller];
}

static inline void find_cause(struct walker *walker, const struct interval *interval, bool in_fault)
{
	const struct interval *caller = caller_of(walker, interval);
	struct path_step *step = &walker->step;
	bool for_caller = false;

	if (unlikely(interval->thread.server))
		wineserver_classify(step, caller);
	else
		step->cause = classify(interval, caller, in_fault, &for_caller);
	if (for_caller)
		step->blamed = walker->rungs[step->depth].caller;
}

static inline __attribute__((always_inline)) void
emit(struct walker *walker, const struct interval *interval, uint64_t start, bool in_fault)
{
	struct path_step *step = &walker->step;
	const struct interval *kept = step_end(step);

	step->chain[step->depth] = interval;
	step->start = start;
	step->end = walker->time;
	step->tid = walker->rungs[step->depth].tid;
	step->cause = CAUSE_UNKNOWN;
	step->blamed = step->depth;
	if (interval && interval != walker->limiter)
		find_cause(walker, interval, in_fault);
	step->idle = interval &&
		     (interval->state == THREAD_BLOCKED || interval->state == THREAD_UNKNOWN);
	step->in_present =
		step->chain[0] && (step->chain[0]->owner.kind == KATRA_KIND_VK_QUEUE_PRESENT ||
				   step->chain[0]->owner.kind == KATRA_KIND_GL_SWAP);
	walker->visit(walker->context, step);
	step->chain[step->depth] = kept;
	walker->time = start;
}

static uint64_t object_of(const struct interval *wait)
{
	return lock_of(&wait->call) ?: wait->peer;
}

/* An event loop is woken by many, and goes on waiting for the one that has been busy all along. */
static bool woken_in_vain(const struct walker *walker, const struct rung *rung,
			  const struct interval *wait)
{
	const struct interval *busy = rung->resume;

	if (wait->wait.interrupted)
		return true;
	if (wait->waker.tid == rung->waker || excess(rung->since, wait->end) > AT_ONCE_NS ||
	    (wait->call.kind == KATRA_KIND_SYNC_WAIT && wait->call.variant != KATRA_SYNC_CONDVAR &&
	     wait->call.variant != KATRA_SYNC_SEMAPHORE))
		return false;
	for (int i = 0; busy && busy->start >= wait->end && i < CHAIN_MAX; i++)
		busy = timeline_interval(walker->timeline, busy->prev);
	return busy && (busy->state == THREAD_RUNNING || busy->state == THREAD_RUNNABLE ||
			(busy->state == THREAD_BLOCKED && busy->wait.io));
}

/*
 * A wait that timed out or was woken in vain, and was then made again on the same object, was for
 * the thread that ended the later one.
 */
static const struct interval *find_waker(const struct walker *walker, const struct interval *wait)
{
	const struct rung *rung = &walker->rungs[walker->step.depth];
	bool again;

	if (walker->step.depth + 1 == CHAIN_MAX)
		return NULL;
	if (unlikely(wait->thread.server) &&
	    wineserver_ends_path(&walker->step, caller_of(walker, wait)))
		return NULL;
	again = rung->object && object_of(wait) == rung->object;
	if (again && wait->waker.interval && rung->resume && woken_in_vain(walker, rung, wait))
		return rung->resume;
	if (wait->waker.interval && should_follow(wait))
		return timeline_interval(walker->timeline, wait->waker.interval);
	if (again && !wait->peer && (timed_out(wait) || !walker->timeline->wakers))
		return rung->resume;
	return NULL;
}

static void descend(struct walker *walker, const struct interval *wait,
		    const struct interval *waker, uint64_t floor)
{
	struct path_step *step = &walker->step;
	struct rung *rung = &walker->rungs[step->depth];
	int caller = caller_of(walker, wait) ? rung->caller : -1;

	if (wait->owner.role && wait->owner.role != ROLE_FILE && wait->owner.role != ROLE_SEARCH)
		caller = (int)step->depth;
	rung->object = object_of(wait);
	rung->since = wait->start;
	rung->waker = waker->tid;
	rung[1] = (struct rung){ .floor = floor, .caller = caller, .tid = waker->tid };
	step->chain[++step->depth] = waker;
}

static void advance(struct walker *walker)
{
	struct path_step *step = &walker->step;
	const struct interval *interval = step->chain[step->depth], *waker;
	uint64_t floor = walker->rungs[step->depth].floor, start;

	if (unlikely(walker->spin) && interval && interval->tid == walker->spin->tid &&
	    walker->time > walker->spin->start) {
		if (walker->time > walker->spin->end)
			floor = MAX(floor, walker->spin->end);
		else
			interval = step->chain[step->depth] = walker->spin;
	}
	if (!interval || interval->end < walker->time) {
		emit(walker, NULL, interval ? MAX(interval->end, floor) : floor, false);
		return;
	}
	if (interval->start < walker->time) {
		start = MAX(interval->start, floor);
		if (unlikely(interval->thread.server) &&
		    wineserver_wait_reaches_back(step, caller_of(walker, interval)))
			start = floor;
		waker = interval->state == THREAD_RUNNING ? NULL : find_waker(walker, interval);
		if (waker) {
			descend(walker, interval, waker, start);
			return;
		}
		if (interval->fault_start && interval->fault_start < walker->time)
			emit(walker, interval, MAX(start, interval->fault_start), true);
		if (start < walker->time)
			emit(walker, interval, start, false);
	}
	if (interval->start >= walker->time)
		step->chain[step->depth] = timeline_interval(walker->timeline, interval->prev);
}

void walk(const struct timeline *timeline, const struct route *route, uint64_t *budget,
	  step_visitor *visit, void *context)
{
	struct walker walker;
	struct path_step *step = &walker.step;

	walker.timeline = timeline;
	walker.spin = route->spin;
	walker.limiter = route->limiter;
	walker.visit = visit;
	walker.context = context;
	walker.time = route->end;
	walker.rungs[0] = (struct rung){ .floor = route->start, .caller = -1, .tid = route->tid };
	step->depth = 0;
	step->chain[0] = timeline_interval(timeline, route->head);

	while (walker.time > route->start) {
		if (walker.time <= walker.rungs[step->depth].floor) {
			walker.rungs[step->depth - 1].resume = step->chain[step->depth];
			step->depth--;
			continue;
		}
		if (!spend(budget, 1))
			step->chain[step->depth] = NULL;
		advance(&walker);
	}
}

static void sum_step(void *context, const struct path_step *step)
{
	struct walked_frame *walked = context;
	uint64_t ns = step->end - step->start;

	walked->frame.cause_ns[step->cause] += ns;
	walked->idle_ns[step->cause] += step->idle ? ns : 0;
	walked->frame.present_ns += step->in_present ? ns : 0;
}

struct first_walk {
	struct walked_frame *walked;
	struct marker marker;
};

static void sum_and_mark_step(void *context, const struct path_step *step)
{
	struct first_walk *first = context;

	sum_step(first->walked, step);
	mark_step(&first->marker, step);
}

void walk_frame(const struct timeline *timeline, uint64_t *budget, struct walked_frame *walked)
{
	struct frame *frame = &walked->frame;

	walked->lossy = walked->route.start < timeline->loss_end;
	if (timeline->samples.next)
		walk(timeline, &walked->route, budget, sum_and_mark_step,
		     &(struct first_walk){ walked,
					   marker_for(&timeline->samples, &walked->route) });
	else
		walk(timeline, &walked->route, budget, sum_step, walked);
	frame->cpu_wait_ns = frame->cause_ns[CAUSE_GPU_WAIT] + frame->cause_ns[CAUSE_PACING] +
			     frame->cause_ns[CAUSE_SLEEP];
	frame->cpu_busy_ns = frame->duration_ns - frame->cpu_wait_ns;
}
