// SPDX-License-Identifier: MIT
#include "views/export/frames.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/analysis.h"
#include "views/export/gpu.h"

struct frame_writer {
	struct tracks *tracks;
	uint64_t worst_time, worst_lost_ns;
};

struct track_name {
	char text[48];
};

static struct track_name name_for(const struct frame *frame, const char *what)
{
	struct track_name name;

	if (frame->swapchain)
		snprintf(name.text, sizeof(name.text), "%s, swapchain %u", what,
			 frame->swapchain + 1);
	else
		snprintf(name.text, sizeof(name.text), "%s", what);
	return name;
}

static void add_slice(struct tracks *tracks, const struct frame *frame, const char *track,
		      const struct slice *slice)
{
	tracks_add_slice(tracks, tracks_process(tracks, frame->pid), name_for(frame, track).text,
			 slice);
}

static void add_path(struct tracks *tracks, const struct hitch *hitch)
{
	for (size_t i = 0; i < hitch->segments.count; i++) {
		const struct segment *segment = &hitch->segments.items[i];
		char thread[KATRA_COMM_SIZE + 1];
		struct arguments arguments = {};

		tracks_thread_name(tracks, segment->tid, thread);
		add_text(&arguments, "thread", thread);
		add_number(&arguments, "tid", ARGUMENT_UNSIGNED, segment->tid);
		add_text(&arguments, "note", hitch->summed ? "a sum over the frame" : NULL);
		add_slice(tracks, &hitch->frame, "Hitch path",
			  &(struct slice){
				  .start = segment->start_ns,
				  .duration = segment->duration_ns,
				  .name = cause_name(segment->cause),
				  .category = "path",
				  .arguments = &arguments,
			  });
	}
}

static char *chain_text(const struct hitch *hitch)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < hitch->chain.count; i++) {
		const struct link *link = &hitch->chain.items[i];
		char *longer = xasprintf("%s%s%.*s %s", text, i ? "; " : "", KATRA_COMM_SIZE,
					 link->name, link->text);

		free(text);
		text = longer;
	}
	return text;
}

static void add_hitch(struct tracks *tracks, const struct hitch *hitch)
{
	char *name = xasprintf("%s: %s", cause_label(hitch->cause), hitch->detail);
	char *chain = chain_text(hitch), *advice = advice_text(hitch->advice);
	struct arguments arguments = {};

	add_number(&arguments, "frame", ARGUMENT_UNSIGNED, hitch->frame.number);
	add_text(&arguments, "cause", cause_name(hitch->cause));
	add_text(&arguments, "detail", hitch->detail);
	add_text(&arguments, "chain", chain);
	add_text(&arguments, "certainty", certainty_name(hitch->certainty));
	add_number(&arguments, "lost_ns", ARGUMENT_UNSIGNED, hitch->lost_ns);
	add_text(&arguments, "advice", advice);
	for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
		add_text(&arguments, doubt_name(doubt),
			 hitch->doubts >> doubt & 1 ? doubt_text(doubt) : NULL);
	add_slice(tracks, &hitch->frame, "Hitches",
		  &(struct slice){
			  .start = hitch->frame.start_ns,
			  .duration = hitch->frame.duration_ns,
			  .name = name,
			  .category = "hitch",
			  .colour = "terrible",
			  .arguments = &arguments,
		  });
	free(advice);
	free(chain);
	free(name);
}

static void add_frame(void *context, const struct frame *frame, const struct hitch *hitch)
{
	struct frame_writer *writer = context;
	struct tracks *tracks = writer->tracks;
	struct arguments arguments = {};
	char name[32];

	snprintf(name, sizeof(name), "Frame %" PRIu64, frame->number);
	add_number(&arguments, "normal_ns", ARGUMENT_UNSIGNED, frame->normal_ns);
	add_number(&arguments, "cpu_busy_ns", ARGUMENT_UNSIGNED, frame->cpu_busy_ns);
	add_number(&arguments, "cpu_wait_ns", ARGUMENT_UNSIGNED, frame->cpu_wait_ns);
	if (frame->gpu_busy_ns)
		add_number(&arguments, "gpu_busy_ns", ARGUMENT_UNSIGNED, frame->gpu_busy_ns);
	add_slice(tracks, frame, "Frames",
		  &(struct slice){
			  .start = frame->start_ns,
			  .duration = frame->duration_ns,
			  .name = name,
			  .category = "frame",
			  .colour = hitch ? "bad" : "good",
			  .arguments = &arguments,
		  });
	tracks_add_value(tracks, tracks_process(tracks, frame->pid),
			 name_for(frame, "Frame time").text, UNIT_NS, frame->start_ns,
			 (int64_t)frame->duration_ns);
	export_display(tracks, frame, name_for(frame, "Display").text);
	if (!hitch)
		return;
	add_hitch(tracks, hitch);
	add_path(tracks, hitch);
	if (hitch->lost_ns > writer->worst_lost_ns &&
	    viewer_shows(tracks->viewer, frame->start_ns, frame->duration_ns)) {
		writer->worst_lost_ns = hitch->lost_ns;
		writer->worst_time = frame->start_ns + frame->duration_ns / 2;
	}
}

uint64_t export_frames(struct tracks *tracks)
{
	struct frame_writer writer = { tracks };

	analysis_free(analyse(tracks->reader, &(struct analysis_options){ .on_frame = add_frame,
									  .context = &writer }));
	return writer.worst_time;
}
