// SPDX-License-Identifier: MIT
/* The words for a finding. */
#include <string.h>

#include "analysis/code/finding.h"
#include "analysis/code/names.h"

static void say_known(struct sentence *sentence, const struct finding *finding)
{
	say(sentence, "%s", code_kind_text(finding->kind));
	if (finding->module)
		say(sentence, " (%.*s)", NAME_BYTES_MAX, finding->module->name);
	blame(sentence, finding->kind == CODE_OVERLAY && finding->module ?
				finding->module->name :
				code_kind_text(finding->kind));
}

static void say_called_from(struct sentence *sentence, const struct suspect *suspect)
{
	if (!suspect->stack || kind_of_frame(&suspect->stack->frames[suspect->lead]) != CODE_GAME)
		return;
	say(sentence, ", called from ");
	say_code(sentence, suspect->stack, suspect->lead);
}

/* The library function that the game called, if the time went there. */
static void say_callee(struct sentence *sentence, const struct suspect *suspect)
{
	for (size_t i = suspect->lead; i > suspect->first; i--) {
		const struct ktr_frame *frame = &suspect->stack->frames[i - 1];

		if (frame->inlined || !frame->module ||
		    !strncmp(frame->module->name, "libkatra", 8))
			continue;
		if (kind_of_frame(frame) != CODE_GAME)
			say(sentence, " in %.*s", NAME_BYTES_MAX,
			    frame->function ?: frame->module->name);
		return;
	}
}

bool say_running(struct sentence *sentence, const struct evidence *evidence)
{
	const struct finding *finding = sentence->finding;
	const struct suspect *suspect = &finding->suspect;

	if (!finding->kind && !suspect->stack)
		return false;
	say(sentence, "ran ");
	if (finding->kind) {
		say_known(sentence, finding);
		say_called_from(sentence, suspect);
		return true;
	}
	/* Without the module, the kernel's share of the time has no samples. */
	if (!finding->in_kernel || sentence->timeline->source == SOURCE_MODULE)
		sentence->ns =
			MIN(to_ns(suspect->ns), evidence->frame->frame.cause_ns[evidence->cause]);
	say_code(sentence, suspect->stack, suspect->lead);
	if (!finding->syscall)
		say_callee(sentence, suspect);
	say_caller(sentence, suspect->stack, suspect->lead);
	return true;
}

void say_origin(struct sentence *sentence, const struct finding *finding)
{
	if (finding->kind)
		say(sentence, ", in %s", code_kind_text(finding->kind));
	say_called_from(sentence, &finding->suspect);
}

void say_wait_place(struct sentence *sentence, const struct interval *wait)
{
	const struct sample *sample = samples_of_wait(&sentence->timeline->samples, wait);
	const struct ktr_stack *stack =
		sample ? dictionary_stack(sentence->timeline->dictionary, sample->key) : NULL;
	size_t own = stack ? own_frame(stack) : 0;
	char *name;

	if (!stack || own == stack->count)
		return;
	name = name_of_code(stack, own, true);
	say(sentence, " in %s", name);
	free(name);
}
