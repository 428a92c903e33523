// SPDX-License-Identifier: MIT
#include "analysis/code/names.h"

#include <inttypes.h>
#include <string.h>

#define FRAMES_KEPT 64

char *name_of_code(const struct ktr_stack *stack, size_t index, bool anywhere)
{
	const struct ktr_frame *frame = &stack->frames[index];

	if (frame->function)
		return xstrndup(frame->function, NAME_BYTES_MAX);
	if (!frame->module)
		return xstrdup("unknown code");
	if (anywhere)
		return xstrndup(frame->module->name, NAME_BYTES_MAX);
	return xasprintf("%.*s+0x%" PRIx64, NAME_BYTES_MAX, frame->module->name, frame->offset);
}

void say_code(struct sentence *sentence, const struct ktr_stack *stack, size_t index)
{
	const struct ktr_frame *frame = &stack->frames[index];

	if (!frame->function && !frame->module) {
		say(sentence, "unknown code");
	} else if (!frame->function) {
		say(sentence, "code in %.*s (+0x%" PRIx64 ")", NAME_BYTES_MAX, frame->module->name,
		    frame->offset);
	} else {
		say(sentence, "%.*s", NAME_BYTES_MAX, frame->function);
		if (frame->file && frame->line) {
			const char *backslash = strrchr(frame->file, '\\');

			say(sentence, " (%.*s:%" PRIu32 ")", NAME_BYTES_MAX,
			    basename(backslash ? backslash + 1 : frame->file), frame->line);
		} else if (frame->module && kind_of_frame(frame) != CODE_GAME) {
			say(sentence, " (%.*s)", NAME_BYTES_MAX, frame->module->name);
		}
	}
}

void say_caller(struct sentence *sentence, const struct ktr_stack *stack, size_t index)
{
	for (size_t i = index + 1; i < stack->count; i++) {
		const struct ktr_frame *frame = &stack->frames[i];

		if (kind_of_frame(frame) != CODE_GAME ||
		    function_id(stack, i) == function_id(stack, index))
			continue;
		if (frame->function)
			say(sentence, ", called from %.*s", NAME_BYTES_MAX, frame->function);
		return;
	}
}

static char *copy_of(const char *text)
{
	return text ? xstrndup(text, TEXT_MAX) : NULL;
}

void keep_stack(const struct suspect *suspect, struct code *code)
{
	const struct ktr_stack *stack = suspect->stack;
	size_t first = MAX(suspect->first, excess(suspect->lead, FRAMES_KEPT / 2));

	for (size_t i = first; i < MIN(stack->count, first + FRAMES_KEPT); i++) {
		const struct ktr_frame *frame = &stack->frames[i];

		*vector_add(&code->stack) = (struct code_frame){
			.function = copy_of(frame->function),
			.module = copy_of(frame->module ? frame->module->name : NULL),
			.file = copy_of(frame->file),
			.offset = frame->offset,
			.line = frame->line,
			.inlined = frame->inlined,
		};
	}
	code->lead = suspect->lead - first;
	code->samples = suspect->samples;
	code->few_samples = !suspect->exact && suspect->samples < SAMPLES_ENOUGH;
}
