/* SPDX-License-Identifier: MIT */
/* Each reads a trace that was just opened, and writes as it goes. The caller checks @out. */
#ifndef KATRA_EXPORT_EXPORT_H
#define KATRA_EXPORT_EXPORT_H

#include "views/export/viewer.h"
#include "trace/reader.h"

int export_tracks(FILE *out, struct ktr_reader *reader, enum viewer_format format,
		  struct error *error);

/* Returns the number of frames. */
uint64_t export_csv(FILE *out, struct ktr_reader *reader);

/* Sums up the stacks of the events of @kind. Returns how many events those were. */
uint64_t export_folded(FILE *out, struct ktr_reader *reader, unsigned int kind);

#endif
