// SPDX-License-Identifier: MIT
#include "views/cut/stacks.h"

static void copy_names(const struct ktr_frame *frames, size_t count, struct mask *mask,
		       struct ktr_symbols *symbols, struct symbol_module *module)
{
	struct ktr_location locations[KTR_INLINED_MAX];

	if (!module || (count == 1 && !frames->function && !frames->file) ||
	    symbols_find(module, frames->offset))
		return;
	for (size_t i = 0; i < count; i++) {
		locations[i] =
			(struct ktr_location){ frames[i].function, frames[i].file, frames[i].line };
		if (mask)
			locations[i] = mask_location(mask, locations[i]);
	}
	symbols_name(symbols, module, frames->offset, locations, count);
}

uint64_t copy_stack(const struct ktr_stack *stack, struct mask *mask, struct ktr_writer *writer,
		    struct ktr_symbols *symbols)
{
	struct ktr_address addresses[KTR_STACK_MAX];
	const struct ktr_module *last = NULL;
	struct symbol_module *named = NULL;
	size_t count = 0, first = 0;
	uint64_t key = 0;

	if (!stack)
		return 0;
	for (size_t i = 0; i < stack->count; i++) {
		const struct ktr_frame *frame = &stack->frames[i];

		if (frame->inlined)
			continue;
		if (frame->module && frame->module != last) {
			struct ktr_module module =
				mask ? mask_module(mask, frame->module) : *frame->module;

			key = ktr_write_module(writer, module.path, module.id, module.type);
			named = symbols_module(symbols, &module);
			last = frame->module;
		}
		addresses[count++] = (struct ktr_address){ frame->module ? key : 0, frame->offset };
		if (frame->module)
			copy_names(&stack->frames[first], i + 1 - first, mask, symbols, named);
		first = i + 1;
	}
	return ktr_write_stack(writer, addresses, count, stack->whole);
}
