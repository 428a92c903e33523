/* SPDX-License-Identifier: MIT */
/*
 * Which code lies where in each process. The caller reports mappings, forks, execs and exits in the
 * order in which they happened. Processes that map the same file share one module.
 */
#ifndef KATRA_CODE_SPACE_H
#define KATRA_CODE_SPACE_H

#include <stdbool.h>
#include <stdint.h>

enum code_type {
	CODE_ELF,
	CODE_PE,
	CODE_JIT
};

/* Valid until code_free(). */
struct code_module {
	const char *path; /* as it was first mapped; "[vdso]", or "[jit]" */
	/*
	 * In lower-case hex, or "". ELF: the build id. PE: the PDB's GUID as it is printed, then
	 * its age. A file without either has a hash of its code, which stripping does not change.
	 */
	const char *id;
	enum code_type type;
	bool unread; /* its file could not be had, so offsets count from the file's start */
	uint32_t pid; /* a process that maps it; JIT code has a module for each process */
	uint64_t user; /* the caller's own, 0 at first */
};

struct code_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	const char *path; /* "[vdso]" for that; NULL or "" if anonymous */
	uint64_t device; /* these two are only passed on to the opener */
	uint64_t inode;
	bool executable;
};

/* Gives a descriptor of the regular file behind @mapping, which lib/code will close, or -1. */
typedef int code_opener(void *context, uint32_t pid, const struct code_mapping *mapping);

/* Tries the path under the process's root and under ours. It checks the inode, unless that is 0. */
code_opener code_open_by_path;

/* A new descriptor of the module's file, even if that has been deleted since, or -1. */
int code_module_open(struct code_module *module);

struct code;

/* One thread at a time may use it. */
struct code *code_new(code_opener *opener, void *context);
void code_free(struct code *code);

/*
 * Wants every executable mapping, and those of a file's start, which may be a PE header. It
 * replaces what it overlaps. The file is opened at once, so deleting it later does no harm.
 */
void code_map(struct code *code, uint32_t pid, const struct code_mapping *mapping);
void code_unmap(struct code *code, uint32_t pid, uint64_t start, uint64_t size);
void code_fork(struct code *code, uint32_t parent, uint32_t child);

/* The process has exited, or is starting another program. */
void code_forget(struct code *code, uint32_t pid);

/* Replaces what is known of a running process by what /proc shows. False if that is not allowed. */
bool code_read_maps(struct code *code, uint32_t pid);

#endif
