/* SPDX-License-Identifier: MIT */
/* Asks llvm-symbolizer about the addresses of a PE file. */
#ifndef KATRA_CODE_SYMBOLS_SYMBOLIZER_H
#define KATRA_CODE_SYMBOLS_SYMBOLIZER_H

#include "code/symbols/job.h"

/*
 * Asked for linkage names, the tool calls an address after the nearest symbol before it, however
 * far that is. Its short names come from debug information alone, but DWARF's lack namespaces.
 */
enum symbolizer_mode {
	NAMES_FROM_PDB,
	NAMES_FROM_DWARF,
	NAMES_FROM_DWARF_AND_TABLE, /* the job's functions are those of a whole symbol table */
};

/* Replies with what the debug information has. @pdb is -1, or what @program calls TOOL_FILE_1. */
void symbolize(struct job *job, int program, int pdb, enum symbolizer_mode mode);

#endif
