/* SPDX-License-Identifier: MIT */
/*
 * The files of a recording's modules, kept open so that they can still be read when the game has
 * deleted them or its container is gone. Any thread may use it.
 */
#ifndef KATRA_CODE_SYMBOLS_HELD_H
#define KATRA_CODE_SYMBOLS_HELD_H

#include "code/space.h"
#include "trace/stack.h"

struct held_files;

struct held_files *held_new(void);

/* Each user frees it, and the last one closes the files. Both take NULL too. */
struct held_files *held_share(struct held_files *files);
void held_free(struct held_files *files);

/* For the thread that uses lib/code, and cheap after the first time. It gives JIT code its id. */
void held_add(struct held_files *files, struct code_module *module);

/* For a module from a trace, whose path is that of the running process @pid. */
void held_add_seen_by(struct held_files *files, const struct ktr_module *module, uint32_t pid);

/* Each is -1 if it is not held, and stays open until held_free(). */
struct held {
	int file;
	int folder; /* the file's; for JIT code, the process's /tmp */
};

/* @files may be NULL. */
struct held held_find(struct held_files *files, const struct ktr_module *module);

#endif
