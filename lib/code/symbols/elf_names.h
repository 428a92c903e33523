/* SPDX-License-Identifier: MIT */
/* Names from an ELF file. Each Elf was opened with ELF_C_READ_MMAP. */
#ifndef KATRA_CODE_SYMBOLS_ELF_NAMES_H
#define KATRA_CODE_SYMBOLS_ELF_NAMES_H

#include <gelf.h>

#include "code/symbols/job.h"

/* NULL if there is none of this name with contents. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);

/* Gives back the pages that were read, or a large file would count as the namer's memory. */
void elf_drop_pages(Elf *elf);

/* Fills in the job's functions that are missing, from .symtab, .dynsym and MiniDebugInfo. */
void elf_read_symbols(struct job *job, Elf *elf);

bool elf_has_dwarf(Elf *elf);

/* Replies with lines and inlined functions. @fd is that of @elf. */
void dwarf_read_names(struct job *job, Elf *elf, int fd);

#endif
