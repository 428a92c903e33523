// SPDX-License-Identifier: MIT
/* The sections that appear only when an engine has recorded their events. */
#include <inttypes.h>

#include "views/report/report.h"
#include "trace/names.h"
#include "util/text.h"

static void print_requests(FILE *out, const struct engine *engine)
{
	if (engine->requests.count)
		fprintf(out, "\nLongest requests (of %s), with their critical paths\n",
			format_count(engine->request_count).text);
	for (size_t i = 0; i < engine->requests.count; i++) {
		const struct request *request = &engine->requests.items[i];

		fprintf(out, "  request %" PRIu64 "   %s\n", request->id,
			format_duration(request->duration_ns).text);
		for (size_t j = 0; j < request->path.count; j++) {
			const struct request_step *step = &request->path.items[j];

			fprintf(out, "    at %8.2f %8.2f ms  ",
				in_ms(step->start_ns) - in_ms(request->start_ns),
				in_ms(step->duration_ns));
			print_text(out, step->name);
			fprintf(out, " (thread %" PRIu32 ")\n", step->tid);
		}
	}
}

static void print_epochs(FILE *out, const struct analysis *analysis)
{
	const struct engine *engine = &analysis->engine;

	if (engine->epochs.count)
		fprintf(out, "\nEpochs\n  %9s %9s %9s %9s %8s\n", "start", "length", "frames",
			"average", "hitches");
	for (size_t i = 0; i < engine->epochs.count; i++) {
		const struct epoch *epoch = &engine->epochs.items[i];

		fprintf(out, "  %7.1f s %9s %9s %9s %8s  ",
			trace_seconds(analysis, epoch->start_ns),
			format_duration(epoch->duration_ns).text, format_count(epoch->frames).text,
			format_duration(epoch->frame_total_ns / MAX(epoch->frames, 1)).text,
			format_count(epoch->hitches).text);
		print_text(out, epoch->name);
		fputc('\n', out);
	}
}

static void print_caches(FILE *out, const struct engine *engine)
{
	const char *heading = "\nCaches\n";

	for (unsigned int i = 0; i < CACHE_LAYERS; i++) {
		const struct cache_use *use = &engine->caches[i];

		/* A new VkPipelineCache never hits, however much the driver's own cache does. */
		if (!use->hits && (!use->misses || i == KATRA_CACHE_PIPELINE))
			continue;
		fprintf(out, "%s  %-9s %5.1f%% hit rate: %s of %s look-ups\n", heading,
			cache_layer_name(i), percent(use->hits, use->hits + use->misses),
			format_count(use->hits).text, format_count(use->hits + use->misses).text);
		heading = "";
	}
}

static void print_decompression(FILE *out, const struct engine *engine)
{
	const char *heading = "\nDecompression\n";

	for (unsigned int i = 0; i < DECOMPRESS_FORMATS; i++) {
		const struct decompress_use *use = &engine->decompress[i];

		if (!use->count)
			continue;
		fprintf(out, "%s  %-9s %s to %s in %s call%s", heading, decompress_format_name(i),
			format_bytes(use->input_bytes).text, format_bytes(use->output_bytes).text,
			format_count(use->count).text, plural(use->count, "s"));
		if (use->timed_ns)
			fprintf(out, ", %.1f MiB/s of output",
				(double)use->timed_bytes / (1 << 20) * 1e3 / in_ms(use->timed_ns));
		fputc('\n', out);
		heading = "";
	}
}

static void print_subsystems(FILE *out, const struct engine *engine)
{
	unsigned int seen = 0, native = 0;

	for (unsigned int i = 0; i < SUBSYSTEMS; i++) {
		unsigned int state = engine->subsystems[i].state;

		if (!engine->subsystems[i].changes)
			continue;
		fprintf(out, "%s  %-9s %s\n", seen++ ? "" : "\nSubsystems\n", ktr_subsystem_name(i),
			ktr_promotion_state_name(state) ?: "unknown");
		native += state == KATRA_PROMOTION_NATIVE_EXPERIMENTAL ||
			  state == KATRA_PROMOTION_NATIVE_DEFAULT;
	}
	if (seen)
		fprintf(out, "  coverage: %u of %d reported a state, %u native\n", seen, SUBSYSTEMS,
			native);
}

void print_engine(FILE *out, const struct analysis *analysis)
{
	print_requests(out, &analysis->engine);
	print_epochs(out, analysis);
	print_caches(out, &analysis->engine);
	print_decompression(out, &analysis->engine);
	print_subsystems(out, &analysis->engine);
}
