/* SPDX-License-Identifier: MIT */
/* The tracks of an exported trace, each made when it is first needed. */
#ifndef KATRA_EXPORT_TRACKS_H
#define KATRA_EXPORT_TRACKS_H

#include "views/export/viewer.h"
#include "trace/reader.h"
#include "util/alloc.h"
#include "util/map.h"

struct tracks {
	struct viewer *viewer;
	struct ktr_reader *reader;
	struct map by_key;
	VECTOR(struct track *) tasks;
};

/* Names the processes and threads, and frees the tracks. */
void tracks_finish(struct tracks *tracks);

const struct track *tracks_group(struct tracks *tracks, const char *name);
const struct track *tracks_process(struct tracks *tracks, uint32_t pid);

/* For a thread that the trace does not identify, a track of the group "Recording". */
const struct track *tracks_thread(struct tracks *tracks, uint32_t pid, uint32_t tid);

/* Slices that may overlap go on sibling tracks of one name, which Perfetto shows as one. */
void tracks_add_slice(struct tracks *tracks, const struct track *parent, const char *name,
		      const struct slice *slice);

void tracks_add_value(struct tracks *tracks, const struct track *parent, const char *name,
		      enum track_unit unit, uint64_t time, int64_t value);

/* Never empty. */
void tracks_thread_name(const struct tracks *tracks, uint32_t tid, char name[KATRA_COMM_SIZE + 1]);

#endif
