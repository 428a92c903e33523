// SPDX-License-Identifier: MIT
#include "trace/stack_writer.h"

#include <string.h>

#include "trace/stack_section.h"
#include "util/mix.h"

#define STACK_BUDGET (4U << 20)
#define KEY_BUDGET (1U << 20)

/* Well under KTR_CHUNK_STACK_BYTES. */
#define MENTIONED_BYTES_MAX (1U << 20)
#define MENTIONED_MAX 8192

void stack_writer_init(struct stack_writer *writer)
{
	*writer = (struct stack_writer){ .stacks.budget = STACK_BUDGET, .keys.budget = KEY_BUDGET };
}

void stack_writer_free(struct stack_writer *writer)
{
	symbols_free(&writer->modules);
	string_table_clear(&writer->stacks);
	string_table_clear(&writer->keys);
	map_clear(&writer->mentioned, free);
}

uint64_t stack_writer_add(struct stack_writer *writer, const struct ktr_address *innermost_first,
			  size_t count, bool whole)
{
	union stack_room room;
	struct stored_stack *stack = &room.stack;
	const struct stored_stack *known;
	const uint64_t *key;
	uint64_t hash;

	stack->count = MIN(count, KTR_STACK_MAX);
	stack->whole = whole && count <= KTR_STACK_MAX;
	hash = stack->count * 2 + stack->whole;
	for (size_t i = 0; i < stack->count; i++) {
		struct ktr_address address = innermost_first[stack->count - 1 - i];

		if (address.module > writer->modules.modules.count)
			address.module = 0;
		stack->addresses[i] = address;
		hash = mix(hash, address.offset ^ address.module << 48);
	}
	key = (const void *)string_table_get(&writer->keys, hash);
	stack->key = key ? *key : 0;
	known = stored_stack(&writer->stacks, stack->key);
	if (known && known->count == stack->count &&
	    !memcmp(known, stack, stored_stack_size(stack)))
		return stack->key;
	/* One that was forgotten gets a new key too: only its hash is left to compare. */
	stack->key = ++writer->last_key;
	string_table_remove(&writer->keys, hash);
	string_table_add(&writer->keys, hash, sizeof(*key), 0, (const char *)&stack->key,
			 sizeof(*key));
	store_stack(&writer->stacks, stack);
	return stack->key;
}

bool stack_writer_mention(struct stack_writer *writer, uint64_t key)
{
	const struct stored_stack *stack;

	if (map_get(&writer->mentioned, key))
		return true;
	stack = stored_stack(&writer->stacks, key);
	if (!stack)
		return true;
	map_put(&writer->mentioned, key, xmemdup(stack, 1, stored_stack_size(stack)));
	writer->mentioned_bytes += stored_stack_size(stack);
	return writer->mentioned_bytes < MENTIONED_BYTES_MAX &&
	       writer->mentioned.count < MENTIONED_MAX;
}

void stack_writer_end_chunk(struct stack_writer *writer, byte_vector *out)
{
	VECTOR(const struct stored_stack *) stacks = { 0 };

	map_for_each(&writer->mentioned, slot)
		*vector_add(&stacks) = slot->value;
	if (!stacks.count)
		return;
	stack_section_write(out, stacks.items, stacks.count, &writer->modules);
	if (writer->collector)
		stack_section_read((struct byte_range){ out->items, out->items + out->count },
				   writer->collector, NULL);
	free(stacks.items);
	map_clear(&writer->mentioned, free);
	writer->mentioned_bytes = 0;
}
