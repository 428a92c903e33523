// SPDX-License-Identifier: MIT
#include "analysis/blame/explain.h"

#include <string.h>

#include "analysis/blame/advice.h"
#include "analysis/blame/causes.h"
#include "analysis/blame/describe.h"
#include "analysis/blame/kernel.h"
#include "analysis/blame/limiter.h"
#include "analysis/blame/neighbours.h"
#include "analysis/blame/peers.h"
#include "analysis/blame/segments.h"
#include "analysis/blame/spin.h"
#include "analysis/blame/verdict.h"
#include "analysis/code/finding.h"
#include "analysis/gpu/blame.h"
#include "analysis/path/marks.h"
#include "analysis/wine/blame.h"

/* A limiter sleeps once or twice in a frame. This many sleeps look like a polling loop. */
#define POLLING_SLEEPS 5

/* Against the cause's score: unknown time that could hide another cause, ... */
#define TELLING_GAP(score) ((score) / 4)
/* ... a second cause that the reader should know of, ... */
#define CLOSE_SECOND(score) ((score) / 2)
/* ... and one that could as well have been the first. */
#define NEAR_TIE(score) ((score) / 5 * 4)

/* Polling begins when a frame is overdue, so it sees little of one that loses less than this. */
#define POLLED_MIN(normal_ns) (normal_ns)

static bool passes_outside(const struct path_step *step)
{
	for (unsigned int i = 1; i < step->depth; i++)
		if (!step->chain[i]->thread.watched)
			return true;
	return false;
}

static uint32_t doubts_of(const struct timeline *timeline, const struct evidence *evidence)
{
	const struct cause_rule *rule = cause_rule(evidence->cause);
	const struct share *share = &evidence->shares[0];
	const struct interval *end = step_end(&share->longest);
	uint32_t doubts =
		doubt_if(evidence->cause == CAUSE_SLEEP && share->count >= POLLING_SLEEPS,
			 DOUBT_POLLING) |
		doubt_if(evidence->minor_faults, DOUBT_MINOR_FAULTS) |
		doubt_if(timeline->scheduler && passes_outside(&share->longest), DOUBT_OUTSIDE) |
		wineserver_doubts(&share->longest);

	if (!end || end->state == THREAD_UNKNOWN)
		return doubts | doubt_if(end && end->thread.watched, DOUBT_GAP);
	return doubts | (rule->doubts ? rule->doubts(evidence) : 0);
}

/* What the trace's source could not see of the culprit. */
static uint32_t doubts_of_source(const struct timeline *timeline, const struct evidence *evidence)
{
	const struct interval *end = evidence ? step_end(&evidence->shares[0].longest) : NULL;

	if (!timeline->scheduler)
		return 1U << DOUBT_NO_KERNEL;
	if (timeline->source == SOURCE_MODULE || !end)
		return 0;
	if (!end->thread.watched)
		return 1U << DOUBT_NO_KERNEL;
	return doubt_if(end->thread.polled, DOUBT_POLLED) |
	       doubt_if(evidence->pressed, DOUBT_PRESSURE) |
	       doubt_if(end->state == THREAD_BLOCKED && is_undescribed(end), DOUBT_UNSEEN_WAIT);
}

static void set_certainty(const struct inquiry *inquiry, const struct verdict *verdict,
			  const struct evidence *evidence, const struct finding *finding,
			  struct hitch *hitch)
{
	uint32_t unseen = doubts_of_source(inquiry->timeline, evidence);
	bool scheduler = !(unseen & 1U << DOUBT_NO_KERNEL), late = hitch->frame.late;
	bool gap = verdict->unknown > TELLING_GAP(verdict->score);

	hitch->doubts |=
		unseen | doubt_if(inquiry->frame->lossy, DOUBT_LOST) |
		doubt_if(inquiry->frame->route.spin, DOUBT_BUSY_WAIT) |
		doubt_if(scheduler && (gap || hitch->cause == CAUSE_UNKNOWN), DOUBT_GAP) |
		doubt_if(late && verdict->second >= CLOSE_SECOND(verdict->score), DOUBT_MIXED) |
		doubt_if(verdict->source != inquiry->frame, DOUBT_QUEUED) |
		doubt_if(hitch->frame.unfinished && hitch->chain.count > 1, DOUBT_UNFINISHED);
	/* A fault or a reclaim that went unrecorded looks like one of these. */
	if (hitch->cause == CAUSE_CPU_WORK || hitch->cause == CAUSE_BLOCKED)
		hitch->doubts |= doubt_if(scheduler && !inquiry->timeline->memory_stalls &&
						  !finding->in_user,
					  DOUBT_NO_SOURCE);
	hitch->certainty = hitch->doubts ? CERTAINTY_PROBABLE : CERTAINTY_CERTAIN;
	if (hitch->cause == CAUSE_UNKNOWN || (gap && inquiry->frame->lossy) ||
	    (late && verdict->second > NEAR_TIE(verdict->score)) ||
	    (!scheduler && hitch->cause == CAUSE_BLOCKED && !(evidence && evidence->known_peer)) ||
	    (unseen & 1U << DOUBT_POLLED && late &&
	     hitch->lost_ns < POLLED_MIN(hitch->frame.normal_ns)) ||
	    (evidence && evidence->spin && hitch->cause == CAUSE_CPU_WORK))
		hitch->certainty = CERTAINTY_UNCERTAIN;
}

/* What the culprit's own intervals do not show. @spin is a loop that led to no other thread. */
static void add_circumstances(const struct inquiry *inquiry, const struct interval *spin,
			      uint64_t growth_ns, struct evidence *evidence)
{
	const struct interval *blamed = evidence_blamed(evidence);
	const struct peer *peer = blamed ? peer_of(inquiry->timeline, blamed) : NULL;
	enum cause cause = evidence->cause;

	if (!blamed || !inquiry->frame->frame.late)
		return;
	evidence->known_peer = peer && !peer->vague;
	if (cause == CAUSE_PREEMPTED ||
	    (cause == CAUSE_UNKNOWN && !blamed->thread.watched && !inquiry->timeline->wakers))
		evidence->throttled =
			find_throttling(inquiry->timeline, &evidence->frame->route, growth_ns);
	if (cause == CAUSE_PREEMPTED && !evidence->throttled)
		guess_rival(inquiry->timeline, evidence);
	if (spin && spin->tid == blamed->tid && spin->wait.spin != SPIN_POLL &&
	    evidence->frame == inquiry->frame)
		evidence->spin = spin;
}

/* Reclaim is work that the kernel does in the thread that wants memory, or a wait in there. */
static bool may_hide_reclaim(const struct evidence *evidence, const struct finding *finding)
{
	const struct interval *blamed = evidence_blamed(evidence);

	if (!blamed || !blamed->thread.watched || finding->in_user || finding->kind)
		return false;
	if (evidence->cause == CAUSE_CPU_WORK)
		return !evidence->spin;
	return blamed->wait.uninterruptible && !blamed->wait.io &&
	       (evidence->cause == CAUSE_BLOCKED || evidence->cause == CAUSE_UNKNOWN);
}

/* Some causes are known only once the culprit is. */
static enum cause true_cause(const struct evidence *evidence, const struct finding *finding)
{
	enum cause cause = evidence->cause;

	if (finding->recast)
		return CAUSE_PIPELINE_COMPILE;
	if (evidence->throttled)
		return CAUSE_CPU_QUOTA;
	if (evidence->pressed)
		return CAUSE_RECLAIM;
	if (finding->kind == CODE_LOADER && cause != CAUSE_PIPELINE_COMPILE &&
	    cause != CAUSE_RECLAIM)
		return CAUSE_LIBRARY_LOAD;
	return cause;
}

static void find_culprit(const struct inquiry *inquiry, const struct interval *spin,
			 struct evidence *evidence, struct finding *finding, struct hitch *hitch)
{
	if (!find_compiler(inquiry, evidence, hitch->growth_ns, finding))
		add_circumstances(inquiry, spin, hitch->growth_ns, evidence);
	if (!cause_rule(hitch->cause)->from_outside && !evidence->throttled)
		find_code(inquiry, evidence, finding, hitch);
	if (!evidence->spin && (!finding->kind || !inquiry->timeline->wakers))
		find_kernel_time(inquiry, evidence, hitch->growth_ns, finding);
	evidence->pressed =
		may_hide_reclaim(evidence, finding) &&
		under_memory_pressure(inquiry->timeline, &evidence->frame->route, hitch->growth_ns);
	if (!finding->kind && !evidence->spin && may_be_bare_loop(inquiry, evidence, finding)) {
		evidence->finisher = find_finisher(inquiry, evidence, finding, hitch->growth_ns);
		if (!evidence->finisher)
			evidence->busier = find_busier(inquiry, evidence, hitch->growth_ns);
	}
	if (!finding->recast)
		hitch->doubts |= doubts_of(inquiry->timeline, evidence);
	hitch->cause = true_cause(evidence, finding);
	describe(inquiry->timeline, evidence, finding, hitch);
}

static void describe_busy_gpu(const struct inquiry *inquiry, const struct baseline *baseline,
			      uint64_t busy_ns, struct hitch *hitch)
{
	char *text = xasprintf("waited for the swapchain while the GPU worked for %s",
			       format_duration(busy_ns).text);

	hitch->growth_ns = MIN(excess(busy_ns, baseline->gpu_busy.median), hitch->lost_ns);
	describe_plainly(inquiry->timeline, text, hitch);
	free(text);
}

/* The culprit's time under the path's cause goes to the true one, as if a call had said so. */
static void recast(struct hitch *hitch, enum cause from)
{
	uint32_t tid = hitch->chain.items[hitch->chain.count - 1].tid;
	uint64_t *cause_ns = hitch->frame.cause_ns;

	for (size_t i = 0; i < hitch->segments.count; i++) {
		struct segment *segment = &hitch->segments.items[i];

		if (segment->cause != from || (segment->tid != tid && !hitch->summed))
			continue;
		segment->cause = hitch->cause;
		cause_ns[from] = excess(cause_ns[from], segment->duration_ns);
		cause_ns[hitch->cause] += segment->duration_ns;
	}
}

static void explain_path(const struct inquiry *inquiry, const struct interval *spin,
			 struct hitch *hitch)
{
	const struct frame *frame = &inquiry->frame->frame;
	struct evidence gathered, *evidence = NULL;
	struct finding finding = { 0 };
	struct baseline baseline;
	struct verdict verdict;

	*hitch = (struct hitch){ *frame, excess(frame->duration_ns, frame->normal_ns) };
	find_baseline(inquiry, &baseline);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		hitch->normal_cause_ns[cause] = baseline.causes[cause].median;
	verdict = find_verdict(inquiry, &baseline);
	hitch->cause = verdict.cause;
	if (verdict.source) {
		hitch->growth_ns = MAX(excess(verdict.source->frame.cause_ns[hitch->cause],
					      hitch->normal_cause_ns[hitch->cause]),
				       frame->late ? verdict.score : 0);
		gather_evidence(inquiry, verdict.source, hitch->cause, baseline.slack[hitch->cause],
				&gathered);
		evidence = gathered.count ? &gathered : NULL;
	}
	if (evidence) {
		find_culprit(inquiry, spin, evidence, &finding, hitch);
	} else if (verdict.source) {
		hitch->doubts |= 1U << DOUBT_GAP;
		describe_plainly(inquiry->timeline, "had too many events to trace this frame",
				 hitch);
	} else {
		describe_busy_gpu(inquiry, &baseline, verdict.gpu_busy_ns, hitch);
	}
	refine_by_gpu(inquiry, verdict.source ?: inquiry->frame,
		      verdict.source ? verdict.cause : CAUSE_PACING, hitch);
	gather_segments(inquiry, hitch);
	if (hitch->cause != verdict.cause)
		recast(hitch, verdict.cause);
	set_certainty(inquiry, &verdict, evidence, &finding, hitch);
	hitch->advice = advise(inquiry->timeline, evidence, &finding, hitch);
}

/* Walks the frame again: without the limiter's kind, or as if a worker had ended the loop. */
static void explain_again(const struct inquiry *inquiry, const struct interval *spin,
			  const struct interval *limiter, struct hitch *hitch)
{
	struct walked_frame frame = *inquiry->frame;
	struct inquiry again = *inquiry;

	memset(frame.frame.cause_ns, 0, sizeof(frame.frame.cause_ns));
	memset(frame.idle_ns, 0, sizeof(frame.idle_ns));
	frame.frame.present_ns = 0;
	frame.route.spin = spin && spin->waker.interval ? spin : NULL;
	frame.route.limiter = limiter;
	unmark_route(&inquiry->timeline->samples, &frame.route);
	walk_frame(inquiry->timeline, inquiry->budget, &frame);
	frame.lossy = inquiry->frame->lossy;
	again.frame = &frame;
	explain_path(&again, frame.route.spin ? NULL : spin, hitch);
}

/* The path up to the present was a normal one. */
static void explain_held(const struct inquiry *inquiry, struct hitch *hitch)
{
	*hitch = (struct hitch){ inquiry->frame->frame };
	memcpy(hitch->normal_cause_ns, hitch->frame.cause_ns, sizeof(hitch->normal_cause_ns));
	gather_segments(inquiry, hitch);
	explain_by_display(inquiry, hitch);
}

void explain(const struct inquiry *inquiry, struct hitch *hitch)
{
	const struct interval *spin, *limiter;
	struct interval loop;

	if (inquiry->frame->frame.still_ns) {
		explain_held(inquiry, hitch);
		return;
	}
	spin = find_spin(inquiry, &loop) ? &loop : NULL;
	limiter = find_unseen_limiter(inquiry);
	if (limiter || (spin && spin->waker.interval))
		explain_again(inquiry, spin, limiter, hitch);
	else
		explain_path(inquiry, spin, hitch);
}
