// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include <string.h>

#include "code/rules/fde.h"

#define MAX_ENTRY_SIZE                                                            \
	(64 << 10) /* an interpreter's loop with thousands of exits has a few KiB \
		    */

/* A section without a search table is read through once, which takes about 1 ms for each MiB. */
#define MAX_INDEXED_SIZE (32 << 20)
#define MAX_INDEXED_FDES (1 << 20) /* in all modules: 8 MiB */

struct eh_frame_hdr {
	uint8_t version;
	uint8_t pointer_encoding;
	uint8_t count_encoding;
	uint8_t table_encoding;
	int32_t pointer;
	uint32_t count;
};

struct table_row {
	int32_t function;
	int32_t fde;
};

struct entry_start {
	uint32_t length; /* of what follows it */
	uint32_t cie;
};

static bool append_entry(struct module *module, const struct segment *section, uint64_t at,
			 byte_vector *bytes, struct entry_start *start)
{
	size_t size;

	if (!file_read(&module->file, section->offset + at, start, sizeof(*start)))
		return false;
	size = sizeof(start->length) + start->length;
	if (size <= sizeof(*start) || size > MAX_ENTRY_SIZE || size > excess(section->size, at))
		return false;
	vector_reserve(bytes, bytes->count + size);
	if (!file_read(&module->file, section->offset + at, bytes->items + bytes->count, size))
		return false;
	/* The file may change between the two reads. */
	memcpy(bytes->items + bytes->count, start, sizeof(*start));
	bytes->count += size;
	return true;
}

/* The two sections differ only in how a CIE is marked and pointed at. */
static bool extract(struct module *module, const struct segment *section, bool debug, uint64_t at,
		    struct fde *fde)
{
	uint64_t pointer_at = offsetof(struct entry_start, cie);
	struct entry_start start;
	uint32_t pointer = 0;

	fde->bytes.count = 0;
	if (!file_read(&module->file, section->offset + at, &start, sizeof(start)) ||
	    !append_entry(module, section, debug ? start.cie : at + pointer_at - start.cie,
			  &fde->bytes, &start) ||
	    start.cie != (debug ? UINT32_MAX : 0))
		return false;
	fde->cie_size = fde->bytes.count;
	if (!append_entry(module, section, at, &fde->bytes, &start))
		return false;
	memcpy(fde->bytes.items + pointer_at, &pointer, sizeof(pointer));
	pointer = fde->cie_size + pointer_at;
	memcpy(fde->bytes.items + pointer, &pointer, sizeof(pointer));
	fde->address = section->address + at - fde->cie_size;
	fde->bias = debug ? module->image_base : 0;
	return true;
}

/* Every linker writes this one form. */
static bool read_table_header(struct module *module, struct eh_frame_hdr *header)
{
	return module->public.type == CODE_ELF && module->search_table.size >= sizeof(*header) &&
	       file_read(&module->file, module->search_table.offset, header, sizeof(*header)) &&
	       header->version == 1 &&
	       header->pointer_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
	       header->count_encoding == DW_EH_PE_udata4 &&
	       header->table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
}

static bool search_table(struct module *module, uint32_t count, uint64_t address, struct fde *fde)
{
	const struct segment *table = &module->search_table, *segment;
	uint64_t rows = table->offset + sizeof(struct eh_frame_hdr), low = 0, high = count;
	uint64_t found = 0;
	struct table_row row;

	while (low < high) {
		uint64_t middle = (low + high) / 2;

		if (!file_read(&module->file, rows + middle * sizeof(row), &row, sizeof(row)))
			return false;
		if (table->address + row.function <= address) {
			found = table->address + row.fde;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	segment = low ? module_segment(module, found) : NULL;
	return segment && extract(module, segment, false, found - segment->address, fde);
}

static int compare_entries(const void *a, const void *b)
{
	const struct fde_entry *left = a, *right = b;

	return ORDER(left->address, right->address);
}

/*
 * Takes each function's address to be in the section's usual encoding. With another, the search
 * finds the wrong FDE, and libdw then sees that it does not cover the address.
 */
static void build_index(struct module *module, struct cfi_section *section, bool debug)
{
	const struct segment *place = &section->place;
	struct {
		struct entry_start start;
		uint32_t function;
	} entry;

	section->indexed = true;
	if (place->size > MAX_INDEXED_SIZE)
		return;
	for (uint64_t at = 0; at + sizeof(entry) <= place->size;
	     at += sizeof(entry.start.length) + entry.start.length) {
		uint32_t base =
			debug ? -module->image_base : place->address + at + sizeof(entry.start);

		if (module->all->indexed_fdes == MAX_INDEXED_FDES ||
		    !file_read(&module->file, place->offset + at, &entry, sizeof(entry)))
			break;
		/* The linker leaves 0 in the FDE of a function that it has dropped. */
		if (!entry.start.length || entry.start.cie == (debug ? UINT32_MAX : 0) ||
		    !entry.function)
			continue;
		*vector_add(&section->index) = (struct fde_entry){ base + entry.function, at };
		module->all->indexed_fdes++;
	}
	vector_sort(&section->index, compare_entries);
}

static bool search_index(struct module *module, struct cfi_section *section, bool debug,
			 uint64_t address, struct fde *fde)
{
	size_t low = 0, high;

	if (!section->indexed)
		build_index(module, section, debug);
	for (high = section->index.count; low < high;) {
		size_t middle = (low + high) / 2;

		if (section->index.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low &&
	       extract(module, &section->place, debug, section->index.items[low - 1].at, fde);
}

bool fde_from_eh_frame(struct module *module, uint64_t address, struct fde *fde)
{
	struct eh_frame_hdr header;

	if (read_table_header(module, &header))
		return search_table(module, header.count, address, fde);
	return search_index(module, &module->eh_frame, false, address, fde);
}

bool fde_from_debug_frame(struct module *module, uint64_t address, struct fde *fde)
{
	return search_index(module, &module->debug_frame, true, address, fde);
}
