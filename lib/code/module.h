/* SPDX-License-Identifier: MIT */
/* What lib/code knows of each file of code. Addresses here are offsets as unwind.h defines them. */
#ifndef KATRA_CODE_MODULE_H
#define KATRA_CODE_MODULE_H

#include "code/file.h"
#include "code/unwind.h"

#define MAX_SEGMENTS 96 /* Windows' own limit on sections */
#define MAX_ID_BYTES 64

struct segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size; /* in the file */
	bool executable;
};

struct fde_entry {
	uint32_t address;
	uint32_t at; /* in the section */
};

/* .eh_frame or .debug_frame, when no search table comes with it. */
struct cfi_section {
	struct segment place;
	bool indexed;
	VECTOR(struct fde_entry) index;
};

struct module {
	struct code_module public;
	struct modules *all;
	struct code_file file;
	size_t users;
	bool held; /* for its names: see symbols/held.h */
	enum unwind_abi abi;
	char id[2 * MAX_ID_BYTES + 1];
	VECTOR(struct segment) segments;
	struct segment search_table; /* .eh_frame_hdr, or .pdata */
	struct cfi_section eh_frame;
	struct cfi_section debug_frame;

	/* PE only */
	uint64_t image_base;
	uint32_t image_size;
	uint32_t header_span; /* up to the first section that has contents */
	struct segment exports;
	VECTOR(uint32_t) section_addresses; /* of empty sections too */
	struct segment coff_symbols;
	struct segment pdb_path;
	struct segment debug_link;
	bool has_dwarf;
	bool encrypted; /* the code in the file is not the code that runs */
};

struct modules {
	struct file_pool files;
	VECTOR(struct module *) list;
	struct module *vdso[2]; /* 64-bit and 32-bit */
	uint32_t numbers;
	size_t indexed_fdes;
};

void modules_free(struct modules *modules);

/*
 * The module behind a mapping of a file. NULL for data and for code that was made at run time. Its
 * file stays open while it has users, so the caller must hold it, if only to release it.
 */
struct module *module_of_file(struct modules *modules, uint32_t pid,
			      const struct code_mapping *mapping);
struct module *module_of_vdso(struct modules *modules, uint32_t pid,
			      const struct code_mapping *mapping);
struct module *module_of_jit(struct modules *modules, uint32_t pid);

/*
 * The module in any ELF or PE file, or NULL. It takes @fd, and keeps it until modules_free().
 * @modules may start out zeroed.
 */
struct module *module_of_descriptor(struct modules *modules, int fd, const char *path);

/* Each takes NULL too. */
void module_hold(struct module *module);
void module_release(struct module *module);

const struct segment *module_segment(const struct module *module, uint64_t address);
bool module_read(struct module *module, uint64_t address, void *to, size_t size);
bool module_is_named(const struct module *module, const char *name);
void module_append_id(struct module *module, const unsigned char *bytes, size_t size);
void module_hash_code(struct module *module, const struct segment *code);

/* Each fills in a module from its file's headers. */
bool elf_read_headers(struct module *module);
bool pe_read_headers(struct module *module);

/* The export's address, or 0. */
uint32_t pe_find_export(struct module *module, const char *wanted);

#define MAX_VDSO_SIZE (256 << 10) /* four of the largest pages */

/* A descriptor of a copy of the vDSO that lies at @mapping, or -1. */
int vdso_copy(uint32_t pid, const struct code_mapping *mapping);

/* The same for wherever @pid has it. Once that has exited, it is taken for a 64-bit process. */
int vdso_copy_of(uint32_t pid);

static inline bool vdso_is_32_bit(const struct code_mapping *mapping)
{
	return mapping->start <= UINT32_MAX;
}

#endif
