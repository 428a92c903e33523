/* SPDX-License-Identifier: MIT */
/* Putting a text together without snprintf(), which is not safe in a signal handler. */
#ifndef KATRA_PRELOAD_PHRASE_H
#define KATRA_PRELOAD_PHRASE_H

#include "hook.h"

/* What does not fit is left off. There is no NUL. */
struct phrase {
	char *text;
	size_t room, length;
};

#define PHRASE(size) (&(struct phrase){ (char[size]){ 0 }, size })

void phrase_add_bytes(struct phrase *phrase, const char *bytes, size_t length);
void phrase_add(struct phrase *phrase, const char *text);
void phrase_add_number(struct phrase *phrase, uint64_t number, unsigned int base);
/* 0 for an empty one. */
uint64_t phrase_key(const struct phrase *phrase);

/* Adds the start of a file. It is no cancellation point, and it sets errno. */
void phrase_add_file(struct phrase *phrase, const char *path);

#endif
