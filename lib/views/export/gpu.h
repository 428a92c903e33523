/* SPDX-License-Identifier: MIT */
/* The tracks of the GPU and the display. */
#ifndef KATRA_EXPORT_GPU_H
#define KATRA_EXPORT_GPU_H

#include "analysis/result.h"
#include "views/export/tracks.h"

/* Empty when zeroed. */
struct gpu_tracks {
	struct map rings;
	struct map devices; /* their numbers, in the order in which they were met */
};

/* Takes a gpu_job, gpu_move, vblank or gpu_client event. Returns false if it is malformed. */
bool export_gpu_event(struct gpu_tracks *gpu, struct tracks *tracks, const struct ktr_event *event);
void gpu_tracks_free(struct gpu_tracks *gpu);

/* What became of @frame, on the track @name of its process. */
void export_display(struct tracks *tracks, const struct frame *frame, const char *name);

#endif
