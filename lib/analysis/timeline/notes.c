// SPDX-License-Identifier: MIT
#include "analysis/timeline/notes.h"

#include <string.h>

#include "util/alloc.h"

/* A search makes one note in a millisecond, so this holds the longest spell. */
#define NOTES_MAX (1U << 13)
#define NOTES_MIN (1U << 6)

static struct note *note_at(const struct notes *notes, uint64_t sequence)
{
	return &notes->ring[sequence & (notes->size - 1)];
}

static bool read_note(const struct ktr_event *event, struct note *note)
{
	const struct katra_calls_payload *calls = KTR_PAYLOAD(event, CALLS, calls);
	const struct katra_named_payload *named = KTR_PAYLOAD(event, NAMED, named);

	if (calls && calls->purpose == KATRA_CALLS_SEARCH) {
		*note = (struct note){ event->time, calls->object,    calls->count, calls->sample,
				       event->tid,  { calls->scans }, NOTE_SEARCH };
		return true;
	}
	if (!named)
		return false;
	*note = (struct note){ event->time, named->key, MAX(named->value, 0), .tid = event->tid,
			       .cpu = event->cpu };
	if (event->kind == KATRA_KIND_LIBRARY_LOAD)
		note->kind = NOTE_LIBRARY;
	else if (event->kind == KATRA_KIND_DIRTY_WRITER && event->origin == KTR_FROM_KERNEL)
		note->kind = NOTE_DIRTY_WRITER;
	else if (event->kind == KATRA_KIND_CPU_THROTTLED && event->origin == KTR_FROM_RECORDER)
		note->kind = NOTE_THROTTLED;
	else if (event->origin == KTR_FROM_USER)
		return false;
	else if (event->kind == KATRA_KIND_PRESSURE &&
		 named->key == katra_hash("memory", strlen("memory")))
		note->kind = NOTE_MEMORY_PRESSURE;
	else if (event->kind == KATRA_KIND_CPU_USER)
		note->kind = NOTE_CPU_USER;
	else if (event->kind == KATRA_KIND_DISK_USER)
		note->kind = NOTE_DISK_USER;
	else
		return false;
	return true;
}

void notes_put(struct notes *notes, const struct note *note)
{
	if (notes->next == notes->size && notes->size < NOTES_MAX) {
		notes->size = MAX(2 * notes->size, NOTES_MIN);
		notes->ring = xreallocarray(notes->ring, notes->size, sizeof(*note));
	}
	*note_at(notes, notes->next++) = *note;
}

void notes_add(struct notes *notes, const struct ktr_event *event)
{
	struct note note;

	if (read_note(event, &note))
		notes_put(notes, &note);
}

const struct note *notes_after(const struct notes *notes, uint64_t time)
{
	uint64_t low = excess(notes->next, notes->size), high = notes->next;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (note_at(notes, middle)->time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low < notes->next ? note_at(notes, low) : NULL;
}

const struct note *notes_next(const struct notes *notes, const struct note *note)
{
	return note == note_at(notes, notes->next - 1) ? NULL :
							 note_at(notes, note - notes->ring + 1);
}
