/* SPDX-License-Identifier: MIT */
/* Numbered stand-ins for paths and for other programs' names. Equal texts get equal stand-ins. */
#ifndef KATRA_CUT_MASK_H
#define KATRA_CUT_MASK_H

#include "trace/reader.h"
#include "util/map.h"

/* Empty when zeroed. */
struct mask {
	struct map files, names, programs, functions, processes, hosts, commands, peers;
};

/* The stand-in WORD-N, where N counts the keys that @known has seen. */
const char *stand_in(struct map *known, uint64_t key, const char *word);
const char *stand_in_for(struct map *known, const char *text, const char *word);

/*
 * @key lies in the event's payload. It changes with the text, since a key is a hash that would
 * confirm a guess. @text is NULL if the trace lacks it.
 */
const char *mask_text(struct mask *mask, const struct ktr_event *event, uint64_t *key,
		      const char *text);

/* mask_calls.c: for the object of a calls payload. Never NULL. */
const char *mask_object(struct mask *mask, unsigned int purpose, uint64_t key, const char *text);

/* For a program that was not recorded. */
const char *mask_program(struct mask *mask, const char *name);

/* @flags are the task's KATRA_TASK_*. */
void mask_task(struct mask *mask, uint32_t flags, char name[KATRA_COMM_SIZE]);

/*
 * What says which code ran stays, and the folders go: a module keeps its file's name and its id, so
 * that symbols can still be added, and a source file keeps its name.
 */
struct ktr_module mask_module(struct mask *mask, const struct ktr_module *module);
struct ktr_location mask_location(struct mask *mask, struct ktr_location location);

bool mask_keeps_property(const char *name);
void mask_free(struct mask *mask);

#endif
