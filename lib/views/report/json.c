// SPDX-License-Identifier: MIT
/* The report for scripts. */
#include "views/report/gpu.h"
#include "views/report/no_frames.h"
#include "views/report/headline.h"
#include "views/report/report.h"
#include "trace/names.h"

#define PUT(object, member) JSON_PUT_MEMBER(json, object, member)
#define PUT_ARRAY(key, vector, put_item) JSON_PUT_OBJECTS(json, key, vector, put_item)

static void put_causes(struct json_writer *json, const char *key, const uint64_t *cause_ns)
{
	json_begin_object(json, key);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		if (cause_ns[cause])
			json_put_uint(json, cause_name(cause), cause_ns[cause]);
	json_end_object(json);
}

static void put_segment(struct json_writer *json, const struct segment *segment)
{
	json_put_text(json, "cause", cause_name(segment->cause));
	PUT(segment, tid);
	PUT(segment, start_ns);
	PUT(segment, duration_ns);
	json_put_text(json, "state", thread_state_name(segment->state));
	PUT(segment, depth);
}

static void put_link(struct json_writer *json, const struct link *link)
{
	PUT(link, tid);
	PUT(link, pid);
	json_put_text(json, "name", link->name);
	json_put_text(json, "text", link->text);
}

static void put_code_frame(struct json_writer *json, const struct code_frame *frame)
{
	json_put_text(json, "function", frame->function);
	json_put_text(json, "module", frame->module);
	PUT(frame, offset);
	json_put_text(json, "file", frame->file);
	if (frame->line)
		PUT(frame, line);
	else
		json_put_null(json, "line");
	json_put_bool(json, "inlined", frame->inlined);
}

static void put_advice(struct json_writer *json, struct advice advice)
{
	char *text = advice_text(advice);

	json_put_text(json, "advice", text);
	json_put_text(json, "advice_player", advice.player);
	json_put_text(json, "advice_developer", advice.developer);
	free(text);
}

static void put_explanation(struct json_writer *json, const struct hitch *hitch)
{
	json_put_text(json, "cause", cause_name(hitch->cause));
	PUT(hitch, growth_ns);
	json_put_text(json, "detail", hitch->detail);
	json_put_text(json, "culprit", hitch->culprit);
	put_advice(json, hitch->advice);
	json_put_text(json, "certainty", certainty_name(hitch->certainty));
	json_begin_array(json, "doubts");
	for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
		if (hitch->doubts & 1U << doubt)
			json_put_text(json, NULL, doubt_name(doubt));
	json_end_array(json);
	PUT_ARRAY("chain", hitch->chain, put_link);
	json_put_text(json, "function", hitch->code.function);
	PUT(&hitch->code, samples);
	PUT_ARRAY("stack", hitch->code.stack, put_code_frame);
	put_video_memory(json, hitch);
}

static void put_hitch(struct json_writer *json, const struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;

	json_put_uint(json, "frame", frame->number);
	PUT(frame, swapchain);
	PUT(frame, start_ns);
	PUT(frame, duration_ns);
	PUT(frame, normal_ns);
	json_put_bool(json, "late", frame->late);
	PUT(hitch, lost_ns);
	json_put_text(json, "phase", phase_name(frame->phase));
	json_put_text(json, "freeze",
		      frame->unfinished ? freeze_end_name(frame->freeze_end) : NULL);
	if (hitch->in_spell)
		PUT(hitch, spell);
	else
		json_put_null(json, "spell");
	put_display_of_frame(json, frame);
	put_explanation(json, hitch);
	put_causes(json, "cause_ns", frame->cause_ns);
	put_causes(json, "normal_cause_ns", hitch->normal_cause_ns);
	json_put_bool(json, "summed", hitch->summed);
	PUT_ARRAY("segments", hitch->segments, put_segment);
}

static void put_rank(struct json_writer *json, const struct rank *rank)
{
	json_put_text(json, "cause", cause_name(rank->cause));
	PUT(rank, lost_ns);
	PUT(rank, hitches);
	PUT(rank, unsure);
	PUT(rank, worst_ns);
	json_put_text(json, "culprit", rank->culprit);
	json_put_text(json, "function", rank->function);
	put_advice(json, rank->advice);
}

static void put_phases(struct json_writer *json, const struct analysis *analysis)
{
	json_begin_object(json, "phases");
	for (int phase = 0; phase < PHASE_COUNT; phase++) {
		const struct tally *tally = &analysis->phases[phase];

		json_begin_object(json, phase_name(phase));
		PUT(tally, hitch_count);
		PUT(tally, lost_ns);
		PUT_ARRAY("ranking", tally->ranking, put_rank);
		json_end_object(json);
	}
	json_end_object(json);
}

static void put_parts(struct json_writer *json, const struct swapchain *swapchain)
{
	json_begin_array(json, "parts");
	for (size_t i = 0; i < swapchain->part_count; i++) {
		const struct part *part = &swapchain->parts[i];

		json_begin_object(json, NULL);
		json_put_text(json, "cause", cause_name(part->cause));
		PUT(part, tid);
		json_put_text(json, "thread", part->thread);
		json_put_text(json, "place", part->place);
		json_put_uint(json, "duration_ns", part->ns);
		json_end_object(json);
	}
	json_end_array(json);
}

void put_frame_times(struct json_writer *json, const struct frame_stats *stats)
{
	PUT(stats, average_ns);
	PUT(stats, median_ns);
	PUT(stats, p99_ns);
	PUT(stats, p999_ns);
	PUT(stats, max_ns);
	PUT(stats, low1_ns);
	PUT(stats, low01_ns);
}

static void put_swapchain(struct json_writer *json, const struct swapchain *swapchain)
{
	const struct frame_stats *stats = &swapchain->stats;

	PUT(swapchain, id);
	PUT(swapchain, pid);
	json_put_text(json, "process", swapchain->process);
	json_put_bool(json, "vulkan", swapchain->source == FRAME_SOURCE_VULKAN);
	json_put_text(json, "api", frame_source_name(swapchain->source));
	json_put_text(json, "present_mode", present_mode_name(swapchain->present_mode));
	PUT(stats, frames);
	PUT(swapchain, hitches);
	PUT(stats, total_ns);
	put_frame_times(json, stats);
	put_display_of_swapchain(json, swapchain);
	json_put_text(json, "bound", bound_name(swapchain->bound));
	put_causes(json, "cause_ns", swapchain->cause_ns);
	PUT(swapchain, gpu_busy_ns);
	json_put_text(json, "limit", swapchain->limit);
	put_parts(json, swapchain);
}

static void put_rhythm(struct json_writer *json, const struct rhythm *rhythm)
{
	PUT(rhythm, swapchain);
	json_put_text(json, "cause", cause_name(rhythm->cause));
	PUT(rhythm, period_ns);
	PUT(rhythm, hitches);
}

static void put_example(struct json_writer *json, const struct hitch *example)
{
	PUT(&example->frame, swapchain);
	json_put_uint(json, "example", example->frame.number);
	put_explanation(json, example);
}

static void put_spell(struct json_writer *json, const struct spell *spell)
{
	PUT(spell, frame);
	PUT(spell, start_ns);
	PUT(spell, duration_ns);
	PUT(&spell->example.frame, normal_ns);
	PUT(spell, hitches);
	PUT(spell, lost_ns);
	json_put_text(json, "phase", phase_name(spell->example.frame.phase));
	put_example(json, &spell->example);
}

static void put_step(struct json_writer *json, const struct step *step)
{
	PUT(step, frame);
	PUT(step, start_ns);
	PUT(step, before_ns);
	PUT(step, after_ns);
	PUT(step, lost_ns);
	put_example(json, &step->example);
}

static void put_call(struct json_writer *json, const struct call *call)
{
	json_put_text(json, "name", call->name);
	json_put_bool(json, "waits", call->waits);
	PUT(call, count);
	PUT(call, summed);
	PUT(call, total_ns);
	PUT(call, max_ns);
}

static void put_request_step(struct json_writer *json, const struct request_step *step)
{
	json_put_text(json, "name", step->name);
	PUT(step, tid);
	PUT(step, start_ns);
	PUT(step, duration_ns);
}

static void put_request(struct json_writer *json, const struct request *request)
{
	PUT(request, id);
	PUT(request, pid);
	PUT(request, start_ns);
	PUT(request, duration_ns);
	PUT_ARRAY("path", request->path, put_request_step);
}

static void put_epoch(struct json_writer *json, const struct epoch *epoch)
{
	json_put_text(json, "name", epoch->name);
	PUT(epoch, start_ns);
	PUT(epoch, duration_ns);
	PUT(epoch, frames);
	PUT(epoch, frame_total_ns);
	PUT(epoch, hitches);
}

static void put_caches(struct json_writer *json, const struct engine *engine)
{
	json_begin_object(json, "caches");
	for (unsigned int i = 0; i < CACHE_LAYERS; i++) {
		if (!engine->caches[i].hits && !engine->caches[i].misses)
			continue;
		json_begin_object(json, cache_layer_name(i));
		PUT(&engine->caches[i], hits);
		PUT(&engine->caches[i], misses);
		json_end_object(json);
	}
	json_end_object(json);
}

static void put_decompression(struct json_writer *json, const struct engine *engine)
{
	json_begin_object(json, "decompression");
	for (unsigned int i = 0; i < DECOMPRESS_FORMATS; i++) {
		const struct decompress_use *use = &engine->decompress[i];

		if (!use->count)
			continue;
		json_begin_object(json, decompress_format_name(i));
		PUT(use, count);
		PUT(use, input_bytes);
		PUT(use, output_bytes);
		PUT(use, timed_bytes);
		PUT(use, timed_ns);
		json_end_object(json);
	}
	json_end_object(json);
}

static void put_engine(struct json_writer *json, const struct engine *engine)
{
	PUT(engine, request_count);
	PUT_ARRAY("requests", engine->requests, put_request);
	PUT_ARRAY("epochs", engine->epochs, put_epoch);
	put_caches(json, engine);
	put_decompression(json, engine);
	json_begin_object(json, "subsystems");
	for (unsigned int i = 0; i < SUBSYSTEMS; i++) {
		const char *state = ktr_promotion_state_name(engine->subsystems[i].state);

		if (engine->subsystems[i].changes)
			json_put_text(json, ktr_subsystem_name(i), state ?: "unknown");
	}
	json_end_object(json);
}

void report_json_members(struct json_writer *json, const struct analysis *analysis)
{
	PUT(analysis, frames);
	json_put_text(json, "why_no_frames",
		      analysis->frames ? NULL : explain_no_frames(&analysis->summary.census).text);
	PUT(analysis, skipped_frames);
	PUT(&analysis->all, hitch_count);
	PUT(&analysis->all, lost_ns);
	json_put_bool(json, "scheduler", analysis->scheduler);
	json_put_text(json, "source", source_name(analysis->source));
	json_put_text(json, "source_limits", headline_limits(analysis));
	json_put_bool(json, "complete", analysis->summary.complete);
	PUT(&analysis->summary, events);
	json_put_uint(json, "lost_events", analysis->summary.lost);
	if (analysis->summary.skimmed_ns)
		json_put_uint(json, "skimmed_ns", analysis->summary.skimmed_ns);
	PUT(&analysis->summary, start_ns);
	PUT(&analysis->summary, end_ns);
	PUT(analysis, from_ns);
	PUT(analysis, to_ns);
	PUT_ARRAY("ranking", analysis->all.ranking, put_rank);
	put_phases(json, analysis);
	PUT_ARRAY("swapchains", analysis->swapchains, put_swapchain);
	PUT_ARRAY("periodic", analysis->rhythms, put_rhythm);
	PUT_ARRAY("steps", analysis->steps, put_step);
	PUT(analysis, spell_count);
	PUT_ARRAY("spells", analysis->spells, put_spell);
	PUT_ARRAY("hitches", analysis->hitches, put_hitch);
	PUT_ARRAY("explained", analysis->chosen, put_hitch);
	PUT_ARRAY("triggers", analysis->triggers, put_hitch);
	PUT_ARRAY("calls", analysis->calls, put_call);
	put_gpu_use(json, &analysis->gpu);
	put_engine(json, &analysis->engine);
}

void report_json(FILE *out, const struct analysis *analysis)
{
	struct json_writer json;

	json_begin_document(&json, out, JSON_SPACED);
	report_json_members(&json, analysis);
	json_end_document(&json);
}

void report_hitch_json(FILE *out, const struct hitch *hitch)
{
	struct json_writer json;

	json_begin_document(&json, out, JSON_SPACED);
	put_hitch(&json, hitch);
	json_end_document(&json);
}
