/* SPDX-License-Identifier: MIT */
/* The stacks and modules that a writer knows, and those that the chunk in hand mentions. */
#ifndef KATRA_TRACE_STACK_WRITER_H
#define KATRA_TRACE_STACK_WRITER_H

#include "trace/strings.h"
#include "trace/symbols.h"

struct stack_writer {
	struct ktr_symbols modules;
	struct string_table stacks;
	struct string_table keys; /* by a hash of the stack */
	uint64_t last_key; /* keys count up, since small ones take little room in events */
	struct map mentioned;
	size_t mentioned_bytes;
	struct ktr_symbols *collector;
};

void stack_writer_init(struct stack_writer *writer);
void stack_writer_free(struct stack_writer *writer);

uint64_t stack_writer_add(struct stack_writer *writer, const struct ktr_address *innermost_first,
			  size_t count, bool whole);

/* Returns false once the chunk should end. */
bool stack_writer_mention(struct stack_writer *writer, uint64_t key);

/* Adds nothing to @out for a chunk without stacks. */
void stack_writer_end_chunk(struct stack_writer *writer, byte_vector *out);

#endif
