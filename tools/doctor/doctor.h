/* SPDX-License-Identifier: MIT */
/* Checks of what katra needs from this machine. They change nothing. */
#ifndef KATRA_DOCTOR_DOCTOR_H
#define KATRA_DOCTOR_DOCTOR_H

#include "util/alloc.h"

enum verdict {
	VERDICT_OK,
	VERDICT_NOTE, /* katra works, with a limit or at a higher cost */
	VERDICT_PROBLEM,
};

struct finding {
	const char *check;
	enum verdict verdict;
	char *text;
	char *fix; /* a shell command, or NULL */
};

typedef VECTOR(struct finding) finding_vector;

/* Adds a finding for each check. It leaves the Vulkan layer's folder in XDG_DATA_DIRS. */
void doctor_examine(finding_vector *findings);
void findings_free(finding_vector *findings);

/* For the checks. */
void found(struct finding *finding, enum verdict verdict, const char *format, ...)
	PRINTF_LIKE(3, 4);
void mend_with(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

void check_module(struct finding *finding);
void check_version(struct finding *finding);
void check_headers(struct finding *finding);
void check_secure_boot(struct finding *finding);
void check_permissions(struct finding *finding);
void check_source(struct finding *finding);
void check_clock(struct finding *finding);
void check_rseq(struct finding *finding);
void check_layer(struct finding *finding);
void check_preload(struct finding *finding);
void check_32_bit(struct finding *finding);
void check_symbols(struct finding *finding);

#endif
