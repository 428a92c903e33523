// SPDX-License-Identifier: MIT
/* The report as one page. Frames go out in runs while the analysis is still reading. */
#include <inttypes.h>

#include "views/report/details.h"
#include "views/report/report.h"
#include "util/text.h"
#include "views/web/page.h"

WEB_ASSET(report_css, "lib/views/report/page/report.css");
WEB_ASSET(report_body, "lib/views/report/page/report.html");
WEB_ASSET(report_script, "lib/views/report/page/report.js");
WEB_ASSET(graph_script, "lib/views/report/page/graph.js");
WEB_ASSET(threads_script, "lib/views/report/page/threads.js");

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
	FILE *out;
	const struct analysis_options *options;
	uint64_t origin_ns;
	bool any_run;
	VECTOR(struct run) runs; /* by swapchain */
	struct details details;
};

static void flush_run(struct page *page, size_t swapchain)
{
	struct run *run = &page->runs.items[swapchain];
	const struct run_frame *frames = run->frames.items;
	const char *separator = "";

	if (!run->frames.count)
		return;
	fprintf(page->out,
		"%s{\"swapchain\":%zu,\"number\":%" PRIu64 ",\"start\":%" PRIu64 ",\"durations\":[",
		page->any_run ? "," : "", swapchain, run->number, run->start);
	for (size_t i = 0; i < run->frames.count; i++)
		fprintf(page->out, "%s%" PRIu64, i ? "," : "", frames[i].duration);
	fputs("],\"late\":[", page->out);
	for (size_t i = 0; i < run->frames.count; i++) {
		if (frames[i].cause < 0)
			continue;
		fprintf(page->out, "%s[%zu,%d,%" PRIu64 "]", separator, i, frames[i].cause,
			frames[i].normal);
		separator = ",";
	}
	fputs("]}\n", page->out);
	page->any_run = true;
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
	if (hitch && !(page->options->explain_frame && frame->number == page->options->frame))
		details_add(&page->details, hitch, false);
}

static void write_vocabulary(FILE *out)
{
	fputs("\"causes\":[", out);
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		fprintf(out, "%s{\"name\":\"%s\",\"label\":\"%s\",\"advice\":", cause ? "," : "",
			cause_name(cause), cause_label(cause));
		print_json_string(out, cause_advice(cause));
		fputc('}', out);
	}
	fputs("],\"doubts\":[", out);
	for (int doubt = 0; doubt < DOUBT_COUNT; doubt++) {
		fputs(doubt ? "," : "", out);
		print_json_string(out, doubt_text(doubt));
	}
	fputs("],\"states\":[", out);
	for (int state = 0; state <= THREAD_BLOCKED; state++)
		fprintf(out, "%s\"%s\"", state ? "," : "", thread_state_name(state));
	fprintf(out, "],\"maxActivities\":%d", DETAIL_ACTIVITIES);
}

static void write_member(FILE *out, const char *key, const char *text)
{
	fprintf(out, ",\"%s\":", key);
	print_json_string(out, text ?: "");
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
	fputs("],\"details\":", page->out);
	details_finish(&page->details, page->out);
	fputs(",\"report\":", page->out);
	summary.hitches.count = 0;
	summary.chosen.count = 0;
	report_json(page->out, &summary);
	fputc('}', page->out);
}

struct analysis *report_html(FILE *out, struct ktr_reader *reader,
			     const struct analysis_options *options, const char *title)
{
	char *script = xasprintf("%s%s%s", graph_script, threads_script, report_script);
	const struct web_page assets = { report_css, report_body, script };
	struct page page = { out, options, ktr_summary(reader)->start_ns,
			     .details.reader = reader };
	struct analysis_options hooked = *options;
	struct analysis *analysis;

	hooked.max_activities = DETAIL_ACTIVITIES;
	hooked.on_frame = add_frame;
	hooked.context = &page;
	web_page_begin(out, &assets, title);
	fputc('{', out);
	write_vocabulary(out);
	write_member(out, "command", ktr_property(reader, "command"));
	write_member(out, "machine", ktr_property(reader, "machine"));
	fputs(",\"runs\":[", out);
	analysis = analyse(reader, &hooked);
	write_rest(&page, analysis);
	web_page_end(out, &assets);
	free(script);
	return analysis;
}
