/* SPDX-License-Identifier: MIT */
/*
 * Writes tracks, slices, counters and scheduling for Perfetto or for Catapult, as they come.
 * Both sort by time, so slices may come in any order; but those of one track must nest, and of
 * two that start together the outer must come first. Texts may hold any bytes.
 */
#ifndef KATRA_EXPORT_VIEWER_H
#define KATRA_EXPORT_VIEWER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <katra/payloads.h>

#include "trace/stack.h"
#include "util/error.h"
#include "views/export/bulk.h"

enum viewer_format {
	VIEWER_PERFETTO,
	VIEWER_JSON
};

/* On an axis of bytes, Perfetto shows a byte as 1 ns and the JSON as 1 us. */
enum viewer_axis {
	VIEWER_NS,
	VIEWER_BYTES
};

/* Linux's ids end at 2^22. Those from here on stand for what is no task. */
#define VIEWER_SPARE_IDS 5000000U

enum track_kind {
	TRACK_GROUP,
	TRACK_PROCESS,
	TRACK_THREAD,
	TRACK_SLICES,
	TRACK_COUNTER
};

enum track_unit {
	UNIT_NONE,
	UNIT_NS,
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_PERCENT,
	UNIT_KHZ
};

/* A group or a process holds the others. Siblings show in the order in which they were added. */
struct track {
	uint32_t id; /* set by viewer_add_track() */
	uint32_t pid; /* given for a process; else set from the parent */
	uint32_t tid; /* given for a thread */
	uint32_t parent;
	enum track_kind kind;
	enum track_unit unit;
};

enum argument_type {
	ARGUMENT_UNSIGNED,
	ARGUMENT_SIGNED,
	ARGUMENT_HEX,
	ARGUMENT_TEXT
};

struct argument {
	const char *name;
	enum argument_type type;
	bool of_end; /* ARGUMENT_OF_END goes before its name */
	uint64_t number;
	const char *text;
};

#define ARGUMENT_OF_END "end_"

#define SLICE_ARGUMENTS 32

struct arguments {
	size_t count;
	struct argument items[SLICE_ARGUMENTS];
};

/* Neither of these copies a name or a text. */
static inline void add_number(struct arguments *arguments, const char *name,
			      enum argument_type type, uint64_t number)
{
	if (arguments->count < SLICE_ARGUMENTS)
		arguments->items[arguments->count++] =
			(struct argument){ name, type, .number = number };
}

/* Adds nothing for NULL or an empty text. */
static inline void add_text(struct arguments *arguments, const char *name, const char *text)
{
	if (text && *text && arguments->count < SLICE_ARGUMENTS)
		arguments->items[arguments->count++] =
			(struct argument){ name, ARGUMENT_TEXT, .text = text };
}

struct slice {
	uint64_t start;
	uint64_t duration;
	bool instant;
	const char *name;
	const char *category;
	/* One of Catapult's fixed names, or NULL. Perfetto then colours by the category. */
	const char *colour;
	const struct arguments *arguments; /* or NULL */
	/* A flow leaves one slice and reaches one that starts no earlier. */
	const uint64_t *flows_out, *flows_in;
	size_t flows_out_count, flows_in_count;
};

struct sched_task {
	uint32_t tid;
	uint8_t priority;
	char name[KATRA_COMM_SIZE + 1];
};

/* The previous task must be the one that this CPU's last switch brought in. */
struct sched_switch {
	uint64_t time;
	uint16_t cpu;
	uint8_t state; /* enum katra_task_state */
	bool preempted, io_wait;
	struct sched_task prev, next;
};

struct sched_wakeup {
	uint64_t time;
	uint16_t cpu, target_cpu;
	struct sched_task waker, woken;
};

struct cpu_sample {
	uint64_t time;
	uint32_t pid, tid;
	uint16_t cpu;
	uint64_t key; /* the same for the same stack */
	const struct ktr_stack *stack;
};

struct viewer_options {
	enum viewer_format format;
	enum viewer_axis axis;
	uint64_t start;
	const char *kernel_release; /* or NULL */
	const struct time_range *range; /* what lies wholly outside it is left out; or NULL */
	/* Only Perfetto's format takes these. */
	bool compress;
	struct bulk *bulk; /* is told the size of each packet, before compression; or NULL */
};

struct viewer;

struct viewer *viewer_new(FILE *out, const struct viewer_options *options);

/* Frees @viewer. The caller checks @out for errors. */
int viewer_finish(struct viewer *viewer, struct error *error);

/* Completes @track. A process or a thread takes its name later, as it can change. */
void viewer_add_track(struct viewer *viewer, struct track *track, const struct track *parent,
		      const char *name);
void viewer_name_task(struct viewer *viewer, const struct track *track, const char *name);

/* Whether any of this time is in the options' range. */
bool viewer_shows(const struct viewer *viewer, uint64_t start, uint64_t duration);

void viewer_slice(struct viewer *viewer, const struct track *track, const struct slice *slice);

/* @name is the track's own. */
void viewer_counter(struct viewer *viewer, const struct track *track, const char *name,
		    uint64_t time, int64_t value);
void viewer_switch(struct viewer *viewer, const struct sched_switch *change);
void viewer_wakeup(struct viewer *viewer, const struct sched_wakeup *wakeup);

/* Only Perfetto's format keeps these. */
void viewer_sample(struct viewer *viewer, const struct cpu_sample *sample);

#endif
