// SPDX-License-Identifier: MIT
#include "views/export/backend.h"

/* The JSON has only processes and threads, so other tracks pose as those. */
#define FIRST_TRACK_ID (VIEWER_SPARE_IDS + 1000000)

const char *track_unit_name(enum track_unit unit)
{
	static const char *const names[] = {
		[UNIT_NS] = "ns",     [UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes",
		[UNIT_PERCENT] = "%", [UNIT_KHZ] = "kHz",
	};

	return names[unit];
}

struct viewer *viewer_new(FILE *out, const struct viewer_options *options)
{
	struct viewer base = { .out = out, .options = *options };

	return options->format == VIEWER_PERFETTO ? perfetto_new(base) : catapult_new(base);
}

int viewer_finish(struct viewer *viewer, struct error *error)
{
	return viewer->ops->finish(viewer, error);
}

void viewer_add_track(struct viewer *viewer, struct track *track, const struct track *parent,
		      const char *name)
{
	track->id = ++viewer->tracks;
	track->parent = parent ? parent->id : 0;
	if (track->kind != TRACK_PROCESS)
		track->pid = parent ? parent->pid : FIRST_TRACK_ID + track->id;
	if (track->kind != TRACK_THREAD)
		track->tid = FIRST_TRACK_ID + track->id;
	viewer->ops->add_track(viewer, track, name);
}

void viewer_name_task(struct viewer *viewer, const struct track *track, const char *name)
{
	viewer->ops->name_task(viewer, track, name);
}

bool viewer_shows(const struct viewer *viewer, uint64_t start, uint64_t duration)
{
	const struct time_range *range = viewer->options.range;

	return !range || (start <= range->to && add_capped(start, duration) >= range->from);
}

void viewer_slice(struct viewer *viewer, const struct track *track, const struct slice *slice)
{
	if (viewer_shows(viewer, slice->start, slice->duration))
		viewer->ops->slice(viewer, track, slice);
}

void viewer_counter(struct viewer *viewer, const struct track *track, const char *name,
		    uint64_t time, int64_t value)
{
	if (viewer_shows(viewer, time, 0))
		viewer->ops->counter(viewer, track, name, time, value);
}

void viewer_switch(struct viewer *viewer, const struct sched_switch *change)
{
	if (viewer_shows(viewer, change->time, 0))
		viewer->ops->sched_switch(viewer, change);
}

void viewer_wakeup(struct viewer *viewer, const struct sched_wakeup *wakeup)
{
	if (viewer_shows(viewer, wakeup->time, 0))
		viewer->ops->sched_wakeup(viewer, wakeup);
}

void viewer_sample(struct viewer *viewer, const struct cpu_sample *sample)
{
	if (viewer->ops->sample && viewer_shows(viewer, sample->time, 0))
		viewer->ops->sample(viewer, sample);
}
