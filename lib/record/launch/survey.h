/* SPDX-License-Identifier: MIT */
/* Looks at a family's processes now and then, to say afterwards why none gave frames. */
#ifndef KATRA_RECORD_SURVEY_H
#define KATRA_RECORD_SURVEY_H

#include "record/launch/family.h"
#include "record/session/session.h"
#include "trace/census.h"

struct sighting {
	pid_t pid;
	bool present; /* at the last look */
	struct census_program program;
};

/* It is empty when zeroed. */
struct survey {
	VECTOR(struct sighting) living;
	struct census past; /* those that have exited, or become another program */
};

/* Inspects the family's members as of its last look. */
void survey_update(struct survey *survey, const struct family *family,
		   const struct session *session);

/* Whether a living process has any of @facts. */
bool survey_sees(const struct survey *survey, uint32_t facts);

/* Everything so far. @outlived says that the living have outlived the command and the recording. */
struct census survey_census(const struct survey *survey, bool outlived);

void survey_free(struct survey *survey);

#endif
