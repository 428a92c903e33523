/* SPDX-License-Identifier: MIT */
/* What each format behind viewer.h provides. */
#ifndef KATRA_EXPORT_BACKEND_H
#define KATRA_EXPORT_BACKEND_H

#include "views/export/viewer.h"

struct viewer_ops {
	int (*finish)(struct viewer *viewer, struct error *error);
	void (*add_track)(struct viewer *viewer, const struct track *track, const char *name);
	void (*name_task)(struct viewer *viewer, const struct track *track, const char *name);
	void (*slice)(struct viewer *viewer, const struct track *track, const struct slice *slice);
	void (*counter)(struct viewer *viewer, const struct track *track, const char *name,
			uint64_t time, int64_t value);
	void (*sched_switch)(struct viewer *viewer, const struct sched_switch *change);
	void (*sched_wakeup)(struct viewer *viewer, const struct sched_wakeup *wakeup);
	void (*sample)(struct viewer *viewer, const struct cpu_sample *sample); /* may be NULL */
};

/* The first member of each format's own state. */
struct viewer {
	const struct viewer_ops *ops;
	FILE *out;
	struct viewer_options options;
	uint32_t tracks;
};

struct viewer *perfetto_new(struct viewer base);
struct viewer *catapult_new(struct viewer base);

const char *track_unit_name(enum track_unit unit);

#endif
