/* SPDX-License-Identifier: MIT */
/* Views of an analysis. They add nothing to it but words. */
#ifndef KATRA_REPORT_REPORT_H
#define KATRA_REPORT_REPORT_H

#include <stdio.h>

#include "analysis/analysis.h"
#include "util/json.h"

/* Shows the @top worst hitches. */
void report_text(FILE *out, const struct analysis *analysis, size_t top);

/* Shows the analysis's chosen frames, each with its critical path. */
void report_frames_text(FILE *out, const struct analysis *analysis, struct ktr_reader *reader);

/* One object, safe inside an HTML script element. docs/reference/report.md lists its fields. */
void report_json(FILE *out, const struct analysis *analysis);

/* One item of that object's `hitches`, as a line. */
void report_hitch_json(FILE *out, const struct hitch *hitch);

/* The members of that object, for the page. */
void report_json_members(struct json_writer *json, const struct analysis *analysis);
void put_frame_times(struct json_writer *json, const struct frame_stats *stats);

/*
 * Analyses the trace and writes the page as it goes, since the analysis keeps no frames. It takes
 * over max_activities of @options. The caller frees the result.
 */
struct analysis *report_html(FILE *out, struct ktr_reader *reader,
			     const struct analysis_options *options, const char *title);

/* Parts of the text view. */
void print_rank(FILE *out, const struct tally *tally, const struct rank *rank);
void print_hitch(FILE *out, const struct analysis *analysis, const struct hitch *hitch);
void print_spell(FILE *out, const struct analysis *analysis, const struct spell *spell);
void print_step(FILE *out, const struct analysis *analysis, const struct step *step);
void print_steps(FILE *out, const struct analysis *analysis);
void print_worst(FILE *out, const struct analysis *analysis, size_t top);
void print_wrapped(FILE *out, int indent, const char *text);
void print_advice(FILE *out, struct advice advice);
void print_path(FILE *out, const struct hitch *hitch, struct ktr_reader *reader);
void print_thread(FILE *out, const char *name, uint32_t tid);
void print_engine(FILE *out, const struct analysis *analysis);

static inline double in_ms(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static inline double fps(uint64_t frame_ns)
{
	return frame_ns ? (double)NS_PER_S / (double)frame_ns : 0;
}

/* Whether the report covers only a part of the trace. */
static inline bool is_narrowed(const struct analysis *analysis)
{
	return analysis->from_ns > analysis->summary.start_ns ||
	       analysis->to_ns < analysis->summary.end_ns;
}

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

/* Seconds since the trace began. */
static inline double trace_seconds(const struct analysis *analysis, uint64_t ns)
{
	return ((double)ns - (double)analysis->summary.start_ns) / NS_PER_S;
}

static inline const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

#endif
