/* SPDX-License-Identifier: MIT */
/* Each reads a trace that was just opened, and writes as it goes. The caller checks @out. */
#ifndef KATRA_EXPORT_EXPORT_H
#define KATRA_EXPORT_EXPORT_H

#include "views/export/viewer.h"
#include "trace/reader.h"

/*
 * The bytes of packets that Perfetto's viewer can be trusted to open. Its manual gives a browser's
 * limit as 2 GB, and the memory needed as up to four times the uncompressed trace.
 */
#define EXPORT_VIEWER_LIMIT (512ULL << 20)

struct export_options {
	enum viewer_format format;
	bool compress; /* only Perfetto's format can be */
	const struct time_range *range; /* CLOCK_MONOTONIC; or NULL */
};

struct export_outcome {
	uint64_t bytes; /* of Perfetto's packets, before compression */
	struct time_range smaller; /* a part that is within EXPORT_VIEWER_LIMIT */
	bool around_hitch; /* that part is around the worst hitch, and else at the start */
};

int export_tracks(FILE *out, struct ktr_reader *reader, const struct export_options *options,
		  struct export_outcome *outcome, struct error *error);

/* Returns the number of frames. */
uint64_t export_csv(FILE *out, struct ktr_reader *reader);

/* Sums up the stacks of the events of @kind. Returns how many events those were. */
uint64_t export_folded(FILE *out, struct ktr_reader *reader, unsigned int kind);

#endif
