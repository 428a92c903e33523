// SPDX-License-Identifier: MIT
#include "analysis/blame/describe.h"

#include <inttypes.h>

#include "analysis/blame/causes.h"
#include "analysis/blame/neighbours.h"
#include "analysis/wine/runtime.h"

/* Other objects that together took less than this against the main one go unmentioned. */
#define WORTH_MENTIONING(main_ns) ((main_ns) / 10)

static struct link *add_link(struct sentence *sentence, uint32_t tid, struct hitch *hitch)
{
	struct link *link = vector_add(&hitch->chain);

	*link = link_of(sentence, tid);
	link->text = xstrndup(sentence->text, sentence->length);
	sentence->length = 0;
	return link;
}

static void conclude(struct sentence *sentence, uint32_t tid, struct hitch *hitch)
{
	const struct link *link = add_link(sentence, tid, hitch);

	hitch->detail = xasprintf("%s %s", task_name(sentence, tid).text, link->text);
	hitch->culprit = xstrdup(sentence->culprit[0] ? sentence->culprit : link->name);
}

static void add_waiter(struct sentence *sentence, const struct interval *wait, struct hitch *hitch)
{
	if (wait->wait.unborn) {
		say(sentence, "did not exist yet, and waited");
	} else {
		say(sentence, "waited");
		say_call(sentence, wait);
		say_wait_place(sentence, wait);
		if (text_of(sentence, wait->zone))
			say(sentence, ", in zone \"%s\",", text_of(sentence, wait->zone));
	}
	add_link(sentence, wait->tid, hitch);
}

static void add_waiters(struct sentence *sentence, const struct evidence *evidence,
			struct hitch *hitch)
{
	const struct path_step *step = &evidence->shares[0].longest;
	struct opening opening = runtime_opening(sentence->timeline, evidence->frame, step);

	if (opening.game)
		add_waiter(sentence, opening.game, hitch);
	for (unsigned int i = opening.first; i < step->blamed; i++)
		add_waiter(sentence, step->chain[i], hitch);
}

/* With no object to name, the engine's word for the work says more than a thread's name. */
static void blame_zone(struct sentence *sentence, const struct path_step *step)
{
	for (unsigned int i = step->blamed + 1; i-- && !sentence->culprit[0];)
		if (step->chain[i] && text_of(sentence, step->chain[i]->zone))
			blame(sentence, text_of(sentence, step->chain[i]->zone));
}

static void say_times(struct sentence *sentence, const struct cause_rule *rule,
		      const struct evidence *evidence)
{
	size_t others = rule->adds_objects ? evidence->count - 1 : 0;
	uint64_t others_ns = 0;

	/* Without the module, a part of a fault can lack its file. */
	if (evidence->cause == CAUSE_PAGE_FAULT && others == 1 && !evidence->shares[1].key &&
	    sentence->timeline->source != SOURCE_MODULE) {
		sentence->ns += evidence->shares[1].ns;
		others = 0;
	}
	for (size_t i = 1; i <= others; i++)
		others_ns += evidence->shares[i].ns;
	say(sentence, " (%s)", format_duration(sentence->ns + (rule->noun ? 0 : others_ns)).text);
	if (rule->noun && others_ns > WORTH_MENTIONING(sentence->ns))
		say(sentence, ", and spent %s on %zu%s other %s%s", format_duration(others_ns).text,
		    others, others == SHARES_MAX - 1 ? " or more" : "", rule->noun,
		    others > 1 ? "s" : "");
}

static void say_sampling(struct sentence *sentence, const struct code *code, bool running)
{
	if (code->function && code->few_samples)
		say(sentence, "; the function rests on only %" PRIu64 " sample%s", code->samples,
		    code->samples > 1 ? "s" : "");
	else if (running && sentence->finding->unsampled)
		say(sentence, "; no stack sample fell into that time");
}

void describe(const struct timeline *timeline, const struct evidence *evidence,
	      const struct finding *finding, struct hitch *hitch)
{
	const struct cause_rule *rule = cause_rule(finding->recast ? CAUSE_CPU_WORK : hitch->cause);
	const struct path_step *step = &evidence->shares[0].longest;
	const struct interval *blamed = step_blamed(step);
	struct sentence sentence = { timeline, evidence->shares[0].ns, finding };

	add_waiters(&sentence, evidence, hitch);
	if (blamed)
		rule->say(&sentence, evidence);
	else
		say(&sentence, "left no events");
	if (blamed && !rule->names_code && !rule->says_origin)
		say_origin(&sentence, finding);
	if (blamed && text_of(&sentence, blamed->zone))
		say(&sentence, ", in zone \"%s\"", text_of(&sentence, blamed->zone));
	say_times(&sentence, rule, evidence);
	if (evidence->minor_faults)
		say(&sentence, ", and had about %s minor page faults",
		    format_count((evidence->minor_faults + 50) / 100 * 100).text);
	if (blamed)
		say_disk_user(&sentence, evidence);
	say_sampling(&sentence, &hitch->code, rule->names_code);
	if (!rule->from_outside)
		blame_zone(&sentence, step);
	conclude(&sentence, blamed ? blamed->tid : step->tid, hitch);
}

void describe_plainly(const struct timeline *timeline, const char *text, struct hitch *hitch)
{
	struct sentence sentence = { timeline };

	say(&sentence, "%s", text);
	conclude(&sentence, hitch->frame.tid, hitch);
}
