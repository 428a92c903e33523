/* SPDX-License-Identifier: MIT */
/* The words for one link of a wait chain, and the phrases that several causes share. */
#ifndef KATRA_ANALYSIS_BLAME_SENTENCE_H
#define KATRA_ANALYSIS_BLAME_SENTENCE_H

#include "analysis/blame/evidence.h"
#include "util/text.h"

/* The longest text from a trace that goes into a sentence. */
#define TEXT_MAX 400

struct sentence {
	const struct timeline *timeline;
	uint64_t ns; /* the time that the words speak of */
	const struct finding *finding; /* the code behind the last link */
	size_t length;
	char text[4 * TEXT_MAX];
	char culprit[TEXT_MAX];
};

void say(struct sentence *sentence, const char *format, ...) PRINTF_LIKE(2, 3);

/* Names what the headline should show for this hitch. */
void blame(struct sentence *sentence, const char *culprit);

/* NULL if the trace lacks it. */
const char *text_in(const struct timeline *timeline, uint64_t key);

static inline const char *text_of(const struct sentence *sentence, uint64_t key)
{
	return text_in(sentence->timeline, key);
}

/* A link of the chain, without its text. */
struct link link_of(const struct sentence *sentence, uint32_t tid);
struct short_text task_name(const struct sentence *sentence, uint32_t tid);

/* The same for a thread that served a driver's call. */
struct short_text helper_name(const struct sentence *sentence, uint32_t tid);

/* " on a mutex", " in read" or nothing. */
void say_call(struct sentence *sentence, const struct interval *interval);

/* The same, but the call that gave the cause comes first, and is blamed. */
void say_owner(struct sentence *sentence, const struct interval *interval);

#endif
