// SPDX-License-Identifier: MIT
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>

#include "code/symbols/demangle.h"
#include "code/symbols/elf_names.h"

/* A fault brings in 64 KiB around it, so these come to about 8 MiB. */
#define SYMBOLS_BETWEEN_DROPS 300000
#define NAMES_BETWEEN_DROPS 128

#define MINI_DEBUG_INFO_MAX (32U << 20)

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			break;
	return section;
}

void elf_drop_pages(Elf *elf)
{
	size_t size;
	char *start = elf_rawfile(elf, &size);

	if (start)
		madvise(start, size, MADV_DONTNEED);
}

struct table {
	Elf *elf;
	bool mapped;
	size_t names; /* the section */
	size_t names_read;
};

static const char *name_of(struct table *table, const GElf_Sym *symbol)
{
	if (table->mapped && ++table->names_read % NAMES_BETWEEN_DROPS == 0)
		elf_drop_pages(table->elf);
	return elf_strptr(table->elf, table->names, symbol->st_name) ?: "";
}

/* Of the names of one function, this prefers `read` to `__libc_read`. */
static bool is_better(struct table *table, const GElf_Sym *symbol, const GElf_Sym *best)
{
	const char *a, *b;

	if (symbol->st_size != best->st_size)
		return !best->st_size || symbol->st_size < best->st_size;
	a = name_of(table, symbol);
	b = name_of(table, best);
	return (ORDER(strspn(a, "_"), strspn(b, "_")) ?:
			ORDER(GELF_ST_BIND(symbol->st_info) == STB_LOCAL, GELF_ST_BIND(best->st_info) == STB_LOCAL) ?:
			ORDER(strcspn(a, "@"), strcspn(b, "@"))) < 0;
}

static void read_table(struct job *job, struct table *table, Elf_Data *data)
{
	GElf_Sym *best = xcalloc(job->offsets.count, sizeof(*best)), symbol;

	for (int n = 0; gelf_getsym(data, n, &symbol); n++) {
		if (table->mapped && n % SYMBOLS_BETWEEN_DROPS == 0)
			elf_drop_pages(table->elf);
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
			continue;
		for (size_t i = job_first_at(job, symbol.st_value);
		     i < job->offsets.count &&
		     job->offsets.items[i] - symbol.st_value < symbol.st_size;
		     i++)
			if (!job->functions[i] && is_better(table, &symbol, &best[i]))
				best[i] = symbol;
	}
	for (size_t i = 0; i < job->offsets.count; i++) {
		const char *name;

		if (!best[i].st_size)
			continue;
		if (i && best[i - 1].st_size && best[i - 1].st_name == best[i].st_name) {
			job->functions[i] =
				job->functions[i - 1] ? xstrdup(job->functions[i - 1]) : NULL;
			continue;
		}
		name = name_of(table, &best[i]);
		job->functions[i] = *name ? plain_name(name) : NULL;
	}
	free(best);
}

static void read_tables(struct job *job, Elf *elf, bool mapped)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			read_table(job, &(struct table){ elf, mapped, header.sh_link },
				   elf_getdata(section, NULL));
}

static bool decompress(const Elf_Data *packed, byte_vector *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, UINT64_MAX, 0);

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && out->count < MINI_DEBUG_INFO_MAX) {
		vector_reserve(out, out->count + 1);
		stream.next_out = out->items + out->count;
		stream.avail_out = out->room - out->count;
		result = lzma_code(&stream, LZMA_FINISH);
		out->count = stream.total_out;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

/* Fedora and Android keep the symbols that .dynsym lacks in a small, compressed ELF file. */
static void read_mini_debug_info(struct job *job, Elf *elf)
{
	Elf_Data *packed = elf_getdata(elf_section_named(elf, ".gnu_debugdata"), NULL);
	byte_vector image = { 0 };

	if (packed && decompress(packed, &image)) {
		Elf *inner = elf_memory((char *)image.items, image.count);

		read_tables(job, inner, false);
		elf_end(inner);
	}
	free(image.items);
}

void elf_read_symbols(struct job *job, Elf *elf)
{
	read_tables(job, elf, true);
	read_mini_debug_info(job, elf);
}
