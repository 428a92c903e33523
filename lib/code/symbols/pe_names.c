// SPDX-License-Identifier: MIT
/* Neither table says where a function ends, so something else must show that it covers an address.
 */
#include "code/symbols/pe_names.h"

#include <string.h>

#include "code/pe.h"
#include "code/symbols/demangle.h"

#define CLASS_EXTERNAL 2
#define CLASS_STATIC 3
#define TYPE_FUNCTION 0x20
#define EXPORTS_MAX 65536 /* an ordinal has 16 bits */

struct coff_symbol {
	union {
		char text[8];
		uint32_t place[2]; /* 0, and where in the strings a longer one is */
	} name;
	uint32_t value;
	uint16_t section;
	uint16_t type;
	uint8_t class;
	uint8_t more; /* records that belong to it */
} __attribute__((packed));

/* The last symbol at or before an address. */
struct nearest {
	uint64_t address;
	struct coff_symbol symbol;
};

static bool read_text(struct module *module, uint64_t offset, char text[KTR_NAME_MAX])
{
	size_t length = MIN(excess(module->file.status.st_size, offset), KTR_NAME_MAX - 1);

	text[length] = 0;
	return file_read(&module->file, offset, text, length) && *text;
}

static char *name_of_symbol(struct module *module, const struct coff_symbol *symbol)
{
	const struct segment *table = &module->coff_symbols;
	char text[KTR_NAME_MAX] = "", *name = text;

	if (symbol->name.place[0])
		memcpy(text, symbol->name.text, sizeof(symbol->name.text));
	else if (!read_text(module, table->offset + table->size + symbol->name.place[1], text))
		return NULL;
	/* 32-bit code has _cdecl, _stdcall@4 and @fastcall@4. */
	name += module->abi == UNWIND_I386 && (*name == '_' || *name == '@');
	return *name && *name != '.' ? plain_name(name) : NULL;
}

/*
 * Each object file's part of a section has a symbol too. It is no function, but it ends the one
 * before. Labels within functions, which some assemblers leave, are neither.
 */
static int rank_of(const struct coff_symbol *symbol)
{
	if (symbol->type == TYPE_FUNCTION)
		return symbol->class == CLASS_EXTERNAL ? 4 : 3;
	if (symbol->class == CLASS_EXTERNAL)
		return 2;
	return symbol->class == CLASS_STATIC && symbol->more;
}

/* Returns whether any function is static: `strip -x` leaves only the others. */
static bool find_nearest(const struct job *job, struct module *module, struct nearest *nearest)
{
	const struct segment *table = &module->coff_symbols;
	struct coff_symbol symbol;
	bool has_statics = false;

	for (uint64_t at = 0; at < table->size &&
			      file_read(&module->file, table->offset + at, &symbol, sizeof(symbol));
	     at += (1 + symbol.more) * sizeof(symbol)) {
		uint64_t address;
		size_t i;

		if (!symbol.section || symbol.section > module->section_addresses.count ||
		    !rank_of(&symbol))
			continue;
		has_statics |= symbol.type == TYPE_FUNCTION && symbol.class == CLASS_STATIC;
		address = (uint64_t)module->section_addresses.items[symbol.section - 1] +
			  symbol.value;
		i = job_first_at(job, address);
		if (i < job->offsets.count &&
		    (ORDER(address, nearest[i].address) ?:
			     rank_of(&symbol) - rank_of(&nearest[i].symbol)) > 0)
			nearest[i] = (struct nearest){ address, symbol };
	}
	for (size_t i = 1; i < job->offsets.count; i++)
		if (!nearest[i].address)
			nearest[i] = nearest[i - 1];
	return has_statics;
}

/* A debug file has the sections' addresses, though not their contents. */
static bool in_one_section(const struct module *module, uint64_t low, uint64_t high)
{
	for (size_t i = 0; i < module->section_addresses.count; i++)
		if (module->section_addresses.items[i] > low &&
		    module->section_addresses.items[i] <= high)
			return false;
	return high < module->image_size;
}

bool pe_read_symbols(struct job *job, struct module *module)
{
	struct nearest *nearest = xcalloc(job->offsets.count, sizeof(*nearest));
	bool whole = find_nearest(job, module, nearest);

	for (size_t i = 0; i < job->offsets.count; i++) {
		uint64_t offset = job->offsets.items[i],
			 start = pdata_function_start(module, offset);
		uint64_t address = nearest[i].address;
		bool covers = start ? address == start || (whole && address > start) :
				      whole && !pdata_function_start(module, address);

		if (!job->functions[i] && covers && rank_of(&nearest[i].symbol) > 1 &&
		    in_one_section(module, address, offset))
			job->functions[i] = name_of_symbol(module, &nearest[i].symbol);
	}
	free(nearest);
	return whole;
}

/* The address of each export's name, by the export's own. */
static void list_exports(struct module *module, struct map *names)
{
	struct pe_exports exports;

	if (!module->exports.size ||
	    !module_read(module, module->exports.address, &exports, sizeof(exports)))
		return;
	for (uint64_t i = 0; i < MIN(exports.name_count, EXPORTS_MAX); i++) {
		uint32_t address, name, *known;
		uint16_t ordinal;

		if (!module_read(module, exports.names + i * 4, &name, sizeof(name)) ||
		    !module_read(module, exports.ordinals + i * 2, &ordinal, sizeof(ordinal)) ||
		    !module_read(module, exports.addresses + ordinal * 4ULL, &address,
				 sizeof(address)))
			return;
		known = map_get_or_add(names, address, sizeof(*known));
		*known = *known ?: name;
	}
}

void pe_read_exports(struct job *job, struct module *module)
{
	char text[KTR_NAME_MAX];
	struct map names = { 0 };

	list_exports(module, &names);
	for (size_t i = 0; names.count && i < job->offsets.count; i++) {
		uint64_t offset = job->offsets.items[i];
		const uint32_t *name =
			map_get(&names, pdata_function_start(module, offset) ?: offset);
		const struct segment *section = name ? module_segment(module, *name) : NULL;

		if (!job->functions[i] && section &&
		    read_text(module, section->offset + (*name - section->address), text))
			job->functions[i] = plain_name(text);
	}
	map_clear(&names, free);
}
