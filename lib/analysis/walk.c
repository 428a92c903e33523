// SPDX-License-Identifier: MIT
#include "analysis/walk.h"

/* A thread of the chain. The walk leaves it, for the one before, on getting back to its floor. */
struct level {
	uint64_t floor;
	int caller; /* the level whose call it serves, or -1 */
	uint32_t tid;
	/* Its latest followed wait was on this object, and the waker has been walked to here. */
	uint64_t object;
	const struct stint *resume;
};

struct walker {
	const struct timeline *timeline;
	step_visitor *visit;
	void *context;
	uint64_t time;
	struct step step;
	struct level levels[CHAIN_MAX];
};

/* A thread that makes calls of its own is the program's, and no driver's helper. */
static const struct stint *caller_of(const struct walker *walker, const struct stint *stint)
{
	int caller = walker->levels[walker->step.depth].caller;

	return caller < 0 || (stint->flags & IS_APP) ? NULL : walker->step.chain[caller];
}

/* Whether this is wineserver keeping the time for a Windows wait that then ran out. */
static bool keeps_time(const struct step *step, const struct stint *stint)
{
	return step->depth && (step->chain[step->depth - 1]->flags & WAIT_TIMED_OUT) &&
	       relays(stint, NULL);
}

static void emit(struct walker *walker, const struct stint *stint, uint64_t start, bool in_fault)
{
	struct step *step = &walker->step;
	const struct stint *kept = step->chain[step->depth];
	bool for_caller = false;

	step->chain[step->depth] = stint;
	step->start = start;
	step->end = walker->time;
	step->tid = walker->levels[step->depth].tid;
	step->cause = stint ? classify(stint, caller_of(walker, stint), in_fault, &for_caller) :
			      CAUSE_UNKNOWN;
	if (stint && keeps_time(step, stint))
		step->cause = CAUSE_SLEEP;
	step->blamed = for_caller ? (unsigned int)walker->levels[step->depth].caller : step->depth;
	if (stint && step->cause == CAUSE_SLEEP && step->depth && relays(stint, NULL))
		step->blamed--;
	step->idle = stint && (stint->state == THREAD_BLOCKED || stint->state == THREAD_UNKNOWN);
	step->in_present =
		step->chain[0] && (step->chain[0]->owner.kind == KATRA_KIND_VK_QUEUE_PRESENT ||
				   step->chain[0]->owner.kind == KATRA_KIND_GL_SWAP);
	walker->visit(walker->context, step);
	step->chain[step->depth] = kept;
	walker->time = start;
}

/*
 * A wait that timed out, and was then made again on the same lock, was for the thread that ended
 * the later one.
 */
static const struct stint *find_waker(const struct walker *walker, const struct stint *wait)
{
	const struct level *level = &walker->levels[walker->step.depth];

	if (walker->step.depth + 1 == CHAIN_MAX || keeps_time(&walker->step, wait))
		return NULL;
	if (wait->waker && should_follow(wait, caller_of(walker, wait)))
		return timeline_stint(walker->timeline, wait->waker);
	if (level->object && wait->call.key == level->object &&
	    (timed_out(wait) || !walker->timeline->scheduler))
		return level->resume;
	return NULL;
}

static void descend(struct walker *walker, const struct stint *wait, const struct stint *waker,
		    uint64_t floor)
{
	struct step *step = &walker->step;
	struct level *level = &walker->levels[step->depth];
	int caller = caller_of(walker, wait) ? level->caller : -1;

	if (wait->owner.role && wait->owner.role != ROLE_FILE)
		caller = (int)step->depth;
	level->object = wait->call.kind == KATRA_KIND_SYNC_WAIT ? wait->call.key : 0;
	level[1] = (struct level){ .floor = floor, .caller = caller, .tid = waker->tid };
	step->chain[++step->depth] = waker;
}

static void advance(struct walker *walker)
{
	struct step *step = &walker->step;
	const struct stint *stint = step->chain[step->depth], *waker;
	uint64_t floor = walker->levels[step->depth].floor, start;

	if (!stint || stint->end < walker->time) {
		emit(walker, NULL, stint ? MAX(stint->end, floor) : floor, false);
		return;
	}
	if (stint->start < walker->time) {
		start = relays(stint, caller_of(walker, stint)) ? floor : MAX(stint->start, floor);
		waker = stint->state == THREAD_RUNNING ? NULL : find_waker(walker, stint);
		if (waker) {
			descend(walker, stint, waker, start);
			return;
		}
		if (stint->fault_start && stint->fault_start < walker->time)
			emit(walker, stint, MAX(start, stint->fault_start), true);
		if (start < walker->time)
			emit(walker, stint, start, false);
	}
	if (stint->start >= walker->time)
		step->chain[step->depth] = timeline_stint(walker->timeline, stint->prev);
}

void walk(const struct timeline *timeline, const struct route *route, uint64_t *credit,
	  step_visitor *visit, void *context)
{
	struct walker walker;
	struct step *step = &walker.step;

	walker.timeline = timeline;
	walker.visit = visit;
	walker.context = context;
	walker.time = route->end;
	walker.levels[0] = (struct level){ .floor = route->start, .caller = -1, .tid = route->tid };
	step->depth = 0;
	step->chain[0] = timeline_stint(timeline, route->head);

	while (walker.time > route->start) {
		if (walker.time <= walker.levels[step->depth].floor) {
			walker.levels[step->depth - 1].resume = step->chain[step->depth];
			step->depth--;
			continue;
		}
		if (!spend(credit, 1))
			step->chain[step->depth] = NULL;
		advance(&walker);
	}
}
