// SPDX-License-Identifier: MIT
/* The headers of a Windows program or DLL. */
#include <stdio.h>
#include <string.h>

#include "code/pe.h"

static struct segment directory(const struct pe_directories *directories, uint32_t index)
{
	if (index >= directories->count)
		return (struct segment){};
	return (struct segment){ .address = directories->entries[index].address,
				 .size = directories->entries[index].size };
}

static bool find_pdb_id(struct module *module, struct segment debug)
{
	struct pe_debug_entry entry;
	struct codeview record;
	size_t at;

	for (size_t i = 0; i < MIN(debug.size / sizeof(entry), MAX_DEBUG_ENTRIES); i++) {
		if (!module_read(module, debug.address + i * sizeof(entry), &entry, sizeof(entry)))
			return false;
		if (entry.type != DEBUG_CODEVIEW || entry.size < sizeof(record) ||
		    !(module_read(module, entry.address, &record, sizeof(record)) ||
		      file_read(&module->file, entry.offset, &record, sizeof(record))) ||
		    memcmp(record.signature, "RSDS", 4) != 0)
			continue;
		snprintf(module->id, sizeof(module->id), "%08x%04x%04x", record.guid_long,
			 record.guid_shorts[0], record.guid_shorts[1]);
		module_append_id(module, record.guid_bytes, sizeof(record.guid_bytes));
		at = strlen(module->id);
		snprintf(module->id + at, sizeof(module->id) - at, "%x", record.age);
		module->pdb_path =
			(struct segment){ .offset = (uint64_t)entry.offset + sizeof(record),
					  .size = entry.size - sizeof(record) };
		return true;
	}
	return false;
}

/* The last of them may end with the file. */
static bool read_long_name(struct code_file *file, uint64_t offset, char *name, size_t size)
{
	return file_read(file, offset, name, MIN(size, excess(file->status.st_size, offset)));
}

static void add_section(struct module *module, const struct pe_header *header,
			const struct pe_section *section)
{
	uint64_t strings = header->symbols_at + (uint64_t)header->symbols * SYMBOL_SIZE;
	struct segment place = { section->address, section->offset, section->file_size,
				 section->flags & SECTION_EXECUTABLE };
	char name[sizeof(".gnu_debuglink")] = "";

	*vector_add(&module->section_addresses) = section->address;
	if (!place.size)
		return;
	if (section->memory_size)
		place.size = MIN(place.size, section->memory_size);
	*vector_add(&module->segments) = place;
	module->header_span = MIN(module->header_span, section->address);

	memcpy(name, section->name, sizeof(section->name));
	if (name[0] == '/' && !read_long_name(&module->file, strings + strtoul(name + 1, NULL, 10),
					      name, sizeof(name)))
		return;
	/* Stripping cuts a name to eight characters. */
	if (!strncmp(name, ".eh_frame", sizeof(section->name)))
		module->eh_frame.place = place;
	else if (!strncmp(name, ".debug_frame", sizeof(name)))
		module->debug_frame.place = place;
	else if (!strncmp(name, ".debug_info", sizeof(name)))
		module->has_dwarf = true;
	else if (!strncmp(name, ".gnu_debuglink", sizeof(name)))
		module->debug_link = place;
	/* Steam's DRM wrapper, which decrypts .text as the game starts. */
	else if (!strncmp(name, ".bind", sizeof(name)))
		module->encrypted = true;
}

bool pe_read_headers(struct module *module)
{
	struct code_file *file = &module->file;
	struct pe_directories directories;
	struct pe_section section;
	struct pe_header header;
	uint64_t optional;
	uint32_t start;
	bool wide;

	if (!file_read(file, PE_HEADER_POINTER, &start, sizeof(start)) ||
	    !file_read(file, start, &header, sizeof(header)) ||
	    memcmp(header.signature, "PE\0", 4) != 0)
		return false;
	wide = header.machine == MACHINE_AMD64 && header.magic == MAGIC_PE32_PLUS;
	if (!wide && (header.machine != MACHINE_I386 || header.magic != MAGIC_PE32))
		return false;
	optional = (uint64_t)start + offsetof(struct pe_header, magic);
	if (!file_read(file, optional + (wide ? DIRECTORIES_AT_PE32_PLUS : DIRECTORIES_AT_PE32),
		       &directories, sizeof(directories)))
		return false;
	module->abi = wide ? UNWIND_X86_64 : UNWIND_I386;
	module->image_base = wide ? header.base64 : header.base32;
	module->image_size = header.image_size;
	module->header_span = header.image_size;
	module->coff_symbols = (struct segment){ .offset = header.symbols_at,
						 .size = (uint64_t)header.symbols * SYMBOL_SIZE };
	module->exports = directory(&directories, DIRECTORY_EXPORTS);
	if (wide)
		module->search_table = directory(&directories, DIRECTORY_EXCEPTIONS);
	for (size_t i = 0; i < MIN(header.sections, MAX_SEGMENTS); i++) {
		if (!file_read(file, optional + header.optional_size + i * sizeof(section),
			       &section, sizeof(section)))
			return false;
		add_section(module, &header, &section);
	}
	if (find_pdb_id(module, directory(&directories, DIRECTORY_DEBUG)))
		return true;
	/* Stripping changes the timestamp and the size, by which Windows would know it. */
	for (size_t i = 0; i < module->segments.count; i++) {
		if (module->segments.items[i].executable) {
			module_hash_code(module, &module->segments.items[i]);
			break;
		}
	}
	return true;
}

/* Orders the export's name against @wanted. One that cannot be read comes after it. */
static int compare_export(struct module *module, const struct pe_exports *exports, uint64_t index,
			  const char *wanted)
{
	size_t length = strlen(wanted) + 1;
	uint32_t address;
	char name[32];

	if (length > sizeof(name) ||
	    !module_read(module, exports->names + index * 4, &address, sizeof(address)) ||
	    !module_read(module, address, name, length))
		return 1;
	return memcmp(name, wanted, length);
}

uint32_t pe_find_export(struct module *module, const char *wanted)
{
	struct pe_exports exports;
	uint64_t low = 0, high;
	uint32_t address;
	uint16_t ordinal;

	if (!module_read(module, module->exports.address, &exports, sizeof(exports)))
		return 0;
	for (high = exports.name_count; low < high;) {
		uint64_t middle = (low + high) / 2;

		if (compare_export(module, &exports, middle, wanted) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low >= exports.name_count || compare_export(module, &exports, low, wanted) ||
	    !module_read(module, exports.ordinals + low * 2, &ordinal, sizeof(ordinal)) ||
	    !module_read(module, exports.addresses + ordinal * 4ULL, &address, sizeof(address)))
		return 0;
	return address;
}
