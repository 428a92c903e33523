/* SPDX-License-Identifier: MIT */
/* The processes that a recording is about, as /proc shows them. */
#ifndef KATRA_RECORD_FAMILY_H
#define KATRA_RECORD_FAMILY_H

#include <stdbool.h>
#include <sys/types.h>

#include <katra/payloads.h>

#include "util/alloc.h"
#include "util/map.h"

struct relative {
	pid_t pid;
	pid_t parent;
	bool zombie;
	char name[KATRA_COMM_SIZE];
};

/* It is empty when zeroed. */
struct family {
	pid_t root; /* this process, whose descendants count; or another, which counts too */
	VECTOR(struct relative) members; /* as of the last look */
	VECTOR(pid_t) inherited; /* children that this process had before it started any */
	struct map strangers; /* the other pids of the last look, which need no second reading */
	uint64_t looked_ns;
};

/* For the children that this process will start. Their orphans become its own, to be reaped. */
void family_start_own(struct family *family);
void family_start_at(struct family *family, pid_t root);
void family_free(struct family *family);

void family_look(struct family *family);

/* After family_start_own(). A look can miss a process that forks and exits meanwhile; this cannot.
 */
bool family_is_gone(const struct family *family);

/* False if there is no such process. */
bool relative_read(pid_t pid, struct relative *relative);

/* A server that programs start and leave behind, and that is never the game. */
bool relative_is_service(const struct relative *relative);

#endif
