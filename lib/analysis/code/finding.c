// SPDX-License-Identifier: MIT
#include "analysis/code/finding.h"

#include "analysis/blame/causes.h"
#include "analysis/code/flame.h"
#include "analysis/code/names.h"

/* Stacks that explain less of a hitch than this, and are no new ones either, are beside the point.
 */
#define TELLING(growth_ns) ((double)(growth_ns) / 4)

#define MANY_WAITS 5

static enum code_kind main_kind(const weight_vector *weights, double least_ns,
				const struct weight **example, const struct ktr_module **module)
{
	struct {
		double growth_ns, most_ns;
		const struct weight *example;
		const struct ktr_frame *telling;
	} kinds[CODE_LOADER + 1] = { 0 };

	for (size_t n = 0; n < weights->count; n++) {
		const struct weight *at = &weights->items[n];
		const struct ktr_frame *telling = NULL;
		enum code_kind kind = kind_of_stack(at->stack, &telling);

		kinds[kind].growth_ns += weight_growth(at);
		if (at->ns > kinds[kind].most_ns) {
			kinds[kind].most_ns = at->ns;
			kinds[kind].example = at;
			kinds[kind].telling = telling;
		}
	}
	for (enum code_kind kind = CODE_OVERLAY; kind < ARRAY_SIZE(kinds); kind++) {
		if (!kinds[kind].example || kinds[kind].growth_ns <= least_ns)
			continue;
		*example = kinds[kind].example;
		*module = kinds[kind].telling->module;
		return kind;
	}
	return CODE_GAME;
}

/* These are what a compile looks like when no call for it was recorded. */
static bool may_hide_compile(enum cause cause)
{
	return cause == CAUSE_CPU_WORK || cause == CAUSE_GPU_WAIT || cause == CAUSE_PACING ||
	       cause == CAUSE_GPU_ALLOC || cause == CAUSE_UNKNOWN;
}

struct search {
	enum cause cause;
	uint32_t tid;
	struct path_step longest;
};

static void find_longest(void *context, const struct path_step *step)
{
	struct search *search = context;

	if (step->cause == search->cause && step->tid == search->tid && step_end(step) &&
	    step->end - step->start > search->longest.end - search->longest.start)
		search->longest = *step;
}

static uint32_t compiling_thread(const struct inquiry *inquiry, const struct evidence *evidence,
				 uint64_t growth_ns, struct finding *finding)
{
	const struct path_step *longest = &evidence->shares[0].longest;
	const struct ktr_thread *last =
		dictionary_thread(inquiry->timeline->dictionary, longest->tid);
	weight_vector weights = weigh_stacks(inquiry, evidence->frame, evidence->cause, 0);
	const struct ktr_module *module = NULL;
	const struct weight *example;
	uint32_t tid = 0;

	if (main_kind(&weights, (double)growth_ns / 2, &example, &module) == CODE_SHADER_COMPILER) {
		tid = example->tid;
		finding->module = module;
	} else if (evidence->cause == CAUSE_CPU_WORK && last && is_compiler_thread(last->name)) {
		tid = longest->tid;
	}
	free(weights.items);
	return tid;
}

bool find_compiler(const struct inquiry *inquiry, struct evidence *evidence, uint64_t growth_ns,
		   struct finding *finding)
{
	struct search search = { evidence->cause };

	if (!may_hide_compile(evidence->cause) || !inquiry->frame->frame.late)
		return false;
	search.tid = compiling_thread(inquiry, evidence, growth_ns, finding);
	if (search.tid)
		walk(inquiry->timeline, &evidence->frame->route, inquiry->budget, find_longest,
		     &search);
	if (!search.longest.end)
		return false;
	search.longest.blamed = search.longest.depth;
	evidence->shares[0].longest = search.longest;
	evidence->minor_faults = 0;
	finding->kind = CODE_SHADER_COMPILER;
	finding->recast = true;
	return true;
}

/* A library is news only where it did the work. That a driver waits for its GPU is none. */
static bool is_named(const struct evidence *evidence, const struct finding *finding)
{
	const struct suspect *suspect = &finding->suspect;

	return kind_of_frame(&suspect->stack->frames[suspect->lead]) == CODE_GAME ||
	       (cause_rule(evidence->cause)->names_code && !finding->recast);
}

/* perf's samples leave out the kernel's share, so they can only be held against each other. */
static double growth_to_explain(const struct inquiry *inquiry, const struct suspect *suspect,
				const struct hitch *hitch)
{
	if (inquiry->timeline->source == SOURCE_PERF && suspect->samples >= SAMPLES_ENOUGH)
		return MAX(suspect->growth_ns, TELLING(hitch->growth_ns));
	return MAX(suspect->growth_ns, (double)hitch->growth_ns);
}

/*
 * Without the module, normal frames have no stacks of waits, so each would pass for new. Only among
 * many short waits is it no wonder that most went unseen.
 */
static bool is_new(const struct inquiry *inquiry, const struct evidence *evidence,
		   const struct suspect *suspect)
{
	if (suspect->exact && inquiry->timeline->source != SOURCE_MODULE &&
	    evidence->shares[0].count < MANY_WAITS)
		return false;
	/* /proc gives no samples of the program's own work to set against a call's. */
	if (timeline_source(inquiry->timeline) == SOURCE_PROC && evidence->cause == CAUSE_CPU_WORK)
		return false;
	return suspect->growth_ns > suspect->ns / 2;
}

/* If a wait was over before polling began, any stack is that of another, such as the limiter's. */
static bool went_unseen(const struct inquiry *inquiry, const struct evidence *evidence)
{
	return timeline_source(inquiry->timeline) == SOURCE_PROC && !evidence->shares[0].idle_ns &&
	       (evidence->cause == CAUSE_SLEEP || evidence->cause == CAUSE_BLOCKED);
}

void find_code(const struct inquiry *inquiry, const struct evidence *evidence,
	       struct finding *finding, struct hitch *hitch)
{
	uint32_t tid = step_blamed_tid(&evidence->shares[0].longest);
	weight_vector weights = weigh_stacks(inquiry, evidence->frame, evidence->cause, tid);
	const struct weight *example;
	struct suspect suspect;

	if (inquiry->with_flames)
		gather_flames(&weights, &hitch->code);
	for (size_t i = 0; i < weights.count; i++) {
		struct weight *at = &weights.items[i];

		/* Only the module has the stacks of normal frames' waits, such as a limiter's. */
		if (at->exact && evidence->slack && inquiry->timeline->source != SOURCE_MODULE)
			at->normal_ns = (double)evidence->frame->frame.normal_ns;
		else if (at->exact)
			at->normal_ns = (double)evidence_allowance(evidence, to_ns(at->ns),
								   to_ns(at->normal_ns));
	}
	suspect = find_suspect(&weights);
	finding->unsampled = inquiry->timeline->samples.next && !weights.count &&
			     timeline_source(inquiry->timeline) != SOURCE_PROC;
	if (suspect.stack && !went_unseen(inquiry, evidence) &&
	    (suspect.growth_ns >= TELLING(hitch->growth_ns) ||
	     is_new(inquiry, evidence, &suspect))) {
		finding->suspect = suspect;
		keep_stack(&suspect, &hitch->code);
		if (!finding->kind)
			finding->kind =
				main_kind(&weights, growth_to_explain(inquiry, &suspect, hitch) / 2,
					  &example, &finding->module);
		if (is_named(evidence, finding))
			hitch->code.function = name_of_code(suspect.stack, suspect.lead, true);
	}
	free(weights.items);
}
