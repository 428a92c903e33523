// SPDX-License-Identifier: MIT
#include "analysis/blame/explain.h"

#include "analysis/blame/causes.h"
#include "analysis/blame/describe.h"
#include "analysis/blame/segments.h"
#include "analysis/blame/verdict.h"
#include "analysis/code/finding.h"
#include "analysis/wine/blame.h"

/* A limiter sleeps once or twice in a frame. This many sleeps look like a polling loop. */
#define POLLING_SLEEPS 5

/* Against the cause's score: unknown time that could hide another cause, ... */
#define TELLING_GAP(score) ((score) / 4)
/* ... a second cause that the reader should know of, ... */
#define CLOSE_SECOND(score) ((score) / 2)
/* ... and one that could as well have been the first. */
#define NEAR_TIE(score) ((score) / 5 * 4)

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

static void set_certainty(const struct inquiry *inquiry, const struct verdict *verdict,
			  struct hitch *hitch)
{
	bool scheduler = inquiry->timeline->scheduler, late = hitch->frame.late;
	bool gap = verdict->unknown > TELLING_GAP(verdict->score);

	hitch->doubts |=
		doubt_if(!scheduler, DOUBT_NO_KERNEL) |
		doubt_if(inquiry->frame->lossy, DOUBT_LOST) |
		doubt_if(scheduler && (gap || hitch->cause == CAUSE_UNKNOWN), DOUBT_GAP) |
		doubt_if(late && verdict->second >= CLOSE_SECOND(verdict->score), DOUBT_MIXED) |
		doubt_if(verdict->source != inquiry->frame, DOUBT_QUEUED) |
		doubt_if(hitch->frame.unfinished && hitch->chain.count > 1, DOUBT_UNFINISHED);
	/* A fault or a reclaim that went unrecorded looks like one of these. */
	if (hitch->cause == CAUSE_CPU_WORK || hitch->cause == CAUSE_BLOCKED)
		hitch->doubts |=
			doubt_if(scheduler && !inquiry->timeline->memory_stalls, DOUBT_NO_SOURCE);
	hitch->certainty = hitch->doubts ? CERTAINTY_PROBABLE : CERTAINTY_CERTAIN;
	if (hitch->cause == CAUSE_UNKNOWN || (gap && inquiry->frame->lossy) ||
	    (late && verdict->second > NEAR_TIE(verdict->score)) ||
	    (!scheduler && hitch->cause == CAUSE_BLOCKED))
		hitch->certainty = CERTAINTY_UNCERTAIN;
}

static void find_culprit(const struct inquiry *inquiry, const struct walked_frame *source,
			 bool slack, struct finding *finding, struct hitch *hitch)
{
	struct evidence evidence;

	gather_evidence(inquiry, source, hitch->cause, slack, &evidence);
	if (evidence.count) {
		if (!find_compiler(inquiry, &evidence, hitch->growth_ns, finding))
			hitch->doubts |= doubts_of(inquiry->timeline, &evidence);
		if (!cause_rule(hitch->cause)->from_outside)
			find_code(inquiry, &evidence, finding, hitch);
		describe(inquiry->timeline, &evidence, finding, hitch);
	} else {
		hitch->doubts |= 1U << DOUBT_GAP;
		describe_plainly(inquiry->timeline, "had too many events to trace this frame",
				 hitch);
	}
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

/* The time of the thread that compiled is counted as a compile, as if a call had said so. */
static void recast_as_compile(struct hitch *hitch)
{
	uint32_t tid = hitch->chain.items[hitch->chain.count - 1].tid;

	for (size_t i = 0; i < hitch->segments.count; i++) {
		struct segment *segment = &hitch->segments.items[i];

		if (segment->cause != hitch->cause || (segment->tid != tid && !hitch->summed))
			continue;
		segment->cause = CAUSE_PIPELINE_COMPILE;
		hitch->frame.cause_ns[hitch->cause] =
			excess(hitch->frame.cause_ns[hitch->cause], segment->duration_ns);
		hitch->frame.cause_ns[CAUSE_PIPELINE_COMPILE] += segment->duration_ns;
	}
	hitch->cause = CAUSE_PIPELINE_COMPILE;
}

static const char *advise(const struct finding *finding, const struct hitch *hitch)
{
	const struct code *code = &hitch->code;

	if (code_kind_advice(finding->kind))
		return code_kind_advice(finding->kind);
	if (hitch->cause == CAUSE_CPU_WORK && !code->function)
		return CPU_WORK_ADVICE
			" The trace has no stack for it; KATRA_ZONE can mark the suspects.";
	if (hitch->cause == CAUSE_CPU_WORK && !code->stack.items[code->lead].function)
		return CPU_WORK_ADVICE
			" With the game's debug files, katra report --symbols DIR names the function.";
	return advice_for(hitch->cause, hitch->doubts);
}

void explain(const struct inquiry *inquiry, struct hitch *hitch)
{
	const struct frame *frame = &inquiry->frame->frame;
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
		find_culprit(inquiry, verdict.source, baseline.slack[hitch->cause], &finding,
			     hitch);
	} else {
		describe_busy_gpu(inquiry, &baseline, verdict.gpu_busy_ns, hitch);
	}
	gather_segments(inquiry, hitch);
	if (finding.recast)
		recast_as_compile(hitch);
	set_certainty(inquiry, &verdict, hitch);
	hitch->advice = advise(&finding, hitch);
}
