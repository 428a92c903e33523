// SPDX-License-Identifier: MIT
#include "analysis/explain.h"

#include <stddef.h>
#include <stdio.h>

#include "util/text.h"

#define GROWTH_MIN_NS (100 * NS_PER_US)
#define POLLING_WAITS 5

/* A quantity of the normal frames. */
struct norm {
	uint64_t median;
	uint64_t noise; /* from the median up to the third quartile */
};

struct baseline {
	struct norm causes[CAUSE_COUNT];
	struct norm gpu_busy;
	bool slack[CAUSE_COUNT];
};

/* The cause that grew most, and the runner-up. */
struct verdict {
	enum cause cause;
	uint64_t score;
	uint64_t second;
	uint64_t unknown;
};

static struct norm norm_of(const struct inquiry *inquiry, size_t offset)
{
	uint64_t values[2 * CONTEXT_FRAMES], median;
	size_t count = inquiry->normal_count;

	if (!count)
		return (struct norm){ 0 };
	for (size_t i = 0; i < count; i++) {
		uint64_t value = *(const uint64_t *)((const char *)inquiry->normal[i] + offset);
		size_t at = i;

		for (; at && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
	median = values[(count - 1) / 2];
	return (struct norm){ median, values[(count - 1) * 3 / 4] - median };
}

/* A wait is slack when normal frames idle in it too: that is what a limiter or vsync does. */
static void find_baseline(const struct inquiry *inquiry, struct baseline *baseline)
{
	const struct frame *frame = &inquiry->frame->frame;

	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		size_t at = cause * sizeof(uint64_t);
		bool may = cause == CAUSE_SLEEP || cause == CAUSE_BLOCKED ||
			   (cause == CAUSE_GPU_WAIT && frame->present_mode == KATRA_PRESENT_VSYNC);

		baseline->causes[cause] =
			norm_of(inquiry, offsetof(struct walked, frame.cause_ns) + at);
		baseline->slack[cause] =
			cause == CAUSE_PACING ||
			(may && norm_of(inquiry, offsetof(struct walked, idle_ns) + at).median >
					frame->normal_ns / 50);
	}
	baseline->gpu_busy = norm_of(inquiry, offsetof(struct walked, frame.gpu_busy_ns));
}

static uint64_t busy_ns(const uint64_t *cause_ns)
{
	return cause_ns[CAUSE_CPU_WORK] + cause_ns[CAUSE_PIPELINE_COMPILE];
}

/* A thread that always shares its CPU waits longer for it when it has more to do. */
static uint64_t expected_preemption(const struct walked *frame, const struct baseline *baseline)
{
	uint64_t normal = baseline->causes[CAUSE_CPU_WORK].median;
	uint64_t more = excess(busy_ns(frame->frame.cause_ns), normal);
	double share = (double)baseline->causes[CAUSE_PREEMPTED].median / ((double)normal + 1);

	/* Less than this is only the delay after each wakeup, which does not grow with the work. */
	if (baseline->causes[CAUSE_PREEMPTED].median < frame->frame.normal_ns / 4)
		return 0;
	return (uint64_t)MIN((double)more * MIN(share, 3), 1e18);
}

/* A cause's growth, less what is no fault of its own; 0 if that is within the noise. */
static uint64_t score_of(const struct walked *frame, const struct baseline *baseline,
			 enum cause cause, uint64_t period)
{
	uint64_t total = frame->frame.cause_ns[cause];
	uint64_t score = excess(total, baseline->causes[cause].median);

	/* Missing a refresh adds up to one period of waiting, whatever made the frame miss it. */
	if (baseline->slack[cause])
		score = MIN(score, total - MIN(frame->idle_ns[cause], period));
	if (cause == CAUSE_PREEMPTED)
		score = excess(score, expected_preemption(frame, baseline));
	return excess(score, baseline->causes[cause].noise) > GROWTH_MIN_NS ? score : 0;
}

static struct verdict weigh(const struct walked *frame, const struct baseline *baseline,
			    uint64_t period)
{
	struct verdict verdict = { CAUSE_UNKNOWN };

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

/* The GPU's own times show what a wait in the swapchain was for. */
static bool blame_gpu(const struct inquiry *inquiry, const struct baseline *baseline,
		      uint64_t least, struct hitch *hitch)
{
	uint64_t busy = inquiry->frame->gpu_running_ns, growth;
	char text[128];

	for (int i = 0; i < QUEUED_FRAMES && inquiry->queued[i]; i++) {
		if (inquiry->queued[i]->frame.late)
			break;
		busy = MAX(busy, inquiry->queued[i]->frame.gpu_busy_ns);
	}
	growth = excess(busy, baseline->gpu_busy.median);
	if (growth <= MAX(least, GROWTH_MIN_NS) + 2 * baseline->gpu_busy.noise ||
	    busy < inquiry->frame->frame.normal_ns)
		return false;
	hitch->cause = CAUSE_GPU_WAIT;
	hitch->growth_ns = MIN(growth, hitch->lost_ns);
	snprintf(text, sizeof(text), "waited for the swapchain while the GPU worked for %s",
		 format_duration(busy).text);
	describe_plainly(inquiry->timeline, text, hitch);
	return true;
}

/* A frame that was slow without being late can make a later one wait in the swapchain. */
static const struct walked *find_queued(const struct inquiry *inquiry,
					const struct baseline *baseline, struct verdict *verdict)
{
	const struct walked *source = inquiry->frame;
	uint64_t period = source->frame.normal_ns, least = MAX(verdict->score / 2, period / 4);

	for (int i = 0; i < QUEUED_FRAMES && inquiry->queued[i]; i++) {
		struct verdict earlier = weigh(inquiry->queued[i], baseline, period);

		if (inquiry->queued[i]->frame.late)
			break;
		if (earlier.score > least && !baseline->slack[earlier.cause]) {
			*verdict = earlier;
			least = earlier.score;
			source = inquiry->queued[i];
		}
	}
	return source;
}

/* Another thread finished something long just as this one stopped running or polling. */
static bool may_have_spun(const struct walked *frame, const struct share *share)
{
	const struct errand *errand = &frame->errand;

	return errand->tid != share->longest.tid && errand->duration >= share->ns / 2 &&
	       errand->end > frame->route.start &&
	       frame->route.end - errand->end < MAX(frame->frame.normal_ns, share->ns / 8);
}

static bool passes_outside(const struct step *step)
{
	for (unsigned int i = 1; i < step->depth; i++)
		if (!(step->chain[i]->flags & IS_WATCHED))
			return true;
	return false;
}

static bool passes_guess(const struct step *step)
{
	for (unsigned int i = 0; i < step->depth; i++)
		if (step->chain[i]->flags & SIGNALLER_UNSURE)
			return step->cause != CAUSE_WINESERVER;
	return false;
}

static uint32_t doubt_if(bool condition, enum doubt doubt)
{
	return condition ? 1U << doubt : 0;
}

static uint32_t doubts_of_sleep(const struct share *share)
{
	const struct stint *end = share->longest.chain[share->longest.depth];
	const struct stint *wait = share->longest.chain[share->longest.blamed];

	if (!(wait->flags & WAIT_TIMED_OUT))
		return doubt_if(timed_out(end), DOUBT_TIMEOUT);
	return doubt_if((wait->flags & WAIT_RETRIED) || share->count > 1, DOUBT_POLLING) |
	       doubt_if(!wait->waker, DOUBT_OUTSIDE);
}

static uint32_t doubts_of(const struct walked *frame, const struct share *share, enum cause cause)
{
	const struct stint *end = share->longest.chain[share->longest.depth];
	uint32_t polling =
		doubt_if(cause == CAUSE_SLEEP && share->count >= POLLING_WAITS, DOUBT_POLLING);

	if (!end || end->state == THREAD_UNKNOWN)
		return doubt_if(end && (end->flags & IS_WATCHED), DOUBT_GAP) | polling;
	switch (cause) {
	case CAUSE_CPU_WORK:
		return doubt_if(may_have_spun(frame, share), DOUBT_SPINNING);
	case CAUSE_PREEMPTED:
		return doubt_if(!share->key, DOUBT_NO_RIVAL) |
		       doubt_if(share->unsure_ns > share->ns / 2, DOUBT_UNSEEN_RIVALS);
	case CAUSE_PAGE_FAULT:
	case CAUSE_FILE_IO:
		return doubt_if(share->idle_ns > share->ns / 2 &&
					share->completed_ns < share->idle_ns / 2,
				DOUBT_NO_COMPLETION);
	case CAUSE_SLEEP:
		return doubts_of_sleep(share) | polling;
	case CAUSE_BLOCKED:
	case CAUSE_PACING:
		return 1U << (end->flags & WOKEN_BY_TASK ? DOUBT_OUTSIDE : DOUBT_NO_WAKER);
	default:
		return 0;
	}
}

static void set_certainty(const struct inquiry *inquiry, const struct verdict *verdict,
			  struct hitch *hitch)
{
	bool scheduler = inquiry->timeline->scheduler, late = hitch->frame.late;
	bool gap = verdict->unknown > verdict->score / 4;

	hitch->doubts |= doubt_if(!scheduler, DOUBT_NO_KERNEL) |
			 doubt_if(inquiry->frame->lossy, DOUBT_LOST) |
			 doubt_if(scheduler && (gap || hitch->cause == CAUSE_UNKNOWN), DOUBT_GAP) |
			 doubt_if(late && verdict->second >= verdict->score / 2, DOUBT_MIXED);
	/* A fault or a reclaim that went unrecorded looks like one of these. */
	if (hitch->cause == CAUSE_CPU_WORK || hitch->cause == CAUSE_BLOCKED)
		hitch->doubts |=
			doubt_if(scheduler && !inquiry->timeline->memory_stalls, DOUBT_NO_SOURCE);
	hitch->certainty = hitch->doubts ? CERTAINTY_PROBABLE : CERTAINTY_CERTAIN;
	if (hitch->cause == CAUSE_UNKNOWN || (gap && inquiry->frame->lossy) ||
	    (late && verdict->second > verdict->score / 5 * 4) ||
	    (!scheduler && hitch->cause == CAUSE_BLOCKED))
		hitch->certainty = CERTAINTY_UNCERTAIN;
}

static void find_culprit(const struct inquiry *inquiry, const struct walked *source,
			 const struct baseline *baseline, struct hitch *hitch)
{
	struct evidence evidence;

	hitch->growth_ns =
		excess(source->frame.cause_ns[hitch->cause], baseline->causes[hitch->cause].median);
	gather_evidence(inquiry, source, hitch->cause, &evidence);
	if (evidence.count) {
		hitch->doubts |=
			doubts_of(source, &evidence.shares[0], hitch->cause) |
			doubt_if(evidence.minor_faults, DOUBT_MINOR_FAULTS) |
			doubt_if(passes_guess(&evidence.shares[0].longest), DOUBT_RELAYED) |
			doubt_if(inquiry->timeline->scheduler &&
					 passes_outside(&evidence.shares[0].longest),
				 DOUBT_OUTSIDE);
		describe(inquiry->timeline, &evidence, hitch);
	} else {
		hitch->doubts |= 1U << DOUBT_GAP;
		describe_plainly(inquiry->timeline, "had too many events to trace this frame",
				 hitch);
	}
}

void explain(const struct inquiry *inquiry, struct hitch *hitch)
{
	const struct walked *source = inquiry->frame;
	const struct frame *frame = &source->frame;
	struct baseline baseline;
	struct verdict verdict;

	*hitch = (struct hitch){ *frame, excess(frame->duration_ns, frame->normal_ns) };
	find_baseline(inquiry, &baseline);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		hitch->normal_cause_ns[cause] = baseline.causes[cause].median;
	verdict = weigh(source, &baseline, frame->normal_ns);
	if (!verdict.score || (!frame->late && verdict.score < frame->normal_ns / 4))
		verdict.cause = largest(frame, &baseline);

	if (frame->late && verdict.cause == CAUSE_PACING) {
		if (blame_gpu(inquiry, &baseline, verdict.score / 2, hitch))
			source = NULL;
		else
			source = find_queued(inquiry, &baseline, &verdict);
	}
	hitch->doubts = doubt_if(source != inquiry->frame, DOUBT_QUEUED);
	if (source) {
		hitch->cause = verdict.cause;
		find_culprit(inquiry, source, &baseline, hitch);
	}
	set_certainty(inquiry, &verdict, hitch);
	gather_segments(inquiry, hitch);
}
