// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "views/export/export.h"
#include "util/text.h"

struct table {
	FILE *out;
	struct ktr_reader *reader;
	uint64_t rows;
};

/*
 * A spreadsheet runs a cell that starts like a formula, quoted or not. One that splits at
 * semicolons starts a cell after each, so those places get the apostrophe too.
 */
static void print_cell(FILE *out, const char *text)
{
	char *shown = NULL;
	size_t length = 0;
	FILE *memory = open_memstream(&shown, &length);
	bool starts_cell = true, quoted;

	if (!memory)
		out_of_memory();
	print_text(memory, text);
	if (fclose(memory))
		out_of_memory();
	quoted = strpbrk(shown, "\",;");
	fputs(quoted ? "\"" : "", out);
	for (const char *at = shown; *at; at++) {
		if (starts_cell && strchr("=+-@", *at))
			fputc('\'', out);
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
		starts_cell = *at == ';' || (starts_cell && (*at == ' ' || *at == '"'));
	}
	fputs(quoted ? "\"" : "", out);
	free(shown);
}

static void print_ms(FILE *out, uint64_t ns)
{
	fprintf(out, ",%llu.%06llu", ns / NS_PER_MS, ns % NS_PER_MS);
}

static void print_ms_if(FILE *out, uint64_t ns, bool known)
{
	if (known)
		print_ms(out, ns);
	else
		fputs(",NA", out);
}

static void print_display(FILE *out, const struct frame *frame)
{
	print_ms_if(out, frame->shown_after_ns, frame->shown_after_ns);
	print_ms_if(out, excess(frame->shown_ns, frame->start_ns + frame->duration_ns),
		    frame->shown_ns);
	if (frame->shown_after_ns)
		fprintf(out, ",%.6f",
			((double)frame->begun_after_ns - (double)frame->shown_after_ns) /
				NS_PER_MS);
	else
		fputs(",NA", out);
	fputs(frame->fate == FRAME_UNSEEN  ? ",NA" :
	      frame->fate == FRAME_DROPPED ? ",1" :
					     ",0",
	      out);
}

static void print_row(void *context, const struct frame *frame, const struct hitch *hitch)
{
	struct table *table = context;
	const struct ktr_thread *process =
		ktr_thread(table->reader, frame->pid) ?: ktr_thread(table->reader, frame->tid);
	uint64_t start = frame->start_ns - ktr_summary(table->reader)->start_ns;
	uint64_t end = start + frame->duration_ns;
	char name[KATRA_COMM_SIZE + 1] = "";
	FILE *out = table->out;

	if (frame->unfinished)
		return;
	if (process)
		memcpy(name, process->name, KATRA_COMM_SIZE);
	print_cell(out, *name ? name : "unknown");
	fprintf(out, ",%u,0x%016X,Other,%d,%d,%llu.%09llu", frame->pid, frame->swapchain + 1,
		frame->present_mode == KATRA_PRESENT_VSYNC,
		frame->present_mode == KATRA_PRESENT_IMMEDIATE, end / NS_PER_S, end % NS_PER_S);
	print_ms(out, start);
	print_ms(out, frame->duration_ns);
	print_ms(out, frame->present_ns);
	print_ms(out, frame->cpu_busy_ns);
	print_ms(out, frame->cpu_wait_ns);
	print_ms_if(out, frame->gpu_busy_ns, frame->gpu_busy_ns);
	fprintf(out, ",%" PRIu64 ",%d,%s,", frame->number, hitch != NULL,
		hitch ? cause_name(hitch->cause) : "");
	if (hitch)
		print_cell(out, hitch->detail);
	print_display(out, frame);
	fputc('\n', out);
	table->rows++;
}

/* Scripts count columns, so a new one goes at the end. */
uint64_t export_csv(FILE *out, struct ktr_reader *reader)
{
	struct table table = { out, reader };

	fputs("Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,AllowsTearing,"
	      "TimeInSeconds,CPUStartTime,MsBetweenPresents,MsInPresentAPI,MsCPUBusy,MsCPUWait,"
	      "MsGPUBusy,Frame,Hitch,Cause,Detail,"
	      "MsBetweenDisplayChange,MsUntilDisplayed,MsAnimationError,Dropped\n",
	      out);
	analysis_free(analyse(
		reader, &(struct analysis_options){ .on_frame = print_row, .context = &table }));
	return table.rows;
}
