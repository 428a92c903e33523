/* SPDX-License-Identifier: MIT */
/*
 * The end of an events chunk, which holds the stacks that the events mention and their modules.
 * Stacks are sorted from the outermost frame, and each leaves out what it shares with the last.
 */
#ifndef KATRA_TRACE_STACK_SECTION_H
#define KATRA_TRACE_STACK_SECTION_H

#include "trace/strings.h"
#include "trace/symbols.h"

/* As writers and readers keep a stack in a string table. */
struct stored_stack {
	uint64_t key;
	uint32_t count;
	uint32_t whole;
	struct ktr_address addresses[]; /* outermost first */
};

union stack_room {
	struct stored_stack stack;
	char bytes[sizeof(struct stored_stack) + KTR_STACK_MAX * sizeof(struct ktr_address)];
};

static inline size_t stored_stack_size(const struct stored_stack *stack)
{
	return sizeof(*stack) + stack->count * sizeof(*stack->addresses);
}

static inline void store_stack(struct string_table *table, const struct stored_stack *stack)
{
	size_t size = stored_stack_size(stack);

	string_table_add(table, stack->key, size, 0, (const char *)stack, size);
}

static inline const struct stored_stack *stored_stack(struct string_table *table, uint64_t key)
{
	return (const void *)string_table_get(table, key);
}

/* What the stacks of one chunk may come to, by stored_stack_size(). */
#define KTR_CHUNK_STACK_BYTES (4U << 20)

/* Sorts @stacks, whose modules are those of @symbols. */
void stack_section_write(byte_vector *out, const struct stored_stack **stacks, size_t count,
			 const struct ktr_symbols *symbols);

/*
 * Adds the modules to @symbols, and the stacks to @stacks. If that is NULL, their addresses go to
 * @symbols instead. Returns false if the section is malformed.
 */
bool stack_section_read(struct byte_range section, struct ktr_symbols *symbols,
			struct string_table *stacks);

#endif
