/* SPDX-License-Identifier: MIT */
/*
 * What events refer to without holding it: texts and stacks by key, threads by id, and the
 * properties of the recording. Whoever supplies the events keeps it up to date. It is empty when
 * zeroed. dictionary_stack() is in trace/stack.h.
 */
#ifndef KATRA_TRACE_DICTIONARY_H
#define KATRA_TRACE_DICTIONARY_H

#include <stdbool.h>

#include <katra/payloads.h>

#include "trace/source.h"
#include "trace/strings.h"
#include "trace/symbols.h"
#include "util/alloc.h"

/* A thread as it was at the latest event; before it is named, as it is first named. */
struct ktr_thread {
	uint32_t tid;
	uint32_t pid;
	uint32_t flags; /* KATRA_TASK_* */
	char name[KATRA_COMM_SIZE];
};

struct dictionary {
	struct string_table strings; /* its budget must be set */
	struct string_table stacks; /* this one's too */
	struct ktr_symbols symbols;
	struct map named_stacks;
	size_t named_bytes;
	struct map threads;
	VECTOR(char *) properties; /* name and value in turn, then NULL */

	/* Optional. It may name the address, which a stack is about to show without a name. */
	void (*on_unnamed)(void *context, const struct symbol_module *module, uint64_t offset);
	void *context;
};

void dictionary_set_thread(struct dictionary *dictionary, const struct ktr_thread *thread);
void dictionary_add_property(struct dictionary *dictionary, const char *name, const char *value);
void dictionary_free(struct dictionary *dictionary);

/* Takes in the stacks of a chunk. Returns false if they are malformed. */
bool dictionary_add_stacks(struct dictionary *dictionary, struct byte_range section);

/* The property "trigger" of a snapshot that was taken for a crash. */
#define KTR_TRIGGER_CRASH "a crash"

/* Each gives NULL for what it lacks. */
const char *dictionary_property(const struct dictionary *dictionary, const char *name);

static inline const char *dictionary_text(struct dictionary *dictionary, uint64_t key)
{
	return string_table_get(&dictionary->strings, key);
}

static inline const struct ktr_thread *dictionary_thread(const struct dictionary *dictionary,
							 uint32_t tid)
{
	return map_get(&dictionary->threads, tid);
}

/* Whether the recording has the kernel's view of the program. */
enum source dictionary_source(const struct dictionary *dictionary);

#endif
