// SPDX-License-Identifier: MIT
#include "analysis/blame/loops.h"

#include <fnmatch.h>
#include <string.h>

/* One that backs off from spinning to sleeping takes shorter ones than a limiter. */
#define BACK_OFF_MAX_NS (2 * NS_PER_MS)

/* A loop does next to nothing between two yields or sleeps. */
#define TURN_MAX_NS (500 * NS_PER_US)

/* A limiter sleeps once or twice, and one sample can fall anywhere. */
#define SIGNS_MIN 3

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

/* The preload's hook may lie between libc's function and the game's. */
static bool tries_lock(const struct timeline *timeline, const struct sample *sample)
{
	const struct ktr_stack *stack = dictionary_stack(timeline->dictionary, sample->key);

	for (size_t i = 0; stack && i < MIN(stack->count, 2); i++)
		if (!fnmatch("*pthread_*_try*lock*", stack->frames[i].function ?: "", 0))
			return true;
	return false;
}

static enum spin spin_of(const struct timeline *timeline, const struct sample *sample)
{
	const char *call =
		sample->syscall ? syscall_name(timeline->dictionary, sample->syscall) : NULL;

	if (call && !strcmp(call, "sched_yield"))
		return SPIN_YIELD;
	return sample->activity == KATRA_ACTIVITY_SPIN || tries_lock(timeline, sample) ?
		       SPIN_PAUSE :
		       SPIN_NONE;
}

static void add_samples(const struct timeline *timeline, const struct route *route,
			sign_vector *signs)
{
	const struct samples *samples = &timeline->samples;
	uint64_t last = samples_after(samples, route->end);

	for (uint64_t i = samples_after(samples, route->start); i < last; i++) {
		const struct sample *sample = sample_at(samples, i);
		enum spin spin;

		if (!sample->path_ns || sample->cause != CAUSE_CPU_WORK || sample->wait)
			continue;
		spin = spin_of(timeline, sample);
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
	return excess(sign->start, run->end) <= TURN_MAX_NS ||
	       (sampled && (!poll || poll->turn <= BACK_OFF_MAX_NS));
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

struct sign longest_loop(const struct inquiry *inquiry)
{
	const struct route *route = &inquiry->frame->route;
	sign_vector signs = { 0 };
	struct sign run;

	walk(inquiry->timeline, route, inquiry->budget, add_step, &signs);
	add_samples(inquiry->timeline, route, &signs);
	run = longest_run(&signs, inquiry->timeline->samples.next);
	free(signs.items);
	return run;
}
