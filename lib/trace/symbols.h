/* SPDX-License-Identifier: MIT */
/*
 * The modules of a trace, the addresses in them that its stacks mention, and what each address is
 * called. Its memory is bounded: what does not fit is left out. It is empty when zeroed.
 */
#ifndef KATRA_TRACE_SYMBOLS_H
#define KATRA_TRACE_SYMBOLS_H

#include "trace/bytes.h"
#include "trace/stack.h"
#include "util/map.h"

/* A trace has this property if more of its addresses could have been named. */
#define NAMES_UNFINISHED_PROPERTY "names_unfinished"

#define KTR_MODULES_MAX 8192
#define KTR_ID_MAX 128
#define KTR_NAME_MAX 1024

/* Of more functions at one address, the innermost and the one that holds them all are kept. */
#define KTR_INLINED_MAX 32

struct ktr_location {
	const char *function; /* either text may be NULL */
	const char *file;
	uint32_t line;
};

struct ktr_symbol {
	size_t count; /* 0 until it is named */
	struct ktr_location locations[]; /* each is inlined into the next */
};

struct symbol_module {
	struct ktr_module module;
	uint64_t key; /* its place in `modules`, from 1 */
	struct map symbols; /* struct ktr_symbol by offset */
};

struct ktr_symbols {
	VECTOR(struct symbol_module *) modules;
	struct map by_identity;
	struct map texts;
	size_t module_bytes;
	size_t addresses;
	size_t name_bytes;
	bool overflowed; /* something was left out */
};

void symbols_free(struct ktr_symbols *symbols);

/* Finds or adds it; NULL if there is no room. @module's name is not used. */
struct symbol_module *symbols_module(struct ktr_symbols *symbols, const struct ktr_module *module);

/* Adds an address without a name, unless it is there. */
void symbols_want(struct ktr_symbols *symbols, struct symbol_module *module, uint64_t offset);

/* Replaces the address's names with copies of these. An empty text counts as unknown. */
void symbols_name(struct ktr_symbols *symbols, struct symbol_module *module, uint64_t offset,
		  const struct ktr_location *locations, size_t count);

/* Adds every name of @from. */
void symbols_copy(struct ktr_symbols *symbols, const struct ktr_symbols *from);

/* NULL if it has no name. */
static inline const struct ktr_symbol *symbols_find(const struct symbol_module *module,
						    uint64_t offset)
{
	const struct ktr_symbol *symbol = map_get(&module->symbols, offset);

	return symbol && symbol->count ? symbol : NULL;
}

/* How chunks describe a module. Its texts point into @range. */
void bytes_add_module(byte_vector *out, const struct ktr_module *module);
bool range_module(struct byte_range *range, struct ktr_module *module);

/* Reads one into the table. It is NULL if there is no room, or if its type is unknown. */
bool symbols_read_module(struct ktr_symbols *symbols, struct byte_range *range,
			 struct symbol_module **module);

#endif
