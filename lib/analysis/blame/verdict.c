// SPDX-License-Identifier: MIT
#include "analysis/blame/verdict.h"

#include <stddef.h>

#include "analysis/blame/evidence.h"
#include "analysis/blame/stray.h"
#include "util/sorted.h"

/* Less growth than this is within the error of the timestamps and of recording itself. */
#define GROWTH_MIN_NS (100 * NS_PER_US)

/*
 * A thread shares its CPU if it waits for one for this much of a normal frame. Less is only the
 * delay after each wakeup, which does not grow with the work.
 */
#define SHARED_CPU_MIN(normal_ns) ((normal_ns) / 4)

/* With more busy threads on its CPU than this, the crowd is the cause, and not the work. */
#define SHARERS_MAX 3

/* Growth that is worth naming in a frame that is not late. */
#define NOTABLE(normal_ns) ((normal_ns) / 4)

/* Queued work must have grown by this much of a wait in the swapchain to account for it. */
#define ACCOUNTS_FOR(wait_ns) ((wait_ns) / 2)

static struct norm norm_of(const struct inquiry *inquiry, size_t offset)
{
	uint64_t values[2 * CONTEXT_FRAMES], median;
	size_t count = inquiry->normal_count;

	if (!count)
		return (struct norm){ 0 };
	for (size_t i = 0; i < count; i++)
		insert_sorted(values, i,
			      *(const uint64_t *)((const char *)inquiry->normal[i] + offset));
	median = values[(count - 1) / 2];
	return (struct norm){ median, values[(count - 1) * 3 / 4] - median };
}

uint64_t unseen_slack_ns(const struct inquiry *inquiry)
{
	uint64_t ns;

	if (timeline_source(inquiry->timeline) != SOURCE_PERF)
		return 0;
	ns = norm_of(inquiry, offsetof(struct walked_frame, idle_ns[CAUSE_UNKNOWN])).median;
	return ns > SLACK_MIN(inquiry->frame->frame.normal_ns) ? ns : 0;
}

/* A wait is slack when normal frames idle in it too: that is what a limiter or vsync does. */
void find_baseline(const struct inquiry *inquiry, struct baseline *baseline)
{
	const struct frame *frame = &inquiry->frame->frame;

	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		size_t all = offsetof(struct walked_frame, frame.cause_ns[cause]);
		size_t idle = offsetof(struct walked_frame, idle_ns[cause]);
		bool may = cause == CAUSE_SLEEP || cause == CAUSE_BLOCKED ||
			   (cause == CAUSE_GPU_WAIT && frame->present_mode == KATRA_PRESENT_VSYNC);

		baseline->causes[cause] = norm_of(inquiry, all);
		baseline->slack[cause] =
			cause == CAUSE_PACING ||
			(may && norm_of(inquiry, idle).median > SLACK_MIN(frame->normal_ns));
	}
	baseline->slack[CAUSE_UNKNOWN] = unseen_slack_ns(inquiry);
	baseline->gpu_busy = norm_of(inquiry, offsetof(struct walked_frame, frame.gpu_busy_ns));
	baseline->frame = inquiry->frame;
	baseline->stray_sleep_ns =
		baseline->slack[CAUSE_SLEEP] ?
			stray_sleep_ns(inquiry, baseline->causes[CAUSE_SLEEP].median) :
			0;
}

/* A thread that always shares its CPU waits longer for it when it has more to do. */
static uint64_t expected_preemption(const struct frame *frame, const struct baseline *baseline)
{
	uint64_t work = baseline->causes[CAUSE_CPU_WORK].median;
	uint64_t waiting = baseline->causes[CAUSE_PREEMPTED].median;
	uint64_t more = excess(
		frame->cause_ns[CAUSE_CPU_WORK] + frame->cause_ns[CAUSE_PIPELINE_COMPILE], work);
	double sharers = (double)waiting / ((double)work + 1);

	if (waiting < SHARED_CPU_MIN(frame->normal_ns))
		return 0;
	return to_ns((double)more * MIN(sharers, SHARERS_MAX));
}

/* A cause's growth, less what is no fault of its own; 0 if that is within the noise. */
static uint64_t score_of(const struct walked_frame *frame, const struct baseline *baseline,
			 enum cause cause, uint64_t period)
{
	uint64_t total = frame->frame.cause_ns[cause];
	uint64_t score = excess(total, baseline->causes[cause].median);

	/* Missing a refresh adds up to one period of waiting, whatever made the frame miss it. */
	if (baseline->slack[cause])
		score = MIN(score, total - MIN(frame->idle_ns[cause], period));
	if (cause == CAUSE_PREEMPTED)
		score = excess(score, expected_preemption(&frame->frame, baseline));
	if (cause == CAUSE_SLEEP && frame == baseline->frame &&
	    baseline->stray_sleep_ns > MAX(score, GROWTH_MIN_NS))
		return baseline->stray_sleep_ns;
	return excess(score, baseline->causes[cause].noise) > GROWTH_MIN_NS ? score : 0;
}

static struct verdict weigh(const struct walked_frame *frame, const struct baseline *baseline,
			    uint64_t period)
{
	struct verdict verdict = { CAUSE_UNKNOWN, .source = frame };

	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		uint64_t score = score_of(frame, baseline, cause, period);

		if (cause == CAUSE_UNKNOWN)
			verdict.unknown = score;
		verdict.second = MAX(verdict.second, MIN(score, verdict.score));
		if (score > verdict.score) {
			verdict.score = score;
			verdict.cause = cause;
		}
	}
	return verdict;
}

/* With nothing that stands out: what grew most in a late frame, and what took longest else. */
static enum cause largest(const struct frame *frame, const struct baseline *baseline)
{
	enum cause best = CAUSE_UNKNOWN;
	uint64_t most = 0;

	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		uint64_t ns = excess(frame->cause_ns[cause],
				     frame->late ? baseline->causes[cause].median : 0);

		if (ns > most) {
			most = ns;
			best = cause;
		}
	}
	return best;
}

/* A frame of twice the normal time has had its delay already, and leaves nothing queued. */
static bool drained_queue(const struct inquiry *inquiry, int queued)
{
	return inquiry->queued[queued]->frame.duration_ns / 2 >= inquiry->frame->frame.normal_ns;
}

/* The GPU's own times show what a wait in the swapchain was for. */
static bool blame_gpu(const struct inquiry *inquiry, const struct baseline *baseline,
		      struct verdict *verdict)
{
	uint64_t busy = inquiry->frame->gpu_running_ns;
	uint64_t least = MAX(ACCOUNTS_FOR(verdict->score), GROWTH_MIN_NS);

	for (int i = 0; i < QUEUED_FRAMES && inquiry->queued[i]; i++) {
		if (drained_queue(inquiry, i))
			break;
		busy = MAX(busy, inquiry->queued[i]->frame.gpu_busy_ns);
	}
	if (excess(busy, baseline->gpu_busy.median) <= least + 2 * baseline->gpu_busy.noise ||
	    busy < inquiry->frame->frame.normal_ns)
		return false;
	verdict->cause = CAUSE_GPU_WAIT;
	verdict->source = NULL;
	verdict->gpu_busy_ns = busy;
	return true;
}

/* A frame that was a little slow can make a later one wait in the swapchain. */
static void blame_queued(const struct inquiry *inquiry, const struct baseline *baseline,
			 struct verdict *verdict)
{
	uint64_t period = inquiry->frame->frame.normal_ns;
	uint64_t least = MAX(ACCOUNTS_FOR(verdict->score), NOTABLE(period));

	for (int i = 0; i < QUEUED_FRAMES && inquiry->queued[i]; i++) {
		struct verdict earlier = weigh(inquiry->queued[i], baseline, period);

		if (drained_queue(inquiry, i))
			break;
		if (earlier.score > least && !baseline->slack[earlier.cause]) {
			*verdict = earlier;
			least = earlier.score;
		}
	}
}

struct verdict find_verdict(const struct inquiry *inquiry, const struct baseline *baseline)
{
	const struct frame *frame = &inquiry->frame->frame;
	struct verdict verdict = weigh(inquiry->frame, baseline, frame->normal_ns);

	if (!verdict.score || (!frame->late && verdict.score < NOTABLE(frame->normal_ns)))
		verdict.cause = largest(frame, baseline);
	if (frame->late && verdict.cause == CAUSE_PACING && !blame_gpu(inquiry, baseline, &verdict))
		blame_queued(inquiry, baseline, &verdict);
	return verdict;
}
