// SPDX-License-Identifier: MIT
#include "trace/stack_section.h"

#include <string.h>

_Static_assert(sizeof(union stack_room) <= KATRA_STRING_MAX, "a string table must hold any stack");

static size_t shared_frames(const struct stored_stack *a, const struct stored_stack *b)
{
	size_t count = 0;

	while (count < a->count && count < b->count &&
	       !memcmp(&a->addresses[count], &b->addresses[count], sizeof(*a->addresses)))
		count++;
	return count;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct stored_stack *a = *(const struct stored_stack *const *)left;
	const struct stored_stack *b = *(const struct stored_stack *const *)right;
	size_t at = shared_frames(a, b);

	if (at == a->count || at == b->count)
		return ORDER(a->count, b->count) ?: ORDER(a->key, b->key);
	return ORDER(a->addresses[at].module, b->addresses[at].module) ?:
		       ORDER(a->addresses[at].offset, b->addresses[at].offset);
}

void stack_section_write(byte_vector *out, const struct stored_stack **stacks, size_t count,
			 const struct ktr_symbols *symbols)
{
	uint32_t *numbers = xcalloc(symbols->modules.count + 1, sizeof(*numbers)), used = 0;

	qsort(stacks, count, sizeof(const struct stored_stack *), compare_stacks);
	bytes_add_varint(out, count);
	for (size_t i = 0; i < count; i++) {
		const struct stored_stack *stack = stacks[i];
		size_t shared = i ? shared_frames(stacks[i - 1], stack) : 0;

		bytes_add_varint(out, stack->key);
		bytes_add_varint(out, shared);
		bytes_add_varint(out, (stack->count - shared) * 2 + stack->whole);
		for (size_t j = shared; j < stack->count; j++) {
			uint64_t key = stack->addresses[j].module;
			bool first = key && !numbers[key];

			if (first)
				numbers[key] = ++used;
			bytes_add_varint(out, numbers[key]);
			if (first)
				bytes_add_module(out, &symbols->modules.items[key - 1]->module);
			bytes_add_varint(out, stack->addresses[j].offset);
		}
	}
	free(numbers);
}

struct section_reader {
	struct byte_range in;
	struct ktr_symbols *symbols;
	bool collects;
	VECTOR(struct symbol_module *) modules;
};

static bool read_address(struct section_reader *reader, struct ktr_address *address)
{
	struct symbol_module *module = NULL;
	uint64_t number;

	if (!range_varint(&reader->in, &number) || number > reader->modules.count + 1 ||
	    number > KTR_MODULES_MAX)
		return false;
	if (number > reader->modules.count &&
	    !symbols_read_module(reader->symbols, &reader->in, vector_add(&reader->modules)))
		return false;
	if (!range_varint(&reader->in, &address->offset))
		return false;
	if (number)
		module = reader->modules.items[number - 1];
	address->module = module ? module->key : 0;
	if (module && reader->collects)
		symbols_want(reader->symbols, module, address->offset);
	return true;
}

/* @stack holds the one before. */
static bool read_stack(struct section_reader *reader, struct stored_stack *stack)
{
	uint64_t shared, own;

	if (!range_varint(&reader->in, &stack->key) || !range_varint(&reader->in, &shared) ||
	    !range_varint(&reader->in, &own) || shared > stack->count ||
	    own / 2 > KTR_STACK_MAX - shared)
		return false;
	stack->whole = own % 2;
	stack->count = shared + own / 2;
	for (size_t i = shared; i < stack->count; i++)
		if (!read_address(reader, &stack->addresses[i]))
			return false;
	return true;
}

bool stack_section_read(struct byte_range section, struct ktr_symbols *symbols,
			struct string_table *stacks)
{
	struct section_reader reader = { section, symbols, !stacks };
	uint64_t left = 0, bytes = 0;
	bool sound = section.at == section.end || range_varint(&reader.in, &left);
	union stack_room room;

	room.stack.count = 0;
	for (; sound && left; left--) {
		sound = read_stack(&reader, &room.stack);
		bytes += stored_stack_size(&room.stack);
		sound &= bytes <= KTR_CHUNK_STACK_BYTES;
		if (sound && stacks)
			store_stack(stacks, &room.stack);
	}
	free(reader.modules.items);
	return sound;
}
