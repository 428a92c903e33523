/* SPDX-License-Identifier: MIT */
/* A note, in the user's state folder, of where the latest recording went. */
#ifndef KATRA_RECORD_OUTPUT_LATEST_H
#define KATRA_RECORD_OUTPUT_LATEST_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct latest {
	const char *recording; /* as in its property */
	const char *output; /* the trace, or what its snapshots are named after */
	const char *page; /* of the whole session; empty for none */
	uint64_t noted_ns; /* by the wall clock */
	char text[3 * PATH_MAX]; /* holds those texts */
};

/* It is only a convenience, so a failure is not told. @page may be NULL. */
void latest_set(char *const *properties, const char *output, const char *page);
bool latest_get(struct latest *latest);

/* A file in katra's state folder, for the caller to free, or NULL if the user has no home. */
char *state_file(const char *name, bool make_folder);

#endif
