/* SPDX-License-Identifier: MIT */
/* Numbered stand-ins for paths and for other programs' names. Equal texts get equal stand-ins. */
#ifndef KATRA_CUT_MASK_H
#define KATRA_CUT_MASK_H

#include "trace/reader.h"
#include "util/map.h"

/* Empty when zeroed. */
struct mask {
	struct map files, names, programs;
};

/* Changes @key with the text, since a key is a hash that would confirm a guess. */
const char *mask_text(struct mask *mask, unsigned int payload_type, uint64_t *key,
		      const char *text);

/* @flags are the task's KATRA_TASK_*. */
void mask_task(struct mask *mask, uint32_t flags, char name[KATRA_COMM_SIZE]);

bool mask_keeps_property(const char *name);
void mask_free(struct mask *mask);

#endif
