/* SPDX-License-Identifier: MIT */
/*
 * Gives names to addresses. The files that hold names may be huge or damaged, so each module is
 * read by a process of its own, a namer, whose time and memory are limited. A namer is this same
 * program, started under another name.
 */
#ifndef KATRA_CODE_SYMBOLS_NAMING_H
#define KATRA_CODE_SYMBOLS_NAMING_H

#include "trace/symbols.h"

struct catalogue;
struct held_files;

struct naming {
	struct held_files *held; /* either may be NULL */
	const struct catalogue *catalogue;
	bool debuginfod;
	bool all_lines; /* of the system's libraries too */
	bool tables_only; /* no lines and no inlined functions, which is much quicker */
	bool expects_files; /* tell if another build now has a module's path */
	bool in_background; /* the game still runs */
	uint64_t time_ns;
	uint64_t memory; /* for each namer */
	void (*tell)(const char *text); /* why a module got fewer names; may be NULL */
};

/* Names what it can. Returns false if more time, more memory or a missing tool could add more. */
bool name_addresses(struct ktr_symbols *symbols, const struct naming *naming);

/* A program that names addresses must call namer_main() if its argv[0] is this. */
#define NAMER_PROGRAM "katra-names"
int namer_main(void);

#endif
