/* SPDX-License-Identifier: MIT */
/* The files that a user offers as a source of names. They are known by their ids, not their names.
 */
#ifndef KATRA_CODE_SYMBOLS_CATALOGUE_H
#define KATRA_CODE_SYMBOLS_CATALOGUE_H

#include "trace/symbols.h"
#include "util/error.h"

/* Empty when zeroed. A PDB counts as PE, and a perf map as JIT. An id is "" if it is not known. */
struct catalogue {
	VECTOR(struct ktr_module) files;
};

/* Adds what may be of use to the modules of @symbols, from a file or from all under a folder. */
int catalogue_add(struct catalogue *catalogue, const char *path, const struct ktr_symbols *symbols,
		  struct error *error);
void catalogue_free(struct catalogue *catalogue);

/* Whether a file is named as those with @module's symbols are: game.debug, Game_s.debug, game.pdb.
 */
bool is_named_after(const char *name, const struct ktr_module *module);

#endif
