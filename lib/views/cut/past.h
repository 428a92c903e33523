/* SPDX-License-Identifier: MIT */
/* What the events before a cut leave standing, so that the cut can start by saying it again. */
#ifndef KATRA_CUT_PAST_H
#define KATRA_CUT_PAST_H

#include "analysis/memory/objects.h"

/* Empty when zeroed, but for the reader. */
struct past {
	struct ktr_reader *reader;
	struct map threads;
	struct objects objects;
	bool paused;
	uint64_t lost; /* of the programs' own events */
	uint64_t spans_since, states_since; /* before these, events may be missing */
};

void past_event(struct past *past, const struct ktr_event *event);

/* Whether the thread has shown itself to be the program's own; see KATRA_TASK_APP. */
bool past_is_app(const struct past *past, uint32_t tid);

/* Call each once, in this order. Open spans keep their times; the states get @time. */
void past_open_spans(struct past *past, saved_visitor *visit, void *context);
void past_states(struct past *past, uint64_t time, saved_visitor *visit, void *context);

void past_free(struct past *past);

#endif
