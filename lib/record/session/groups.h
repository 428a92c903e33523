/* SPDX-License-Identifier: MIT */
/* Sets of event groups, as users write them. */
#ifndef KATRA_RECORD_SESSION_GROUPS_H
#define KATRA_RECORD_SESSION_GROUPS_H

#include <stdint.h>

#include <katra/vocabulary.h>

#include "util/error.h"

/* What explains hitches, at a cost that nobody feels. */
#define GROUPS_DEFAULT                                                                     \
	(KATRA_GROUP_APP | KATRA_GROUP_SCHED | KATRA_GROUP_FAULT | KATRA_GROUP_BLOCK |     \
	 KATRA_GROUP_RECLAIM | KATRA_GROUP_VULKAN | KATRA_GROUP_GPU | KATRA_GROUP_FILE |   \
	 KATRA_GROUP_SYNC | KATRA_GROUP_IO_URING | KATRA_GROUP_WINE | KATRA_GROUP_OPENGL | \
	 KATRA_GROUP_STACK)

/* Those that the module fills. */
#define GROUPS_OF_MODULE                                                                       \
	(KATRA_GROUP_SCHED | KATRA_GROUP_FAULT | KATRA_GROUP_MINOR_FAULT | KATRA_GROUP_BLOCK | \
	 KATRA_GROUP_RECLAIM | KATRA_GROUP_SYSCALL | KATRA_GROUP_IO_URING | KATRA_GROUP_STACK)

/* Those of them that perf events and /proc fill in part. */
#define GROUPS_OF_OBSERVER (KATRA_GROUP_SCHED | KATRA_GROUP_FAULT | KATRA_GROUP_STACK)

/* Those that the preload fills. */
#define GROUPS_OF_PRELOAD                                                             \
	(KATRA_GROUP_FILE | KATRA_GROUP_SYNC | KATRA_GROUP_ALLOC | KATRA_GROUP_WINE | \
	 KATRA_GROUP_D3D12 | KATRA_GROUP_OPENGL)

/*
 * Applies "+a,-b" to *@groups. A list that starts with a bare name replaces all but `app`.
 * "-file,-sync,-wine" is how users turn the preload off, so `opengl` then goes too unless named.
 */
int groups_parse(const char *list, uint32_t *groups, struct error *error);

/* Their names, parted by commas. The caller frees it. */
char *groups_format(uint32_t groups);

#endif
