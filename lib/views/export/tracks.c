// SPDX-License-Identifier: MIT
#include "views/export/tracks.h"

#include <stdlib.h>
#include <string.h>

/* A slice that finds this many lanes busy becomes an instant, with its length as an argument. */
#define MAX_LANES 512

struct lane {
	struct track track;
	uint64_t busy_until;
};

struct entry {
	struct track track;
	VECTOR(struct lane) lanes;
};

static struct entry *find_entry(struct tracks *tracks, enum track_kind kind, uint64_t owner,
				const char *name)
{
	uint64_t key = katra_hash(name, strlen(name)) ^ (owner * 8 + kind) * 0x9e3779b97f4a7c15ULL;
	struct entry *entry = map_get_or_add(&tracks->by_key, key, sizeof(*entry));

	entry->track.kind = kind;
	return entry;
}

static void free_entry(void *entry)
{
	free(((struct entry *)entry)->lanes.items);
	free(entry);
}

void tracks_thread_name(const struct tracks *tracks, uint32_t tid, char name[KATRA_COMM_SIZE + 1])
{
	const struct ktr_thread *thread = ktr_thread(tracks->reader, tid);

	if (thread && *thread->name)
		snprintf(name, KATRA_COMM_SIZE + 1, "%.*s", KATRA_COMM_SIZE, thread->name);
	else
		snprintf(name, KATRA_COMM_SIZE + 1, "%u", tid);
}

void tracks_finish(struct tracks *tracks)
{
	for (size_t i = 0; i < tracks->tasks.count; i++) {
		const struct track *track = tracks->tasks.items[i];
		char name[KATRA_COMM_SIZE + 1];

		tracks_thread_name(tracks, track->kind == TRACK_THREAD ? track->tid : track->pid,
				   name);
		viewer_name_task(tracks->viewer, track, name);
	}
	free(tracks->tasks.items);
	map_clear(&tracks->by_key, free_entry);
}

const struct track *tracks_group(struct tracks *tracks, const char *name)
{
	struct track *track = &find_entry(tracks, TRACK_GROUP, 0, name)->track;

	if (!track->id)
		viewer_add_track(tracks->viewer, track, NULL, name);
	return track;
}

static bool is_real_task(uint32_t id)
{
	return id != KATRA_TID_IDLE && id < VIEWER_SPARE_IDS;
}

const struct track *tracks_process(struct tracks *tracks, uint32_t pid)
{
	struct track *track;

	if (!is_real_task(pid))
		return tracks_group(tracks, "Recording");
	track = &find_entry(tracks, TRACK_PROCESS, pid, "")->track;
	if (!track->id) {
		track->pid = pid;
		viewer_add_track(tracks->viewer, track, NULL, NULL);
		*vector_add(&tracks->tasks) = track;
	}
	return track;
}

const struct track *tracks_thread(struct tracks *tracks, uint32_t pid, uint32_t tid)
{
	bool real = is_real_task(pid) && is_real_task(tid);
	struct track *track = &find_entry(tracks, real ? TRACK_THREAD : TRACK_SLICES,
					  real ? (uint64_t)pid << 24 | tid : 0, "")
				       ->track;

	if (track->id)
		return track;
	track->tid = tid;
	viewer_add_track(tracks->viewer, track, tracks_process(tracks, real ? pid : 0),
			 "No thread");
	if (real)
		*vector_add(&tracks->tasks) = track;
	return track;
}

static void add_as_instant(struct tracks *tracks, const struct track *track, struct slice slice)
{
	struct arguments arguments = slice.arguments ? *slice.arguments : (struct arguments){};

	add_number(&arguments, "duration_ns", ARGUMENT_UNSIGNED, slice.duration);
	slice.arguments = &arguments;
	slice.instant = true;
	slice.duration = 0;
	viewer_slice(tracks->viewer, track, &slice);
}

void tracks_add_slice(struct tracks *tracks, const struct track *parent, const char *name,
		      const struct slice *slice)
{
	struct entry *entry = find_entry(tracks, TRACK_SLICES, parent->id, name);
	size_t at = 0;

	while (at < entry->lanes.count && entry->lanes.items[at].busy_until > slice->start)
		at++;
	if (at == MAX_LANES) {
		add_as_instant(tracks, &entry->lanes.items[0].track, *slice);
		return;
	}
	if (at == entry->lanes.count) {
		*vector_add(&entry->lanes) = (struct lane){ .track.kind = TRACK_SLICES };
		viewer_add_track(tracks->viewer, &entry->lanes.items[at].track, parent, name);
	}
	entry->lanes.items[at].busy_until = slice->start + slice->duration;
	viewer_slice(tracks->viewer, &entry->lanes.items[at].track, slice);
}

void tracks_add_value(struct tracks *tracks, const struct track *parent, const char *name,
		      enum track_unit unit, uint64_t time, int64_t value)
{
	struct track *track = &find_entry(tracks, TRACK_COUNTER, parent->id, name)->track;

	if (!track->id) {
		track->unit = unit;
		viewer_add_track(tracks->viewer, track, parent, name);
	}
	viewer_counter(tracks->viewer, track, name, time, value);
}
