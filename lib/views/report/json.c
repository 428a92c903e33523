// SPDX-License-Identifier: MIT
/* The report for scripts. */
#include <inttypes.h>

#include "views/report/report.h"
#include "trace/names.h"
#include "util/text.h"

struct json {
	FILE *out;
	bool first; /* no comma is due */
};

/* @key is NULL inside an array. */
static void put_key(struct json *json, const char *key)
{
	if (!json->first)
		fputs(", ", json->out);
	json->first = false;
	if (key)
		fprintf(json->out, "\"%s\": ", key);
}

static void begin(struct json *json, const char *key, char bracket)
{
	put_key(json, key);
	fputc(bracket, json->out);
	json->first = true;
}

static void end(struct json *json, char bracket)
{
	fputc(bracket, json->out);
	json->first = false;
}

static void put_number(struct json *json, const char *key, uint64_t value)
{
	put_key(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

static void put_flag(struct json *json, const char *key, bool value)
{
	put_key(json, key);
	fputs(value ? "true" : "false", json->out);
}

static void put_text(struct json *json, const char *key, const char *text)
{
	put_key(json, key);
	print_json_string(json->out, text);
}

/* A number under the name of its member. */
#define PUT(object, member) put_number(json, #member, (object)->member)

#define PUT_ARRAY(key, vector, put_item)                         \
	do {                                                     \
		begin(json, key, '[');                           \
		for (size_t at = 0; at < (vector).count; at++) { \
			begin(json, NULL, '{');                  \
			put_item(json, &(vector).items[at]);     \
			end(json, '}');                          \
		}                                                \
		end(json, ']');                                  \
	} while (0)

static void put_causes(struct json *json, const char *key, const uint64_t *cause_ns)
{
	begin(json, key, '{');
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		if (cause_ns[cause])
			put_number(json, cause_name(cause), cause_ns[cause]);
	end(json, '}');
}

static void put_segment(struct json *json, const struct segment *segment)
{
	put_text(json, "cause", cause_name(segment->cause));
	PUT(segment, tid);
	PUT(segment, start_ns);
	PUT(segment, duration_ns);
	put_text(json, "state", thread_state_name(segment->state));
	PUT(segment, depth);
}

static void put_link(struct json *json, const struct link *link)
{
	PUT(link, tid);
	PUT(link, pid);
	put_text(json, "name", link->name);
	put_text(json, "text", link->text);
}

static void put_hitch(struct json *json, const struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;

	put_number(json, "frame", frame->number);
	PUT(frame, swapchain);
	PUT(frame, start_ns);
	PUT(frame, duration_ns);
	PUT(frame, normal_ns);
	put_flag(json, "late", frame->late);
	PUT(hitch, lost_ns);
	put_text(json, "cause", cause_name(hitch->cause));
	PUT(hitch, growth_ns);
	put_text(json, "detail", hitch->detail);
	put_text(json, "culprit", hitch->culprit);
	put_text(json, "certainty", certainty_name(hitch->certainty));
	begin(json, "doubts", '[');
	for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
		if (hitch->doubts & 1U << doubt)
			put_text(json, NULL, doubt_name(doubt));
	end(json, ']');
	PUT_ARRAY("chain", hitch->chain, put_link);
	put_causes(json, "cause_ns", frame->cause_ns);
	put_causes(json, "normal_cause_ns", hitch->normal_cause_ns);
	put_flag(json, "summed", hitch->summed);
	PUT_ARRAY("segments", hitch->segments, put_segment);
}

static void put_rank(struct json *json, const struct rank *rank)
{
	put_text(json, "cause", cause_name(rank->cause));
	PUT(rank, lost_ns);
	PUT(rank, hitches);
	PUT(rank, unsure);
	PUT(rank, worst_ns);
	put_text(json, "culprit", rank->culprit);
	put_text(json, "advice", cause_advice(rank->cause));
}

static void put_swapchain(struct json *json, const struct swapchain *swapchain)
{
	const struct frame_stats *stats = &swapchain->stats;

	PUT(swapchain, id);
	PUT(swapchain, pid);
	put_text(json, "process", swapchain->process);
	put_flag(json, "vulkan", swapchain->source == FRAME_SOURCE_VULKAN);
	put_text(json, "api", frame_source_name(swapchain->source));
	put_text(json, "present_mode", present_mode_name(swapchain->present_mode));
	PUT(stats, frames);
	PUT(swapchain, hitches);
	PUT(stats, total_ns);
	PUT(stats, average_ns);
	PUT(stats, median_ns);
	PUT(stats, p99_ns);
	PUT(stats, p999_ns);
	PUT(stats, max_ns);
	PUT(stats, low1_ns);
	PUT(stats, low01_ns);
	put_text(json, "bound", bound_name(swapchain->bound));
	put_causes(json, "cause_ns", swapchain->cause_ns);
	PUT(swapchain, gpu_busy_ns);
}

static void put_rhythm(struct json *json, const struct rhythm *rhythm)
{
	PUT(rhythm, swapchain);
	put_text(json, "cause", cause_name(rhythm->cause));
	PUT(rhythm, period_ns);
	PUT(rhythm, hitches);
}

static void put_shift(struct json *json, const struct shift *shift)
{
	PUT(shift, swapchain);
	put_text(json, "cause", cause_name(shift->cause));
	PUT(shift, frame);
	PUT(shift, start_ns);
	PUT(shift, before_ns);
	PUT(shift, after_ns);
}

static void put_call(struct json *json, const struct call *call)
{
	put_text(json, "name", call->name);
	put_flag(json, "waits", call->waits);
	PUT(call, count);
	PUT(call, total_ns);
	PUT(call, max_ns);
}

static void put_request_step(struct json *json, const struct request_step *step)
{
	put_text(json, "name", step->name);
	PUT(step, tid);
	PUT(step, start_ns);
	PUT(step, duration_ns);
}

static void put_request(struct json *json, const struct request *request)
{
	PUT(request, id);
	PUT(request, pid);
	PUT(request, start_ns);
	PUT(request, duration_ns);
	PUT_ARRAY("path", request->path, put_request_step);
}

static void put_epoch(struct json *json, const struct epoch *epoch)
{
	put_text(json, "name", epoch->name);
	PUT(epoch, start_ns);
	PUT(epoch, duration_ns);
	PUT(epoch, frames);
	PUT(epoch, frame_total_ns);
	PUT(epoch, hitches);
}

static void put_caches(struct json *json, const struct engine *engine)
{
	begin(json, "caches", '{');
	for (unsigned int i = 0; i < CACHE_LAYERS; i++) {
		if (!engine->caches[i].hits && !engine->caches[i].misses)
			continue;
		begin(json, cache_layer_name(i), '{');
		PUT(&engine->caches[i], hits);
		PUT(&engine->caches[i], misses);
		end(json, '}');
	}
	end(json, '}');
}

static void put_decompression(struct json *json, const struct engine *engine)
{
	begin(json, "decompression", '{');
	for (unsigned int i = 0; i < DECOMPRESS_FORMATS; i++) {
		const struct decompress_use *use = &engine->decompress[i];

		if (!use->count)
			continue;
		begin(json, decompress_format_name(i), '{');
		PUT(use, count);
		PUT(use, input_bytes);
		PUT(use, output_bytes);
		PUT(use, timed_bytes);
		PUT(use, timed_ns);
		end(json, '}');
	}
	end(json, '}');
}

static void put_engine(struct json *json, const struct engine *engine)
{
	PUT(engine, request_count);
	PUT_ARRAY("requests", engine->requests, put_request);
	PUT_ARRAY("epochs", engine->epochs, put_epoch);
	put_caches(json, engine);
	put_decompression(json, engine);
	begin(json, "subsystems", '{');
	for (unsigned int i = 0; i < SUBSYSTEMS; i++)
		if (engine->subsystems[i].changes)
			put_text(json, ktr_subsystem_name(i),
				 ktr_promotion_state_name(engine->subsystems[i].state) ?:
											 "unknown");
	end(json, '}');
}

void report_json(FILE *out, const struct analysis *analysis)
{
	struct json *json = &(struct json){ out, true };

	begin(json, NULL, '{');
	PUT(analysis, frames);
	PUT(analysis, skipped_frames);
	PUT(analysis, hitch_count);
	PUT(analysis, lost_ns);
	put_flag(json, "scheduler", analysis->scheduler);
	put_flag(json, "complete", analysis->summary.complete);
	PUT(&analysis->summary, events);
	put_number(json, "lost_events", analysis->summary.lost);
	PUT(&analysis->summary, start_ns);
	PUT(&analysis->summary, end_ns);
	PUT_ARRAY("ranking", analysis->ranking, put_rank);
	PUT_ARRAY("swapchains", analysis->swapchains, put_swapchain);
	PUT_ARRAY("periodic", analysis->rhythms, put_rhythm);
	PUT_ARRAY("steps", analysis->shifts, put_shift);
	PUT_ARRAY("hitches", analysis->hitches, put_hitch);
	PUT_ARRAY("explained", analysis->chosen, put_hitch);
	PUT_ARRAY("calls", analysis->calls, put_call);
	put_engine(json, &analysis->engine);
	end(json, '}');
	fputc('\n', out);
}
