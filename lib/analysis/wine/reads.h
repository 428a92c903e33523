/* SPDX-License-Identifier: MIT */
/*
 * Wine writes to each page of a buffer before it reads into it. That is slow for new memory, and
 * without katra.dll no event marks its start: it looks like the end of the game's own work.
 */
#ifndef KATRA_ANALYSIS_WINE_READS_H
#define KATRA_ANALYSIS_WINE_READS_H

#include "analysis/blame/sentence.h"

/* Takes a file_read event, after the timeline has. */
void note_touched_read(struct timeline *timeline, const struct ktr_event *event);

/* The note of the read whose buffer may have taken the time in @evidence, or NULL. */
const struct note *find_touched_read(const struct timeline *timeline,
				     const struct evidence *evidence);
void say_touched_read(struct sentence *sentence, const struct evidence *evidence);

#endif
