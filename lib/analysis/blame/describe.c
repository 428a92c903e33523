// SPDX-License-Identifier: MIT
#include "analysis/blame/describe.h"

#include "analysis/blame/causes.h"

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

static void add_waiters(struct sentence *sentence, const struct path_step *step,
			struct hitch *hitch)
{
	for (unsigned int i = 0; i < step->blamed; i++) {
		if (step->chain[i]->wait.unborn) {
			say(sentence, "did not exist yet, and waited");
		} else {
			say(sentence, "waited");
			say_call(sentence, step->chain[i]);
		}
		add_link(sentence, step->chain[i]->tid, hitch);
	}
}

void describe(const struct timeline *timeline, const struct evidence *evidence, struct hitch *hitch)
{
	const struct cause_rule *rule = cause_rule(evidence->cause);
	const struct path_step *step = &evidence->shares[0].longest;
	const struct interval *blamed = step_blamed(step);
	struct sentence sentence = { timeline };
	uint64_t ns = 0;

	add_waiters(&sentence, step, hitch);
	if (blamed)
		rule->say(&sentence, evidence);
	else
		say(&sentence, "left no events");
	if (blamed && text_of(&sentence, blamed->zone))
		say(&sentence, ", in zone \"%s\"", text_of(&sentence, blamed->zone));
	for (size_t i = 0; i < (rule->adds_objects ? evidence->count : 1); i++)
		ns += evidence->shares[i].ns;
	say(&sentence, " (%s)", format_duration(ns).text);
	if (evidence->minor_faults)
		say(&sentence, ", and had about %s minor page faults",
		    format_count((evidence->minor_faults + 50) / 100 * 100).text);
	conclude(&sentence, blamed ? blamed->tid : step->tid, hitch);
}

void describe_plainly(const struct timeline *timeline, const char *text, struct hitch *hitch)
{
	struct sentence sentence = { timeline };

	say(&sentence, "%s", text);
	conclude(&sentence, hitch->frame.tid, hitch);
}
