/* SPDX-License-Identifier: MIT */
/* What each driver's names for its rings and engines stand for. */
#ifndef KATRA_ANALYSIS_GPU_RINGS_H
#define KATRA_ANALYSIS_GPU_RINGS_H

enum ring_class {
	RING_OTHER, /* video, or unknown */
	RING_DRAWS, /* or computes */
	RING_COPIES,
};

/* Takes the name of a scheduler's ring, that of an engine in DRM fdinfo, or NULL. */
enum ring_class ring_class_of(const char *name);

#endif
