/* SPDX-License-Identifier: MIT */
/*
 * Finds the frames in a stream of events and explains the late ones, in one pass and in bounded
 * memory. It knows no file, so a recording under way and a stored trace give the same answers.
 * docs/internals/method.md describes the method.
 */
#ifndef KATRA_ANALYSIS_ANALYSIS_H
#define KATRA_ANALYSIS_ANALYSIS_H

#include "analysis/result.h"
#include "trace/reader.h"

struct analyser;

/* @dictionary must know what each event mentions when that is fed. @options may be NULL. */
struct analyser *analyser_new(struct dictionary *dictionary,
			      const struct analysis_options *options);

/* Whether a digest must have this kind, for a stretch in which no frame needs explaining. */
bool analysis_always_needs(unsigned int kind);

/* Before the first event: the `begin` of a span that is open already. */
void analyser_open_span(struct analyser *analyser, const struct ktr_event *begin);

/* Takes the next event in time order. Each frame goes to on_frame as soon as it is settled. */
void analyser_feed(struct analyser *analyser, const struct ktr_event *event);

/* Settles the remaining frames, and frees @analyser. */
struct analysis *analyser_finish(struct analyser *analyser, const struct ktr_summary *summary);

/* All of the above for the rest of a trace, right after ktr_open() or ktr_seek(). */
struct analysis *analyse(struct ktr_reader *reader, const struct analysis_options *options);

#endif
