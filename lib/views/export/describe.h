/* SPDX-License-Identifier: MIT */
/* The name and the arguments that an event has in a viewer. */
#ifndef KATRA_EXPORT_DESCRIBE_H
#define KATRA_EXPORT_DESCRIBE_H

#include "views/export/viewer.h"
#include "trace/reader.h"

/* Its own name if it has one, else its kind's. */
const char *describe_name(struct ktr_reader *reader, const struct ktr_event *event);

/* Adds its payload and optional fields; and of @end, which may be NULL, the fields that differ. */
void describe_arguments(struct arguments *arguments, struct ktr_reader *reader,
			const struct ktr_event *event, const struct ktr_event *end);

/* Its function, or else its module and offset. Free it. */
char *describe_frame(const struct ktr_frame *frame);

#endif
