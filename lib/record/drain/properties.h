/* SPDX-License-Identifier: MIT */
/* What a trace says about its recording. docs/reference/format.md lists the names. */
#ifndef KATRA_RECORD_DRAIN_PROPERTIES_H
#define KATRA_RECORD_DRAIN_PROPERTIES_H

#include "record/session/session.h"
#include "trace/census.h"

/* Names and values in turn, then NULL, for a session that has started. */
char **properties_describe(const struct session *session, char *const *argv);

/* Puts @census at the end of @properties, which may be NULL, in place of an earlier one. */
char **properties_set_census(char **properties, const struct census *census);
void properties_free(char **properties);

/* The bytes of their text. */
size_t properties_size(char *const *properties);

#endif
