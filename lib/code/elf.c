// SPDX-License-Identifier: MIT
/*
 * The few headers of an ELF file that unwinding needs. libelf would hold a descriptor for good, and
 * allocate for as many sections as a damaged header claims.
 */
#include <elf.h>
#include <string.h>

#include "code/module.h"

#define MAX_HEADERS 512 /* linked files have about 15 program headers and 40 sections */
#define MAX_NOTES 64

static enum unwind_abi abi_of(const Elf64_Ehdr *header)
{
	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		return header->e_machine == EM_386 ? UNWIND_I386 : UNWIND_ABIS;
	if (header->e_machine == EM_X86_64)
		return UNWIND_X86_64;
	return header->e_machine == EM_AARCH64 ? UNWIND_ARM64 : UNWIND_ABIS;
}

static bool read_file_header(struct module *module, Elf64_Ehdr *header)
{
	Elf32_Ehdr narrow;

	if (!file_read(&module->file, 0, header, sizeof(*header)) ||
	    header->e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	if (header->e_ident[EI_CLASS] != ELFCLASS32)
		return header->e_ident[EI_CLASS] == ELFCLASS64;
	memcpy(&narrow, header, sizeof(narrow));
	header->e_phoff = narrow.e_phoff;
	header->e_phnum = narrow.e_phnum;
	header->e_shoff = narrow.e_shoff;
	header->e_shnum = narrow.e_shnum;
	header->e_shstrndx = narrow.e_shstrndx;
	return true;
}

static bool read_program_header(struct module *module, const Elf64_Ehdr *header, size_t index,
				Elf64_Phdr *to)
{
	Elf32_Phdr from;

	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return file_read(&module->file, header->e_phoff + index * sizeof(*to), to,
				 sizeof(*to));
	if (!file_read(&module->file, header->e_phoff + index * sizeof(from), &from, sizeof(from)))
		return false;
	*to = (Elf64_Phdr){ .p_type = from.p_type,
			    .p_flags = from.p_flags,
			    .p_offset = from.p_offset,
			    .p_vaddr = from.p_vaddr,
			    .p_filesz = from.p_filesz,
			    .p_align = from.p_align };
	return true;
}

static bool read_section_header(struct module *module, const Elf64_Ehdr *header, size_t index,
				Elf64_Shdr *to)
{
	Elf32_Shdr from;

	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return file_read(&module->file, header->e_shoff + index * sizeof(*to), to,
				 sizeof(*to));
	if (!file_read(&module->file, header->e_shoff + index * sizeof(from), &from, sizeof(from)))
		return false;
	*to = (Elf64_Shdr){ .sh_name = from.sh_name,
			    .sh_type = from.sh_type,
			    .sh_flags = from.sh_flags,
			    .sh_addr = from.sh_addr,
			    .sh_offset = from.sh_offset,
			    .sh_size = from.sh_size };
	return true;
}

static void find_build_id(struct module *module, const Elf64_Phdr *notes)
{
	uint64_t align = notes->p_align == 8 ? 8 : 4, at = 0;
	unsigned char id[MAX_ID_BYTES];
	struct {
		Elf32_Nhdr header;
		char name[4];
	} note;

	for (int i = 0; i < MAX_NOTES && at < notes->p_filesz && !module->id[0]; i++) {
		if (!file_read(&module->file, notes->p_offset + at, &note, sizeof(note)))
			return;
		at = ALIGN_UP(at + sizeof(note.header) + note.header.n_namesz, align);
		if (note.header.n_type == NT_GNU_BUILD_ID && !memcmp(note.name, "GNU", 4) &&
		    note.header.n_descsz <= sizeof(id) &&
		    file_read(&module->file, notes->p_offset + at, id, note.header.n_descsz))
			module_append_id(module, id, note.header.n_descsz);
		at = ALIGN_UP(at + note.header.n_descsz, align);
	}
}

static void find_sections(struct module *module, const Elf64_Ehdr *header, struct segment *text)
{
	char name[sizeof(".debug_frame")];
	Elf64_Shdr names, section;

	if (!read_section_header(module, header, header->e_shstrndx, &names))
		return;
	for (size_t i = 0; i < MIN(header->e_shnum, MAX_HEADERS); i++) {
		struct segment place;

		if (!read_section_header(module, header, i, &section))
			return;
		if (section.sh_type == SHT_NOBITS || section.sh_flags & SHF_COMPRESSED ||
		    !file_read(&module->file, names.sh_offset + section.sh_name, name,
			       sizeof(name)))
			continue;
		place = (struct segment){ section.sh_addr, section.sh_offset, section.sh_size };
		if (!strncmp(name, ".debug_frame", sizeof(name)))
			module->debug_frame.place = place;
		else if (!strncmp(name, ".eh_frame", sizeof(name)))
			module->eh_frame.place = place;
		else if (!strncmp(name, ".text", sizeof(name)) && !text->size)
			*text = place;
	}
}

bool elf_read_headers(struct module *module)
{
	struct segment text = {};
	Elf64_Ehdr header;
	Elf64_Phdr program;

	if (!read_file_header(module, &header))
		return false;
	module->abi = abi_of(&header);
	for (size_t i = 0; i < MIN(header.e_phnum, MAX_HEADERS); i++) {
		struct segment place;

		if (!read_program_header(module, &header, i, &program))
			return false;
		place = (struct segment){ program.p_vaddr, program.p_offset, program.p_filesz,
					  program.p_flags & PF_X };
		if (program.p_type == PT_LOAD && module->segments.count < MAX_SEGMENTS)
			*vector_add(&module->segments) = place;
		else if (program.p_type == PT_GNU_EH_FRAME)
			module->search_table = place;
		else if (program.p_type == PT_NOTE)
			find_build_id(module, &program);
	}
	find_sections(module, &header, &text);
	if (!module->id[0])
		module_hash_code(module, &text);
	return module->segments.count;
}
