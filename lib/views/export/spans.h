/* SPDX-License-Identifier: MIT */
/* Pairs begins with ends, puts them and the instants on their threads, and links causes. */
#ifndef KATRA_EXPORT_SPANS_H
#define KATRA_EXPORT_SPANS_H

#include "views/export/tracks.h"

struct spans;

struct spans *spans_new(struct tracks *tracks);
void spans_add(struct spans *spans, const struct ktr_event *event);

/*
 * Starts a flow at each cause of @event that began by @time, and returns how many. The caller
 * must write a slice at @time that ends @flows.
 */
size_t spans_link_causes(struct spans *spans, const struct ktr_event *event, uint64_t time,
			 uint64_t flows[2]);

/* Ends what is still open at @time, and frees @spans. */
void spans_finish(struct spans *spans, uint64_t time);

#endif
