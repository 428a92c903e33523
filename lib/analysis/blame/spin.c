// SPDX-License-Identifier: MIT
#include "analysis/blame/spin.h"

#include "analysis/blame/loops.h"

/* The flag is set a moment before its setter blocks, and is seen a moment later. */
#define SLOP_NS NS_PER_MS

/* A spinner that lost its CPU notices late. This much of its loop is allowed for that. */
#define TAIL(work_ns) ((work_ns) / 8)

/* Who may have been awaited: a thread that finished between two times, after working since a third.
 */
struct wanted {
	uint32_t waiter, pid;
	uint64_t start, earliest, latest;
	uint64_t work_ns; /* at least */
	bool if_asked; /* it also counts if the waiter set it going, and it then slept or waited */
};

static bool rests(const struct interval *interval)
{
	if (interval->wait.spin || interval->call.kind == KATRA_KIND_SYNC_WAIT ||
	    interval->call.kind == KATRA_KIND_SLEEP)
		return true;
	return interval->state == THREAD_BLOCKED && !interval->wait.uninterruptible &&
	       !interval->owner.role;
}

static bool has_worked(const struct inquiry *inquiry, const struct interval *last,
		       const struct wanted *wanted)
{
	bool unbroken = true; /* a thread that works in turns, as for sound, has no one job */
	uint64_t ns = 0;

	for (const struct interval *at = last; at && spend(inquiry->budget, 1);
	     at = timeline_interval(inquiry->timeline, at->prev)) {
		if (wanted->if_asked && at->waker.tid == wanted->waiter)
			return last->end - at->end >= wanted->work_ns &&
			       at->end >= inquiry->frame->route.start;
		if (at->end <= wanted->start)
			break;
		if (rests(at))
			unbroken &= at->end - at->start < SLOP_NS;
		else if (unbroken)
			ns += at->end - MAX(at->start, wanted->start);
		if (ns >= wanted->work_ns)
			return true;
	}
	return false;
}

/* Of several workers, the last to finish was waited for longest. Returns its interval, or 0. */
static uint64_t find_worker(const struct inquiry *inquiry, const struct wanted *wanted)
{
	const struct timeline *timeline = inquiry->timeline;
	uint64_t first = MAX(inquiry->frame->first, excess(timeline->next, timeline->size));
	uint64_t best = 0, end = 0;

	for (uint64_t i = MAX(first, timeline->first); i < timeline->next; i++) {
		const struct interval *at = timeline_interval(timeline, i);

		if (!at->finishes || at->end < wanted->earliest)
			continue;
		if (at->end > wanted->latest)
			break;
		if (at->tid != wanted->waiter && at->pid == wanted->pid && at->end > end &&
		    has_worked(inquiry, at, wanted)) {
			best = i;
			end = at->end;
		}
	}
	return best;
}

struct search {
	const struct sign *run;
	const struct interval *first; /* the thread's interval in which the loop began */
};

static void find_first(void *context, const struct path_step *step)
{
	struct search *search = context;

	if (step_blamed(step) && step_blamed_tid(step) == search->run->tid &&
	    step->end > search->run->start)
		search->first = step_blamed(step);
}

static uint64_t sequence_of(const struct timeline *timeline, const struct interval *interval)
{
	return timeline->next - 1 -
	       ((timeline->next - 1 - (uint64_t)(interval - timeline->ring)) &
		(timeline->size - 1));
}

static void link_worker(const struct inquiry *inquiry, const struct sign *run,
			struct interval *wait)
{
	/* A polling loop can run on into a limiter's sleep, and the last sample is not the loop's
	 * end. */
	uint64_t before = run->spin == SPIN_POLL ? MAX(2 * run->turn, POLL_MAX_NS) :
						   TAIL(run->end - run->start);
	uint64_t after = run->spin == SPIN_POLL ? 0 : SAMPLES_MISSED * run->turn;
	struct wanted wanted = {
		.waiter = wait->tid,
		.pid = wait->pid,
		.start = run->start,
		.earliest = MAX(excess(run->end, before + SLOP_NS), run->start + 1),
		.latest = run->end + after + SLOP_NS,
		.work_ns = (run->end - run->start) / 2,
		.if_asked = true,
	};
	const struct interval *worker;

	wait->waker.interval = find_worker(inquiry, &wanted);
	worker = timeline_interval(inquiry->timeline, wait->waker.interval);
	if (!worker)
		return;
	wait->end = MIN(worker->end, run->end + after);
	wait->waker.tid = worker->tid;
	wait->waker.kind = WAKER_TASK;
}

bool find_spin(const struct inquiry *inquiry, struct interval *wait)
{
	const struct frame *frame = &inquiry->frame->frame;
	const struct route *route = &inquiry->frame->route;
	struct sign run;
	struct search search = { &run };

	if (!frame->late)
		return false;
	run = longest_loop(inquiry);
	if (run.end - run.start <= excess(frame->duration_ns, frame->normal_ns) / 2)
		return false;
	walk(inquiry->timeline, route, inquiry->budget, find_first, &search);
	if (!search.first)
		return false;
	*wait = (struct interval){
		.start = run.start,
		.end = run.end,
		.prev = sequence_of(inquiry->timeline, search.first),
		.zone = search.first->zone,
		.wait = { .spin = run.spin, .inferred = true },
		.state = THREAD_BLOCKED,
		.thread = search.first->thread,
		.tid = run.tid,
		.pid = search.first->pid,
	};
	if (search.first->start >= run.start)
		wait->prev = search.first->prev;
	link_worker(inquiry, &run, wait);
	return true;
}

/* The last sample in the function that grew. */
static const struct sample *last_of_suspect(const struct timeline *timeline,
					    const struct route *route, uint32_t tid,
					    const struct suspect *suspect)
{
	const struct sample *sample =
		samples_last(&timeline->samples, tid, route->start, route->end);
	uint64_t function = function_id(suspect->stack, suspect->first);

	for (; sample;
	     sample = samples_last(&timeline->samples, tid, route->start, sample->time - 1)) {
		const struct ktr_stack *stack = dictionary_stack(timeline->dictionary, sample->key);

		for (size_t i = 0; stack && i < stack->count; i++)
			if (function_id(stack, i) == function)
				return sample;
	}
	return NULL;
}

static bool is_in_chain(const struct path_step *step, uint32_t tid)
{
	for (unsigned int i = 0; i <= step->depth; i++)
		if (step->chain[i]->tid == tid)
			return true;
	return false;
}

static void add_work(const struct inquiry *inquiry, const struct route *route, double weight,
		     struct map *sums)
{
	const struct samples *samples = &inquiry->timeline->samples;
	uint64_t first = samples_after(samples, route->start);
	uint64_t last = samples_after(samples, route->end);

	if (!spend(inquiry->budget, (last - first) / 16))
		return;
	for (uint64_t i = first; i < last; i++) {
		const struct sample *sample = sample_at(samples, i);

		if (!sample->wait && !sample->path_ns)
			*(double *)map_get_or_add(sums, sample->tid, sizeof(double)) +=
				(double)sample->ns * weight;
	}
}

uint32_t find_busier(const struct inquiry *inquiry, const struct evidence *evidence,
		     uint64_t growth_ns)
{
	const struct interval *spinner = evidence_blamed(evidence);
	double most = 0, all = 0;
	struct map sums = { 0 };
	uint32_t busier = 0;

	add_work(inquiry, &evidence->frame->route, 1, &sums);
	/* A thread that is always busy has more samples in a longer frame, and is no news. */
	for (size_t i = 0; i < inquiry->normal_count; i++)
		add_work(inquiry, &inquiry->normal[i]->route,
			 -(double)evidence->frame->frame.duration_ns /
				 (double)MAX(inquiry->normal[i]->frame.duration_ns, 1) /
				 (double)inquiry->normal_count,
			 &sums);
	map_for_each(&sums, slot) {
		const struct thread *thread = map_get(&inquiry->timeline->threads, slot->key);
		double ns = *(double *)slot->value;

		if (!thread || thread->now.pid != spinner->pid || thread->software_gpu ||
		    is_in_chain(&evidence->shares[0].longest, thread->now.tid))
			continue;
		all += ns;
		if (ns > most) {
			most = ns;
			busier = thread->now.tid;
		}
	}
	map_clear(&sums, free);
	return all > (double)MAX(growth_ns / 4, LONG_JOB_NS) ? busier : 0;
}

bool may_be_bare_loop(const struct inquiry *inquiry, const struct evidence *evidence,
		      const struct finding *finding)
{
	return evidence->cause == CAUSE_CPU_WORK && !evidence_blamed(evidence)->call.role &&
	       !finding->in_kernel && evidence->frame == inquiry->frame &&
	       evidence->frame->frame.late;
}

uint32_t find_finisher(const struct inquiry *inquiry, const struct evidence *evidence,
		       const struct finding *finding, uint64_t growth_ns)
{
	const struct walked_frame *frame = evidence->frame;
	const struct path_step *step = &evidence->shares[0].longest;
	const struct interval *spinner = step_blamed(step), *worker;
	const struct sample *last = NULL;
	struct wanted wanted = {
		.start = frame->route.start,
		.earliest = excess(frame->route.end, MAX(frame->frame.normal_ns, TAIL(growth_ns))),
		.latest = frame->route.end,
		.work_ns = MAX(growth_ns - growth_ns / 4, LONG_JOB_NS),
	};

	wanted.waiter = spinner->tid;
	wanted.pid = spinner->pid;
	if (finding->suspect.stack)
		last = last_of_suspect(inquiry->timeline, &frame->route, spinner->tid,
				       &finding->suspect);
	if (last) {
		wanted.earliest = excess(last->time, SLOP_NS);
		wanted.latest = last->time + last->ns + SLOP_NS;
	}
	worker = timeline_interval(inquiry->timeline, find_worker(inquiry, &wanted));
	return worker && !is_in_chain(step, worker->tid) ? worker->tid : 0;
}
