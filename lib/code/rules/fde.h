/* SPDX-License-Identifier: MIT */
/* Finds the DWARF call frame information of one function: its FDE, and the CIE that it extends. */
#ifndef KATRA_CODE_RULES_FDE_H
#define KATRA_CODE_RULES_FDE_H

#include "code/module.h"

/* The two entries alone, as a small .eh_frame. */
struct fde {
	byte_vector bytes;
	size_t cie_size;
	uint64_t address; /* of the bytes, such that the FDE lies where it did */
	uint64_t bias; /* an address in the FDE, less its offset in the module */
};

/* Each gives the last FDE that starts at or before @address. The caller frees its bytes. */
bool fde_from_eh_frame(struct module *module, uint64_t address, struct fde *fde);
bool fde_from_debug_frame(struct module *module, uint64_t address, struct fde *fde);

/* Whether libdw can run it in little time and memory. */
bool fde_is_modest(const struct fde *fde, size_t word);

#endif
