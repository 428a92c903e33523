/* SPDX-License-Identifier: MIT */
/* The only place where katra asks another machine for anything. */
#ifndef KATRA_CODE_SYMBOLS_DEBUGINFOD_H
#define KATRA_CODE_SYMBOLS_DEBUGINFOD_H

#include "code/symbols/job.h"
#include "util/error.h"

/* Whether the library is installed and a server is named. It asks nothing. */
int debuginfod_check(struct error *error);

/* A descriptor of the debug file for @id, or -1. It does nothing unless the job allows it. */
int debuginfod_fetch(struct job *job, const char *id);

#endif
