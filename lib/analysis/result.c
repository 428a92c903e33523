// SPDX-License-Identifier: MIT
#include "analysis/result.h"

#define DEFINE_WORDS(function, type, ...)                           \
	const char *function(type index)                            \
	{                                                           \
		static const char *const words[] = { __VA_ARGS__ }; \
                                                                    \
		return words[MIN(index, ARRAY_SIZE(words) - 1)];    \
	}

DEFINE_WORDS(certainty_name, enum certainty, "uncertain", "probable", "certain")
DEFINE_WORDS(thread_state_name, enum thread_state, "unknown", "running", "runnable", "blocked")
DEFINE_WORDS(bound_name, enum bound, "unknown", "cpu", "gpu", "paced", "waiting")
DEFINE_WORDS(cache_layer_name, unsigned int, "unnamed", "DXIL", "IR", "SPIR-V", "pipeline", "other")
DEFINE_WORDS(decompress_format_name, unsigned int, "gdeflate", "gzip", "zlib", "deflate", "other")
DEFINE_WORDS(present_mode_name, unsigned int, "vsync", "immediate", "mailbox", "other")

void hitch_free(struct hitch *hitch)
{
	for (size_t i = 0; i < hitch->chain.count; i++)
		free(hitch->chain.items[i].text);
	free(hitch->chain.items);
	free(hitch->segments.items);
	free(hitch->activities.items);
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

void analysis_free(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->ranking.count; i++)
		free(analysis->ranking.items[i].culprit);
	for (size_t i = 0; i < analysis->hitches.count; i++)
		hitch_free(&analysis->hitches.items[i]);
	for (size_t i = 0; i < analysis->chosen.count; i++)
		hitch_free(&analysis->chosen.items[i]);
	for (size_t i = 0; i < analysis->calls.count; i++)
		free(analysis->calls.items[i].name);
	engine_free(&analysis->engine);
	free(analysis->ranking.items);
	free(analysis->swapchains.items);
	free(analysis->hitches.items);
	free(analysis->chosen.items);
	free(analysis->rhythms.items);
	free(analysis->shifts.items);
	free(analysis->calls.items);
	free(analysis);
}
