// SPDX-License-Identifier: MIT
#include "analysis/blame/spin.h"

#include <string.h>

/* A longer sleep is no turn of a polling loop. Windows' default timer has a tick of 15.6 ms. */
#define POLL_MAX_NS (17 * NS_PER_MS)

/* One that backs off from spinning to sleeping takes shorter ones than a limiter. */
#define BACK_OFF_MAX_NS (2 * NS_PER_MS)

/* A loop does next to nothing between two yields or sleeps. */
#define TURN_MAX_NS (500 * NS_PER_US)

/* A pause loop is caught at its pause by one sample in four at least. */
#define SAMPLES_MISSED 3

/* A limiter sleeps once or twice, and one sample can fall anywhere. */
#define SIGNS_MIN 3

/* The flag is set a moment before its setter blocks, and is seen a moment later. */
#define SLOP_NS NS_PER_MS

/* A spinner that lost its CPU notices late. This much of its loop is allowed for that. */
#define TAIL(work_ns) ((work_ns) / 8)

/*
 * A sign of a loop or against one, or a run of signs. With neither count nor misses, the thread had
 * no CPU, which breaks no run.
 */
struct sign {
	uint64_t start, end;
	uint64_t turn; /* the length of the last sleep, or of a sample */
	uint64_t count;
	uint32_t misses; /* since the last sign of the loop */
	uint32_t tid;
	enum spin spin;
};

typedef VECTOR(struct sign) sign_vector;

static bool may_be_loop(const struct path_step *step)
{
	if (step->cause == CAUSE_SLEEP)
		return step->end - step->start <= POLL_MAX_NS;
	return step_end(step) && (step->cause == CAUSE_CPU_WORK || step->cause == CAUSE_PREEMPTED ||
				  step->cause == CAUSE_UNKNOWN);
}

static void add_break(sign_vector *signs, const struct path_step *step, uint32_t tid)
{
	if (step->end - step->start > TURN_MAX_NS)
		*vector_add(signs) = (struct sign){ step->start, step->end,
						    .misses = SAMPLES_MISSED + 1, .tid = tid };
}

static void add_step(void *signs, const struct path_step *step)
{
	const struct interval *interval = step_blamed(step);
	struct sign sign = { step->start, step->end, .tid = step_blamed_tid(step) };

	for (unsigned int i = 0; i < step->blamed; i++)
		add_break(signs, step, step->chain[i]->tid);
	if (!may_be_loop(step)) {
		add_break(signs, step, sign.tid);
		return;
	}
	sign.spin = step->cause == CAUSE_SLEEP ? SPIN_POLL : interval->wait.spin;
	sign.count = !!sign.spin;
	if (sign.spin == SPIN_POLL)
		sign.turn = step->end - step->start;
	else if (sign.spin && interval->state != THREAD_RUNNABLE)
		sign.count = SIGNS_MIN; /* the preload records only whole bursts of yields */
	if (sign.spin || step->cause == CAUSE_PREEMPTED || interval->wait.overran)
		*vector_add((sign_vector *)signs) = sign;
}

static enum spin spin_of(const struct timeline *timeline, const struct sample *sample)
{
	const char *call =
		sample->syscall ? syscall_name(timeline->dictionary, sample->syscall) : NULL;

	if (call && !strcmp(call, "sched_yield"))
		return SPIN_YIELD;
	return sample->activity == KATRA_ACTIVITY_SPIN ? SPIN_PAUSE : SPIN_NONE;
}

static void add_samples(const struct timeline *timeline, const struct route *route,
			sign_vector *signs)
{
	const struct samples *samples = &timeline->samples;
	uint64_t last = samples_after(samples, route->end);

	for (uint64_t i = samples_after(samples, route->start); i < last; i++) {
		const struct sample *sample = sample_at(samples, i);
		enum spin spin = spin_of(timeline, sample);

		if (sample->path_ns && sample->cause == CAUSE_CPU_WORK && !sample->wait)
			*vector_add(signs) = (struct sign){
				.start = sample->time,
				.end = sample->time,
				.turn = sample->ns,
				.count = !!spin,
				.misses = !spin,
				.tid = sample->tid,
				.spin = spin,
			};
	}
}

static int by_thread(const void *left, const void *right)
{
	const struct sign *a = left, *b = right;

	return ORDER(a->tid, b->tid) ?: ORDER(a->start, b->start) ?: ORDER(a->end, b->end);
}

/* Where samples would have shown work, a gap without any is time that the host took. */
static bool continues(const struct sign *run, const struct sign *sign, bool sampled)
{
	const struct sign *poll = run->spin == SPIN_POLL  ? run :
				  sign->spin == SPIN_POLL ? sign :
							    NULL;

	if (!run->count || sign->tid != run->tid || run->misses > SAMPLES_MISSED)
		return false;
	if (poll && sign->spin && sign->spin != run->spin && poll->turn > BACK_OFF_MAX_NS)
		return false;
	return excess(sign->start, run->end) <= TURN_MAX_NS || (sampled && !poll);
}

static void extend(struct sign *run, const struct sign *sign)
{
	run->misses = sign->count ? 0 : run->misses + sign->misses;
	if (!run->misses)
		run->end = MAX(run->end, sign->end);
	if (!sign->count)
		return;
	run->count += sign->count;
	run->turn = sign->turn ?: run->turn;
	run->spin = MAX(run->spin, sign->spin);
}

static struct sign longest_run(sign_vector *signs, bool sampled)
{
	struct sign run = { 0 }, longest = { 0 };

	vector_sort(signs, by_thread);
	for (size_t i = 0; i < signs->count; i++) {
		const struct sign *sign = &signs->items[i];

		if (continues(&run, sign, sampled))
			extend(&run, sign);
		else
			run = *sign;
		if (run.count >= SIGNS_MIN && run.end - run.start > longest.end - longest.start)
			longest = run;
	}
	return longest;
}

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
	uint64_t ns = 0;

	for (const struct interval *at = last; at && spend(inquiry->budget, 1);
	     at = timeline_interval(inquiry->timeline, at->prev)) {
		if (wanted->if_asked && at->waker.tid == wanted->waiter)
			return last->end - at->end >= wanted->work_ns &&
			       at->end >= inquiry->frame->route.start;
		if (at->end <= wanted->start)
			break;
		if (!rests(at))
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
	sign_vector signs = { 0 };
	struct sign run;
	struct search search = { &run };

	if (!frame->late)
		return false;
	walk(inquiry->timeline, route, inquiry->budget, add_step, &signs);
	add_samples(inquiry->timeline, route, &signs);
	run = longest_run(&signs, inquiry->timeline->samples.next);
	free(signs.items);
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

	if (evidence->cause != CAUSE_CPU_WORK || spinner->call.role || finding->in_kernel ||
	    frame != inquiry->frame || !frame->frame.late)
		return 0;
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
	for (unsigned int i = 0; worker && i < step->depth; i++)
		if (step->chain[i]->tid == worker->tid)
			return 0;
	return worker ? worker->tid : 0;
}
