// SPDX-License-Identifier: MIT
/* The report as one page. Frames go out in runs while the analysis is still reading. */
#include "views/report/details.h"
#include "views/report/headline.h"
#include "views/report/report.h"
#include "views/web/page.h"

WEB_ASSET(report_css, "lib/views/report/page/report.css");
WEB_ASSET(report_body, "lib/views/report/page/report.html");
WEB_ASSET(report_script, "lib/views/report/page/report.js");
WEB_ASSET(words_script, "lib/views/report/page/words.js");
WEB_ASSET(recording_script, "lib/views/report/page/recording.js");
WEB_ASSET(overview_script, "lib/views/report/page/overview.js");
WEB_ASSET(frame_script, "lib/views/report/page/frame.js");
WEB_ASSET(tables_script, "lib/views/report/page/tables.js");
WEB_ASSET(summary_script, "lib/views/report/page/summary.js");
WEB_ASSET(graph_script, "lib/views/report/page/graph.js");
WEB_ASSET(flames_script, "lib/views/report/page/flames.js");
WEB_ASSET(threads_script, "lib/views/report/page/threads.js");
WEB_ASSET(gpu_script, "lib/views/report/page/gpu.js");

#define RUN_FRAMES 1024

struct run_frame {
	uint64_t duration, normal;
	int cause; /* -1 unless it is late */
};

/* Frames of one swapchain that follow each other in time and in number. Times are in us. */
struct run {
	uint64_t number, start, end;
	VECTOR(struct run_frame) frames;
};

struct page {
	struct json_writer json;
	const struct analysis_options *options;
	uint64_t origin_ns;
	VECTOR(struct run) runs; /* by swapchain */
	struct details details;
};

static void flush_run(struct page *page, size_t swapchain)
{
	struct run *run = &page->runs.items[swapchain];
	const struct run_frame *frames = run->frames.items;
	struct json_writer *json = &page->json;

	if (!run->frames.count)
		return;
	json_begin_object(json, NULL);
	json_put_uint(json, "swapchain", swapchain);
	JSON_PUT_MEMBER(json, run, number);
	JSON_PUT_MEMBER(json, run, start);
	json_begin_array(json, "durations");
	for (size_t i = 0; i < run->frames.count; i++)
		json_put_uint(json, NULL, frames[i].duration);
	json_end_array(json);
	json_begin_array(json, "late");
	for (size_t i = 0; i < run->frames.count; i++) {
		if (frames[i].cause < 0)
			continue;
		json_begin_array(json, NULL);
		json_put_uint(json, NULL, i);
		json_put_int(json, NULL, frames[i].cause);
		json_put_uint(json, NULL, frames[i].normal);
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
	json_break_line(json);
	run->frames.count = 0;
}

static void add_frame(void *context, const struct frame *frame, const struct hitch *hitch)
{
	struct page *page = context;
	uint64_t start_ns = frame->start_ns - MIN(frame->start_ns, page->origin_ns);
	uint64_t start = start_ns / NS_PER_US;
	struct run *run;

	while (page->runs.count <= frame->swapchain)
		*vector_add(&page->runs) = (struct run){ 0 };
	run = &page->runs.items[frame->swapchain];
	if (run->frames.count == RUN_FRAMES || start != run->end ||
	    frame->number != run->number + run->frames.count)
		flush_run(page, frame->swapchain);
	if (!run->frames.count) {
		run->number = frame->number;
		run->start = start;
	}
	run->end = (start_ns + frame->duration_ns) / NS_PER_US;
	*vector_add(&run->frames) =
		(struct run_frame){ run->end - start, frame->normal_ns / NS_PER_US,
				    hitch ? (int)hitch->cause : -1 };
	if (page->options->on_frame)
		page->options->on_frame(page->options->context, frame, hitch);
	if (hitch && !(page->options->explain_frame && frame->number == page->options->frame))
		details_add(&page->details, hitch, false);
}

static void write_vocabulary(struct json_writer *json)
{
	json_begin_array(json, "causes");
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		json_begin_object(json, NULL);
		json_put_text(json, "name", cause_name(cause));
		json_put_text(json, "label", cause_label(cause));
		json_put_text(json, "title", cause_title(cause));
		json_put_text(json, "meaning", cause_meaning(cause));
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "doubts");
	for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
		json_put_text(json, NULL, doubt_text(doubt));
	json_end_array(json);
	json_begin_array(json, "states");
	for (int state = 0; state <= THREAD_BLOCKED; state++)
		json_put_text(json, NULL, thread_state_name(state));
	json_end_array(json);
	json_put_uint(json, "maxActivities", DETAIL_ACTIVITIES);
}

static void write_headline(struct json_writer *json, const struct analysis *analysis)
{
	char *verdict = headline_verdict(analysis), *aside = headline_aside(analysis);

	json_put_text(json, "verdict", verdict);
	json_put_text(json, "aside", aside);
	free(verdict);
	free(aside);
}

static void write_rest(struct page *page, const struct analysis *analysis)
{
	struct analysis summary = *analysis;

	for (size_t i = 0; i < page->runs.count; i++) {
		flush_run(page, i);
		free(page->runs.items[i].frames.items);
	}
	free(page->runs.items);
	for (size_t i = 0; i < analysis->chosen.count; i++)
		details_add(&page->details, &analysis->chosen.items[i], true);
	json_end_array(&page->json);
	details_finish(&page->details, &page->json, "details");
	write_headline(&page->json, analysis);
	summary.hitches.count = 0;
	summary.chosen.count = 0;
	json_begin_object(&page->json, "report");
	report_json_members(&page->json, &summary);
	json_end_object(&page->json);
}

struct analysis *report_html(FILE *out, struct ktr_reader *reader,
			     const struct analysis_options *options, const char *title)
{
	char *script =
		xasprintf("%s%s%s%s%s%s%s%s%s%s%s", words_script, recording_script, graph_script,
			  threads_script, gpu_script, flames_script, overview_script, frame_script,
			  tables_script, summary_script, report_script);
	const struct web_page assets = { report_css, report_body, script };
	struct page page = { .options = options,
			     .origin_ns = ktr_summary(reader)->start_ns,
			     .details.reader = reader };
	struct analysis_options hooked = *options;
	struct analysis *analysis;

	hooked.max_activities = DETAIL_ACTIVITIES;
	hooked.on_frame = add_frame;
	hooked.context = &page;
	web_page_begin(out, &assets, title);
	json_begin_document(&page.json, out, JSON_COMPACT);
	write_vocabulary(&page.json);
	json_put_text(&page.json, "command", ktr_property(reader, "command") ?: "");
	json_put_text(&page.json, "machine", ktr_property(reader, "machine") ?: "");
	if (options->explain_frame)
		json_put_uint(&page.json, "chosen", options->frame);
	json_begin_array(&page.json, "runs");
	analysis = analyse(reader, &hooked);
	write_rest(&page, analysis);
	json_end_document(&page.json);
	web_page_end(out, &assets);
	free(script);
	return analysis;
}
