/* SPDX-License-Identifier: MIT */
/* Recent facts that change no thread's state, but can tell more about a hitch. In time order. */
#ifndef KATRA_ANALYSIS_TIMELINE_NOTES_H
#define KATRA_ANALYSIS_TIMELINE_NOTES_H

#include "trace/event.h"
#include "util/macros.h"

enum note_kind {
	NOTE_SEARCH, /* the key is the folder, and the value counts failed look-ups */
	NOTE_LIBRARY, /* the key is its path */
	NOTE_DIRTY_WRITER, /* the key is its name, and the value its thread */
	NOTE_THROTTLED, /* the key is the cgroup, and the value the ns */
	NOTE_TOUCHED_READ, /* the key is the file, the value the bytes; see wine/reads.h */
	/* Each of these is about the time since the recorder's look before. */
	NOTE_MEMORY_PRESSURE, /* the value is the ns for which some task waited for memory */
	NOTE_CPU_USER, /* the key is its name, and the value the ns for which it ran */
	NOTE_DISK_USER, /* the key is its name, and the value the bytes that it read or wrote */
};

struct note {
	uint64_t time;
	uint64_t key;
	uint64_t value;
	uint64_t sample; /* a name that a search did not find; the interval before a read */
	uint32_t tid;
	union {
		uint16_t scans;
		uint16_t cpu; /* of a CPU's user; KTR_NO_CPU if unknown */
	};
	uint8_t kind;
};

/* A ring. It is empty when zeroed. */
struct notes {
	struct note *ring;
	uint64_t size;
	uint64_t next;
};

/* Takes any event, and keeps those that make a note. */
void notes_put(struct notes *notes, const struct note *note);
void notes_add(struct notes *notes, const struct ktr_event *event);

/* The first that is later than @time, and the one after @note. NULL if there is none. */
const struct note *notes_after(const struct notes *notes, uint64_t time);
const struct note *notes_next(const struct notes *notes, const struct note *note);

/* Those of one kind, after @start and up to @end. */
#define for_each_note(notes, note, of_kind, start, end)                                            \
	for (const struct note *note = notes_after(notes, start); (note) && (note)->time <= (end); \
	     (note) = notes_next(notes, note))                                                     \
		if ((note)->kind == (of_kind))

#endif
