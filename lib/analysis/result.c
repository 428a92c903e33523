// SPDX-License-Identifier: MIT
#include "analysis/result.h"

#include <string.h>

#define DEFINE_WORDS(function, type, ...)                           \
	const char *function(type index)                            \
	{                                                           \
		static const char *const words[] = { __VA_ARGS__ }; \
                                                                    \
		return words[MIN(index, ARRAY_SIZE(words) - 1)];    \
	}

DEFINE_WORDS(freeze_end_name, enum freeze_end, "trace_ended", "closed", "killed")
DEFINE_WORDS(freeze_end_text, enum freeze_end, "up to the end of the trace", "and then closed",
	     "until it was killed or crashed")
DEFINE_WORDS(phase_name, enum phase, "play", "startup", "loading")
DEFINE_WORDS(certainty_name, enum certainty, "uncertain", "probable", "certain")
DEFINE_WORDS(thread_state_name, enum thread_state, "unknown", "running", "runnable", "blocked")
DEFINE_WORDS(bound_name, enum bound, "unknown", "cpu", "gpu", "paced", "waiting")
DEFINE_WORDS(cache_layer_name, unsigned int, "unnamed", "DXIL", "IR", "SPIR-V", "pipeline", "other")
DEFINE_WORDS(decompress_format_name, unsigned int, "gdeflate", "gzip", "zlib", "deflate", "other")
DEFINE_WORDS(present_mode_name, unsigned int, "vsync", "immediate", "mailbox", "other")

static void copy_text(char **text)
{
	*text = *text ? xstrdup(*text) : NULL;
}

static void copy_stack(struct code *copy, const struct code *code)
{
	copy_text(&copy->function);
	vector_copy(&copy->stack, &code->stack);
	for (size_t i = 0; i < copy->stack.count; i++) {
		copy_text(&copy->stack.items[i].function);
		copy_text(&copy->stack.items[i].module);
		copy_text(&copy->stack.items[i].file);
	}
	memset(&copy->flames, 0, sizeof(copy->flames));
}

struct hitch hitch_summary(const struct hitch *hitch)
{
	struct hitch copy = *hitch;

	copy.detail = xstrdup(hitch->detail);
	copy.culprit = xstrdup(hitch->culprit);
	vector_copy(&copy.chain, &hitch->chain);
	for (size_t i = 0; i < copy.chain.count; i++)
		copy.chain.items[i].text = xstrdup(hitch->chain.items[i].text);
	copy_stack(&copy.code, &hitch->code);
	memset(&copy.segments, 0, sizeof(copy.segments));
	memset(&copy.activities, 0, sizeof(copy.activities));
	memset(&copy.gpu_marks, 0, sizeof(copy.gpu_marks));
	return copy;
}

struct hitch hitch_copy(const struct hitch *hitch)
{
	struct hitch copy = hitch_summary(hitch);

	vector_copy(&copy.segments, &hitch->segments);
	vector_copy(&copy.activities, &hitch->activities);
	vector_copy(&copy.gpu_marks, &hitch->gpu_marks);
	vector_copy(&copy.code.flames, &hitch->code.flames);
	for (size_t i = 0; i < copy.code.flames.count; i++)
		copy_text(&copy.code.flames.items[i].name);
	return copy;
}

void hitch_drop_drawings(struct hitch *hitch)
{
	for (size_t i = 0; i < hitch->code.flames.count; i++)
		free(hitch->code.flames.items[i].name);
	free(hitch->code.flames.items);
	free(hitch->activities.items);
	free(hitch->gpu_marks.items);
	memset(&hitch->gpu_marks, 0, sizeof(hitch->gpu_marks));
	memset(&hitch->code.flames, 0, sizeof(hitch->code.flames));
	memset(&hitch->activities, 0, sizeof(hitch->activities));
}

void hitch_free(struct hitch *hitch)
{
	hitch_drop_drawings(hitch);
	for (size_t i = 0; i < hitch->code.stack.count; i++) {
		free(hitch->code.stack.items[i].function);
		free(hitch->code.stack.items[i].module);
		free(hitch->code.stack.items[i].file);
	}
	free(hitch->code.stack.items);
	free(hitch->code.function);
	for (size_t i = 0; i < hitch->chain.count; i++)
		free(hitch->chain.items[i].text);
	free(hitch->chain.items);
	free(hitch->segments.items);
	free(hitch->detail);
	free(hitch->culprit);
}

void request_free(struct request *request)
{
	for (size_t i = 0; i < request->path.count; i++)
		free(request->path.items[i].name);
	free(request->path.items);
}

static void engine_free(struct engine *engine)
{
	for (size_t i = 0; i < engine->requests.count; i++)
		request_free(&engine->requests.items[i]);
	for (size_t i = 0; i < engine->epochs.count; i++)
		free(engine->epochs.items[i].name);
	free(engine->requests.items);
	free(engine->epochs.items);
}

void tally_free(struct tally *tally)
{
	for (size_t i = 0; i < tally->ranking.count; i++) {
		free(tally->ranking.items[i].culprit);
		free(tally->ranking.items[i].function);
	}
	free(tally->ranking.items);
}

void analysis_free(struct analysis *analysis)
{
	tally_free(&analysis->all);
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		tally_free(&analysis->phases[phase]);
	for (size_t i = 0; i < analysis->triggers.count; i++)
		hitch_free(&analysis->triggers.items[i]);
	for (size_t i = 0; i < analysis->spells.count; i++)
		hitch_free(&analysis->spells.items[i].example);
	for (size_t i = 0; i < analysis->steps.count; i++)
		hitch_free(&analysis->steps.items[i].example);
	for (size_t i = 0; i < analysis->hitches.count; i++)
		hitch_free(&analysis->hitches.items[i]);
	for (size_t i = 0; i < analysis->chosen.count; i++)
		hitch_free(&analysis->chosen.items[i]);
	for (size_t i = 0; i < analysis->calls.count; i++)
		free(analysis->calls.items[i].name);
	engine_free(&analysis->engine);
	free(analysis->swapchains.items);
	free(analysis->hitches.items);
	free(analysis->chosen.items);
	free(analysis->rhythms.items);
	free(analysis->triggers.items);
	free(analysis->spells.items);
	free(analysis->steps.items);
	free(analysis->calls.items);
	free(analysis);
}
