/* SPDX-License-Identifier: MIT */
/* The causes that are many calls to one end: a search, a command, the loading of a library. */
#ifndef KATRA_ANALYSIS_BLAME_BURSTS_H
#define KATRA_ANALYSIS_BLAME_BURSTS_H

#include "analysis/blame/sentence.h"

/* What the culprit searched: the folder that took most of the time, or else all of them. */
struct search {
	const char *folder;
	size_t length; /* of the part of it that they share */
	bool tree; /* it is all of them */
	uint64_t slices, scans, misses;
	const char *name; /* one that was not found, or NULL */
};

struct search find_search(const struct timeline *timeline, const struct evidence *evidence);

/* The path of the library that the culprit began to load before its longest step ended, or NULL. */
const char *find_library(const struct timeline *timeline, const struct evidence *evidence);

/* The share of a subprocess's time that went into fork(), if that matters; else NULL. */
const struct share *find_fork(const struct evidence *evidence);

void say_search(struct sentence *sentence, const struct evidence *evidence);
void say_subprocess(struct sentence *sentence, const struct evidence *evidence);
void say_library_load(struct sentence *sentence, const struct evidence *evidence);

#endif
