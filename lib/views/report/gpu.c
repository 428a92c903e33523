// SPDX-License-Identifier: MIT
#include "views/report/gpu.h"

#include "util/text.h"

#define PROGRAMS_SHOWN 4

/* In percent: of the budget, and of the time. */
#define NEARLY_FULL 90
#define BUSY_MIN 0.5

#define PUT(object, member) JSON_PUT_MEMBER(json, object, member)

void print_display(FILE *out, const struct swapchain *swapchain)
{
	if (!swapchain->shown && !swapchain->dropped)
		return;
	fprintf(out, "    %s: %s frame%s shown, %s dropped.\n",
		swapchain->by_display ? "These are the display's times" :
					"These are the presents' times, as the display gave few",
		format_count(swapchain->shown).text, plural(swapchain->shown, "s"),
		format_count(swapchain->dropped).text);
	if (swapchain->by_display)
		fprintf(out,
			"    By its presents the game ran at %.1f fps, with a 1%% low of %.1f.\n",
			fps(swapchain->presented.average_ns), fps(swapchain->presented.low1_ns));
}

static void print_memory(FILE *out, const struct gpu_use *use)
{
	if (use->budget_bytes)
		fprintf(out, "  At its fullest, video memory stood at %s of a budget of %s.\n",
			format_bytes(use->usage_bytes).text, format_bytes(use->budget_bytes).text);
	if (use->failed_allocations || use->fallback_allocations)
		fprintf(out,
			"  %s allocation%s failed, and %s went to system memory for lack of room.\n",
			format_count(use->failed_allocations).text,
			plural(use->failed_allocations, "s"),
			format_count(use->fallback_allocations).text);
	if (use->moves)
		fprintf(out, "  The driver moved %s buffer%s, %s of them out of video memory.\n",
			format_count(use->moves).text, plural(use->moves, "s"),
			format_count(use->evictions).text);
}

void print_gpu_use(FILE *out, const struct analysis *analysis)
{
	uint64_t span_ns = excess(analysis->to_ns, analysis->from_ns);
	const struct gpu_use *use = &analysis->gpu;
	size_t busy = 0;

	while (busy < MIN(use->program_count, PROGRAMS_SHOWN) &&
	       percent(use->programs[busy].busy_ns, span_ns) >= BUSY_MIN)
		busy++;
	if (!busy && !use->moves && !use->failed_allocations && !use->fallback_allocations &&
	    percent(use->usage_bytes, use->budget_bytes) < NEARLY_FULL)
		return;
	fputs("\nGPU\n", out);
	print_memory(out, use);
	for (size_t i = 0; i < busy; i++) {
		fputs("  ", out);
		print_thread(out, use->programs[i].name, use->programs[i].pid);
		fprintf(out, " had it for %.0f%% of the time, with up to %s of video memory.\n",
			MIN(percent(use->programs[i].busy_ns, span_ns), 100),
			format_bytes(use->programs[i].video_bytes).text);
	}
}

static void put_known(struct json_writer *json, const char *key, uint64_t value, bool known)
{
	if (known)
		json_put_uint(json, key, value);
	else
		json_put_null(json, key);
}

void put_display_of_swapchain(struct json_writer *json, const struct swapchain *swapchain)
{
	json_put_text(json, "timed_by", swapchain->by_display ? "display" : "present");
	PUT(swapchain, shown);
	PUT(swapchain, dropped);
	json_begin_object(json, "presents");
	put_frame_times(json, &swapchain->presented);
	json_end_object(json);
}

void put_display_of_frame(struct json_writer *json, const struct frame *frame)
{
	put_known(json, "shown_ns", frame->shown_ns, frame->shown_ns);
	json_put_bool(json, "dropped", frame->fate == FRAME_DROPPED);
	put_known(json, "still_ns", frame->still_ns, frame->still_ns);
}

void put_video_memory(struct json_writer *json, const struct hitch *hitch)
{
	put_known(json, "video_usage_bytes", hitch->video_usage, hitch->video_budget);
	put_known(json, "video_budget_bytes", hitch->video_budget, hitch->video_budget);
}

void put_gpu_use(struct json_writer *json, const struct gpu_use *use)
{
	json_begin_object(json, "gpu");
	put_known(json, "video_usage_bytes", use->usage_bytes, use->budget_bytes);
	put_known(json, "video_budget_bytes", use->budget_bytes, use->budget_bytes);
	PUT(use, failed_allocations);
	PUT(use, fallback_allocations);
	PUT(use, moves);
	PUT(use, evictions);
	json_begin_array(json, "programs");
	for (size_t i = 0; i < use->program_count; i++) {
		const struct gpu_program *program = &use->programs[i];

		json_begin_object(json, NULL);
		json_put_text(json, "name", program->name);
		PUT(program, pid);
		PUT(program, busy_ns);
		PUT(program, video_bytes);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void put_gpu_marks(struct json_writer *json, const struct hitch *hitch)
{
	json_begin_array(json, "gpu");
	for (size_t i = 0; i < hitch->gpu_marks.count; i++) {
		const struct gpu_mark *mark = &hitch->gpu_marks.items[i];

		json_begin_array(json, NULL);
		json_put_text(json, NULL, mark->lane);
		json_put_uint(json, NULL, mark->start_ns - hitch->frame.start_ns);
		json_put_uint(json, NULL, mark->duration_ns);
		json_put_uint(json, NULL, mark->kind);
		json_put_text(json, NULL, mark->label);
		json_end_array(json);
	}
	json_end_array(json);
}
