/* SPDX-License-Identifier: MIT */
/* Turns the records of a session's stack ring into events. Times are on the session's clock. */
#ifndef KATRA_RECORD_STACKS_STACKS_H
#define KATRA_RECORD_STACKS_STACKS_H

#include "record/session/session.h"
#include "trace/writer.h"

struct stacks;

/* NULL if the session has no stack ring. The next three functions take that too. */
struct stacks *stacks_new(struct session *session, struct ktr_writer *writer);
void stacks_free(struct stacks *stacks);

/* The time of the first stack that is not unwound yet, or UINT64_MAX. */
uint64_t stacks_pending(const struct stacks *stacks);

/* The time of the next stack, unwound or not, or UINT64_MAX. */
uint64_t stacks_next(const struct stacks *stacks);

/* Since the last call. */
struct stacks_news {
	uint64_t dropped;
	unsigned int fill; /* the most that came into one lane, in 1024ths of it */
};

/* Has the new records unwound. None gets a time after @latest. Unless @urgent, they may wait. */
struct stacks_news stacks_collect(struct stacks *stacks, uint64_t latest, bool urgent);

/* Makes the next stack's event. False if it is not unwound yet: it is then given up. */
bool stacks_take(struct stacks *stacks, struct ktr_entry *entry);
void stacks_skip(struct stacks *stacks);

#endif
