// SPDX-License-Identifier: MIT
#include "code/symbols/catalogue.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "code/symbols/files.h"
#include "code/symbols/pdb.h"

/* Reading a PDB's id takes a run of llvm-pdbutil, and a symbol store has thousands. */
#define UNLIKELY_PDBS_MAX 64

struct search {
	struct catalogue *catalogue;
	const struct ktr_symbols *symbols;
	size_t unlikely_pdbs;
};

bool is_named_after(const char *name, const struct ktr_module *module)
{
	size_t stem = strcspn(module->name, ".");

	return stem && !strncasecmp(name, module->name, stem) &&
	       (!name[stem] || name[stem] == '.' || !strcasecmp(name + stem, "_s.debug"));
}

/* A symbol store keeps each as NAME.pdb/ID/NAME.pdb. */
static bool is_worth_reading(struct search *search, const char *pdb)
{
	bool in_store =
		!fnmatch("*.pdb/????????????????????????????????*/*.pdb", pdb, FNM_CASEFOLD);
	bool windows = false;

	for (size_t i = 0; i < search->symbols->modules.count; i++) {
		const struct ktr_module *module = &search->symbols->modules.items[i]->module;

		if (module->type != KTR_MODULE_PE || !*module->id)
			continue;
		if (strcasestr(pdb, module->id) ||
		    (!in_store && is_named_after(basename(pdb), module)))
			return true;
		windows = true;
	}
	return windows && search->unlikely_pdbs++ < UNLIKELY_PDBS_MAX;
}

static void add(struct search *search, const char *path, const char *id, enum ktr_module_type type)
{
	char *copy = xstrdup(path);

	*vector_add(&search->catalogue->files) =
		(struct ktr_module){ copy, basename(copy), xstrdup(id), type };
}

static void consider(struct search *search, const char *path)
{
	int fd = open_regular(AT_FDCWD, path, 0);
	char id[PDB_ID_SIZE];
	struct binary binary;

	if (fd < 0)
		return;
	if (!fnmatch("perf-*.map", basename(path), 0)) {
		add(search, path, "", KTR_MODULE_JIT);
	} else if (is_pdb(fd)) {
		if (is_worth_reading(search, path))
			add(search, path, pdb_id(fd, id) ? id : "", KTR_MODULE_PE);
	} else if (binary_open(&binary, fd)) {
		add(search, path, binary.module->id,
		    binary.module->public.type == CODE_PE ? KTR_MODULE_PE : KTR_MODULE_ELF);
		binary_close(&binary);
	}
	close(fd);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to folders are not followed: a Wine prefix has one to the root. */
int catalogue_add(struct catalogue *catalogue, const char *path, const struct ktr_symbols *symbols,
		  struct error *error)
{
	struct search search = { catalogue, symbols };
	FTS *walk = access(path, R_OK) ?
			    NULL :
			    fts_open((char *[]){ (char *)path, NULL },
				     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);

	if (!walk)
		return fail(error, "cannot look for symbols in %s: %s", path, strerror(errno));
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			consider(&search, entry->fts_path);
	fts_close(walk);
	return 0;
}

void catalogue_free(struct catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->files.count; i++) {
		free((char *)catalogue->files.items[i].path);
		free((char *)catalogue->files.items[i].id);
	}
	free(catalogue->files.items);
}
