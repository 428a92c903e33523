// SPDX-License-Identifier: MIT
/* Puts a stack's addresses and their names together, for readers. */
#include "trace/stack.h"

#include "trace/dictionary.h"
#include "trace/stack_section.h"

/* The stacks that were put together are dropped, between chunks, once they take this much. */
#define NAMED_BYTES_KEPT (8U << 20)
/* Within a chunk none may be dropped, so beyond this a stack is unknown. */
#define NAMED_BYTES_MAX (64U << 20)
#define NAMED_OVERHEAD 96

struct named_stack {
	struct ktr_stack stack;
	struct ktr_frame frames[];
};

static const struct symbol_module *module_of(const struct ktr_symbols *symbols,
					     const struct ktr_address *address)
{
	return address->module ? symbols->modules.items[address->module - 1] : NULL;
}

/* Gives how many frames the address makes. @frames may be NULL. */
static size_t frames_at(const struct ktr_symbols *symbols, const struct ktr_address *address,
			struct ktr_frame *frames)
{
	const struct symbol_module *module = module_of(symbols, address);
	const struct ktr_symbol *symbol = module ? symbols_find(module, address->offset) : NULL;
	size_t count = symbol ? symbol->count : 1;

	for (size_t i = 0; frames && i < count; i++) {
		struct ktr_location at = symbol ? symbol->locations[i] : (struct ktr_location){ 0 };

		frames[i] = (struct ktr_frame){
			.module = module ? &module->module : NULL,
			.offset = address->offset,
			.function = at.function,
			.file = at.file,
			.line = at.line,
			.inlined = i + 1 < count,
		};
	}
	return count;
}

static void ask_for_names(struct dictionary *dictionary, const struct stored_stack *stored)
{
	for (size_t i = 0; i < stored->count; i++) {
		const struct ktr_address *address = &stored->addresses[i];
		const struct symbol_module *module = module_of(&dictionary->symbols, address);

		if (module && !symbols_find(module, address->offset))
			dictionary->on_unnamed(dictionary->context, module, address->offset);
	}
}

const struct ktr_stack *dictionary_stack(struct dictionary *dictionary, uint64_t key)
{
	const struct stored_stack *stored = stored_stack(&dictionary->stacks, key);
	struct named_stack *named = map_get(&dictionary->named_stacks, key);
	size_t count = 0, size;

	if (named)
		return &named->stack;
	if (!stored || dictionary->named_bytes > NAMED_BYTES_MAX)
		return NULL;
	if (dictionary->on_unnamed)
		ask_for_names(dictionary, stored);
	for (size_t i = 0; i < stored->count; i++)
		count += frames_at(&dictionary->symbols, &stored->addresses[i], NULL);
	size = sizeof(*named) + count * sizeof(*named->frames);
	named = xcalloc(1, size);
	named->stack = (struct ktr_stack){ 0, stored->whole, named->frames };
	for (size_t i = stored->count; i--;)
		named->stack.count += frames_at(&dictionary->symbols, &stored->addresses[i],
						named->frames + named->stack.count);
	map_put(&dictionary->named_stacks, key, named);
	dictionary->named_bytes += size + NAMED_OVERHEAD;
	return &named->stack;
}

bool dictionary_add_stacks(struct dictionary *dictionary, struct byte_range section)
{
	if (dictionary->named_bytes > NAMED_BYTES_KEPT) {
		map_clear(&dictionary->named_stacks, free);
		dictionary->named_bytes = 0;
	}
	return stack_section_read(section, &dictionary->symbols, &dictionary->stacks);
}
