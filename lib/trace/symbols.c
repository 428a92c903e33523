// SPDX-License-Identifier: MIT
#include "trace/symbols.h"

#include <string.h>

#include <katra/record.h>

/* With these the table stays under 64 MiB, and a chunk has room for every module. */
#define MODULE_BYTES_MAX (2U << 20)
#define ADDRESSES_MAX 400000
#define NAME_BYTES_MAX (36U << 20)

/* What the allocator, and for a text the map, spend on each. */
#define SYMBOL_OVERHEAD 16
#define TEXT_OVERHEAD 80

static struct ktr_symbol unnamed;

static void free_symbol(void *symbol)
{
	if (symbol != &unnamed)
		free(symbol);
}

void symbols_free(struct ktr_symbols *symbols)
{
	for (size_t i = 0; i < symbols->modules.count; i++) {
		struct symbol_module *module = symbols->modules.items[i];

		map_clear(&module->symbols, free_symbol);
		free((char *)module->module.path);
		free((char *)module->module.id);
		free(module);
	}
	free(symbols->modules.items);
	map_clear(&symbols->by_identity, NULL);
	map_clear(&symbols->texts, free);
	*symbols = (struct ktr_symbols){ 0 };
}

struct symbol_module *symbols_module(struct ktr_symbols *symbols, const struct ktr_module *wanted)
{
	size_t path_length = strnlen(wanted->path, KATRA_STRING_MAX);
	size_t id_length = strnlen(wanted->id, KTR_ID_MAX);
	uint64_t identity = katra_hash(wanted->path, path_length) * 31 +
			    katra_hash(wanted->id, id_length) + wanted->type;
	struct symbol_module *module = map_get(&symbols->by_identity, identity);
	const char *path;

	if (module)
		return module;
	if (symbols->modules.count == KTR_MODULES_MAX ||
	    symbols->module_bytes + path_length + id_length > MODULE_BYTES_MAX) {
		symbols->overflowed = true;
		return NULL;
	}
	symbols->module_bytes += path_length + id_length;
	path = xstrndup(wanted->path, path_length);
	module = xcalloc(1, sizeof(*module));
	module->module = (struct ktr_module){ path, basename(path), xstrndup(wanted->id, id_length),
					      wanted->type };
	*vector_add(&symbols->modules) = module;
	module->key = symbols->modules.count;
	map_put(&symbols->by_identity, identity, module);
	return module;
}

void symbols_want(struct ktr_symbols *symbols, struct symbol_module *module, uint64_t offset)
{
	if (map_get(&module->symbols, offset))
		return;
	if (symbols->addresses == ADDRESSES_MAX) {
		symbols->overflowed = true;
		return;
	}
	symbols->addresses++;
	map_put(&module->symbols, offset, &unnamed);
}

/* Texts whose hashes collide are not made one: the later one is unknown. */
static const char *keep_text(struct ktr_symbols *symbols, const char *text)
{
	size_t length = text ? strnlen(text, KTR_NAME_MAX) : 0;
	uint64_t hash = katra_hash(text, length);
	char *kept;

	if (!length)
		return NULL;
	kept = map_get(&symbols->texts, hash);
	if (kept)
		return strncmp(kept, text, KTR_NAME_MAX) ? NULL : kept;
	kept = xstrndup(text, length);
	map_put(&symbols->texts, hash, kept);
	symbols->name_bytes += length + TEXT_OVERHEAD;
	return kept;
}

static size_t symbol_bytes(size_t count)
{
	return count ? SYMBOL_OVERHEAD + count * sizeof(struct ktr_location) : 0;
}

void symbols_name(struct ktr_symbols *symbols, struct symbol_module *module, uint64_t offset,
		  const struct ktr_location *locations, size_t count)
{
	size_t kept = MIN(count, KTR_INLINED_MAX);
	struct ktr_symbol *symbol, *old;

	symbols_want(symbols, module, offset);
	old = map_get(&module->symbols, offset);
	if (!old || !count)
		return;
	if (symbols->name_bytes > NAME_BYTES_MAX) {
		symbols->overflowed = true;
		return;
	}
	symbol = xcalloc(1, sizeof(*symbol) + kept * sizeof(*locations));
	symbol->count = kept;
	for (size_t i = 0; i < kept; i++) {
		const struct ktr_location *from = &locations[i + 1 < kept ? i : count - 1];

		symbol->locations[i] =
			(struct ktr_location){ keep_text(symbols, from->function),
					       keep_text(symbols, from->file), from->line };
	}
	symbols->name_bytes += symbol_bytes(kept) - symbol_bytes(old->count);
	free_symbol(map_put(&module->symbols, offset, symbol));
}

void symbols_copy(struct ktr_symbols *symbols, const struct ktr_symbols *from)
{
	for (size_t i = 0; i < from->modules.count; i++) {
		struct symbol_module *module =
			symbols_module(symbols, &from->modules.items[i]->module);

		map_for_each(&from->modules.items[i]->symbols, slot) {
			const struct ktr_symbol *symbol = slot->value;

			if (module && symbol->count)
				symbols_name(symbols, module, slot->key, symbol->locations,
					     symbol->count);
		}
	}
}

void bytes_add_module(byte_vector *out, const struct ktr_module *module)
{
	*vector_add(out) = module->type;
	bytes_add_text(out, module->id);
	bytes_add_text(out, module->path);
}

bool range_module(struct byte_range *range, struct ktr_module *module)
{
	uint8_t type;

	if (!range_take(range, &type, sizeof(type)))
		return false;
	module->type = type;
	module->id = range_text(range);
	module->path = range_text(range);
	module->name = module->path ? basename(module->path) : NULL;
	return module->id && module->path;
}

bool symbols_read_module(struct ktr_symbols *symbols, struct byte_range *range,
			 struct symbol_module **module)
{
	struct ktr_module read;

	if (!range_module(range, &read))
		return false;
	*module = read.type <= KTR_MODULE_JIT ? symbols_module(symbols, &read) : NULL;
	return true;
}
