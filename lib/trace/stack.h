/* SPDX-License-Identifier: MIT */
/*
 * Call stacks. The key of a stack_sample or wait_stack event stands for a list of addresses, each
 * a module and an offset in it. Their names are kept apart: see trace/symbols.h.
 *
 * An offset is what a symboliser takes: an ELF address before relocation, an RVA in a PE file, or
 * the absolute address of JIT code. A return address is one less, so that it lies inside its call.
 */
#ifndef KATRA_TRACE_STACK_H
#define KATRA_TRACE_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/event.h"

struct dictionary;
struct ktr_symbols;
struct ktr_writer;

enum ktr_module_type {
	KTR_MODULE_ELF,
	KTR_MODULE_PE,
	KTR_MODULE_JIT,
};

struct ktr_module {
	const char *path;
	const char *name; /* the file's name alone */
	const char *id; /* its build id or PDB id in hex; "" if it has none */
	enum ktr_module_type type;
};

struct ktr_frame {
	const struct ktr_module *module; /* NULL if unknown */
	uint64_t offset;
	const char *function; /* demangled, without parameters; NULL if unknown */
	const char *file; /* NULL if unknown */
	uint32_t line; /* 0 if unknown */
	bool inlined; /* into the next frame, which has the same address */
};

struct ktr_stack {
	size_t count;
	bool whole; /* it reaches the thread's start */
	const struct ktr_frame *frames; /* innermost first */
};

static inline bool ktr_has_stack(unsigned int kind, unsigned int payload_type)
{
	return (kind == KATRA_KIND_STACK_SAMPLE || kind == KATRA_KIND_WAIT_STACK) &&
	       payload_type == KATRA_PAYLOAD_NAMED;
}

/*
 * NULL if the trace lacks it. A key works until 32 MiB of other stacks were needed after it, and
 * asking again is cheap. The stack and its frames are valid until the next event is read. Modules
 * and texts last as long as the dictionary, and equal ones are the same pointer.
 */
const struct ktr_stack *dictionary_stack(struct dictionary *dictionary, uint64_t key);

/* The same, and NULL for an event of a kind that has no stack. */
static inline const struct ktr_stack *event_stack(struct dictionary *dictionary,
						  const struct ktr_event *event)
{
	if (!ktr_has_stack(event->kind, event->payload_type))
		return NULL;
	return dictionary_stack(dictionary, event->payload->as_named.key);
}

/* A deeper stack loses its outermost frames. */
#define KTR_STACK_MAX 255

struct ktr_address {
	uint64_t module; /* its key; 0 if unknown */
	uint64_t offset;
};

/* Gives a key that works for as long as the writer lives, or 0 if there are too many modules. */
uint64_t ktr_write_module(struct ktr_writer *writer, const char *path, const char *id,
			  enum ktr_module_type type);

/* Gives a key for events, which works until 4 MiB of other stacks were written after it. */
uint64_t ktr_write_stack(struct ktr_writer *writer, const struct ktr_address *innermost_first,
			 size_t count, bool whole);

/* From now on, the addresses of each chunk that is sealed are added to @symbols. */
void ktr_writer_collect(struct ktr_writer *writer, struct ktr_symbols *symbols);

#endif
