/* SPDX-License-Identifier: MIT */
/* Microsoft's debug files, which LLVM's programs read for us. */
#ifndef KATRA_CODE_SYMBOLS_PDB_H
#define KATRA_CODE_SYMBOLS_PDB_H

#include "code/symbols/job.h"

#define PDB_ID_SIZE (32 + 8 + 1)

bool is_pdb(int fd);

/* As the PE file that it belongs to has it. False if it is damaged or llvm-pdbutil is missing. */
bool pdb_id(int fd, char id[PDB_ID_SIZE]);

/* Replies with functions and lines. */
void pdb_read_names(struct job *job, int fd);

#endif
