// SPDX-License-Identifier: MIT
#include "analysis/wine/reads.h"

#define PAGE 4096

void note_touched_read(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_file_payload *file = KTR_PAYLOAD(event, FILE, file);

	if (event->phase == KATRA_PHASE_BEGIN && file && (file->flags & KATRA_FILE_TOUCHED))
		notes_put(&timeline->notes,
			  &(struct note){ event->time, file->file, file->length,
					  timeline_thread(timeline, event->tid)->now.prev,
					  event->tid, .kind = NOTE_TOUCHED_READ });
}

/* Whether the thread made no recorded call from @step on, until @read. */
static bool leads_to(const struct timeline *timeline, const struct path_step *step,
		     const struct note *read)
{
	const struct interval *interval = timeline_interval(timeline, read->sample);

	while (interval && !interval->call.role && interval->start > step->start)
		interval = timeline_interval(timeline, interval->prev);
	return interval && !interval->call.role;
}

const struct note *find_touched_read(const struct timeline *timeline,
				     const struct evidence *evidence)
{
	const struct path_step *step = &evidence->shares[0].longest;

	for_each_note(&timeline->notes, note, NOTE_TOUCHED_READ, step->start,
		      evidence->frame->route.end) {
		if (note->tid != step_blamed_tid(step))
			continue;
		/* Where faults are counted, they tell new memory from work. */
		if (evidence->cause != CAUSE_UNKNOWN &&
		    evidence->minor_faults < note->value / PAGE / 2)
			return NULL;
		return leads_to(timeline, step, note) ? note : NULL;
	}
	return NULL;
}

void say_touched_read(struct sentence *sentence, const struct evidence *evidence)
{
	const struct note *read = find_touched_read(sentence->timeline, evidence);
	const char *file = read ? text_of(sentence, read->key) : NULL;

	if (!read)
		return;
	say(sentence, ", just before it read %s of %s into a buffer that Wine first writes to",
	    format_bytes(read->value).text, file ?: "a file");
	if (file && evidence->minor_faults)
		blame(sentence, file);
}
