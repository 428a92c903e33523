/* SPDX-License-Identifier: MIT */
/* The tables of names in a PE file, which need no debug information. */
#ifndef KATRA_CODE_SYMBOLS_PE_NAMES_H
#define KATRA_CODE_SYMBOLS_PE_NAMES_H

#include "code/module.h"
#include "code/symbols/job.h"

/* Each fills in the job's functions that are missing. This says whether there was such a table. */
bool pe_read_symbols(struct job *job, struct module *module);
void pe_read_exports(struct job *job, struct module *module);

#endif
