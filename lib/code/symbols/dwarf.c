// SPDX-License-Identifier: MIT
/* Walks each unit that has one of the addresses once, for all of its addresses together. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "code/symbols/demangle.h"
#include "code/symbols/elf_names.h"
#include "code/symbols/finder.h"

#define DEPTH_MAX 200
#define UNITS_BETWEEN_DROPS 32
#define DIES_BETWEEN_DROPS 100000

/* A function, or a copy of one that was inlined, which holds an address of the job. */
struct scope {
	Dwarf_Die die;
	const struct scope *caller;
	char *function;
};

struct walk {
	struct job *job;
	Elf *elf;
	size_t dies;
	size_t units; /* that have been looked at */
	VECTOR(size_t) indexes; /* of the addresses in the unit */
	const struct scope **innermost; /* for each address */
	bool *seen;
	VECTOR(struct scope *) scopes;
};

static Elf_Scn *info_section(Elf *elf)
{
	return elf_section_named(elf, ".debug_info") ?: elf_section_named(elf, ".zdebug_info");
}

bool elf_has_dwarf(Elf *elf)
{
	return info_section(elf);
}

/* Gives the job's addresses that lie in a DIE, one at a time. */
struct cursor {
	Dwarf_Die *die;
	ptrdiff_t next_range;
	Dwarf_Addr base, end;
	size_t index;
};

static bool next_address(const struct job *job, struct cursor *at)
{
	Dwarf_Addr start;

	at->index++;
	while (at->index >= job->offsets.count || job->offsets.items[at->index] >= at->end) {
		at->next_range = dwarf_ranges(at->die, at->next_range, &at->base, &start, &at->end);
		if (at->next_range <= 0)
			return false;
		/* Linkers put the code that they discard at 0 or 1. */
		at->index = start > 1 ? job_first_at(job, start) : job->offsets.count;
	}
	return true;
}

static char *function_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ?:
			dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
	char *demangled = name ? demangle(name) : NULL;

	name = dwarf_diename(die);
	return demangled || !name ? demangled : xstrdup(name);
}

/* Returns NULL if the DIE has none of the addresses. */
static const struct scope *enter(struct walk *walk, Dwarf_Die *die, const struct scope *caller)
{
	struct scope *scope = NULL;

	for (struct cursor at = { die }; next_address(walk->job, &at);) {
		if (walk->innermost[at.index] != caller)
			continue;
		if (!scope) {
			scope = xcalloc(1, sizeof(*scope));
			*scope = (struct scope){ *die, caller, function_of(die) };
			*vector_add(&walk->scopes) = scope;
		}
		walk->innermost[at.index] = scope;
	}
	return scope;
}

/* A function can be defined inside a class or another function, so nothing is skipped. */
static void walk_unit(struct walk *walk, Dwarf_Die *unit)
{
	struct {
		Dwarf_Die die;
		const struct scope *around;
	} levels[DEPTH_MAX] = { 0 }, *at = levels;

	if (dwarf_child(unit, &at->die))
		return;
	for (;;) {
		const struct scope *scope = at->around;
		int tag = dwarf_tag(&at->die);

		if (++walk->dies % DIES_BETWEEN_DROPS == 0)
			elf_drop_pages(walk->elf);
		if (tag == DW_TAG_subprogram)
			scope = enter(walk, &at->die, NULL);
		else if (tag == DW_TAG_inlined_subroutine && scope)
			scope = enter(walk, &at->die, scope);
		if (at + 1 < levels + DEPTH_MAX && !dwarf_child(&at->die, &at[1].die)) {
			(++at)->around = scope;
			continue;
		}
		for (; dwarf_siblingof(&at->die, &at->die); at--)
			if (at == levels)
				return;
	}
}

static Dwarf_Word number_of(const struct scope *scope, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Die die = scope->die;
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) ? otherwise : value;
}

static void reply(struct walk *walk, Dwarf_Die *unit, Dwarf_Files *files, size_t index)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, walk->job->offsets.items[index]);
	struct ktr_location locations[DEPTH_MAX] = { 0 }, *at = locations;
	int line = 0;

	dwarf_lineno(row, &line);
	*at = (struct ktr_location){ NULL, dwarf_linesrc(row, NULL, NULL), line };
	for (const struct scope *scope = walk->innermost[index]; scope; scope = scope->caller) {
		at->function = scope->function;
		if (!scope->caller)
			break;
		(++at)->line = number_of(scope, DW_AT_call_line, 0);
		at->file = dwarf_filesrc(files, number_of(scope, DW_AT_call_file, SIZE_MAX), NULL,
					 NULL);
	}
	/* The table has the name that callers use, and the namespace of a static function. */
	at->function = walk->job->functions[index] ?: at->function;
	if (at->function || at > locations)
		reply_name(walk->job, index, locations, at - locations + 1);
}

/* With split DWARF, @unit has the lines and @contents the functions. Returns whether it was read.
 */
static bool read_unit(struct walk *walk, Dwarf_Die *unit, Dwarf_CU *skeleton)
{
	Dwarf_Files *files = NULL;
	Dwarf_Die contents;
	uint8_t type;

	walk->indexes.count = 0;
	for (struct cursor at = { unit }; next_address(walk->job, &at);) {
		if (!walk->seen[at.index])
			*vector_add(&walk->indexes) = at.index;
		walk->seen[at.index] = true;
	}
	if (!walk->indexes.count)
		return false;
	if (dwarf_cu_info(skeleton, NULL, &type, NULL, &contents, NULL, NULL, NULL) ||
	    type != DW_UT_skeleton || !contents.addr)
		contents = *unit;
	walk_unit(walk, &contents);
	dwarf_getsrcfiles(unit, &files, NULL);
	for (size_t i = 0; i < walk->indexes.count; i++)
		reply(walk, unit, files, walk->indexes.items[i]);
	fflush(walk->job->out);
	while (walk->scopes.count) {
		struct scope *scope = walk->scopes.items[--walk->scopes.count];

		free(scope->function);
		free(scope);
	}
	memset(walk->innermost, 0, walk->job->offsets.count * sizeof(void *));
	return true;
}

static size_t memory_in_use(void)
{
#if __GLIBC_PREREQ(2, 33)
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
#else
	/* These wrap at 4 GiB, which is all that a namer may have. */
	struct mallinfo info = mallinfo();

	return (size_t)(unsigned int)info.uordblks + (unsigned int)info.hblkhd;
#endif
}

/* libdw frees nothing before dwarf_end(). Returns false if it stopped for that reason. */
static bool read_units(struct walk *walk, Dwarf *dwarf)
{
	size_t limit = memory_in_use() + walk->job->settings.memory / 4, count = 0;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		bool is_new = ++count > walk->units;
		bool read = is_new && die.addr && read_unit(walk, &die, unit);

		walk->units += is_new;
		if (read || count % UNITS_BETWEEN_DROPS == 0)
			elf_drop_pages(walk->elf);
		if ((read || (is_new && count % UNITS_BETWEEN_DROPS == 0)) &&
		    memory_in_use() > limit)
			return false;
	}
	return true;
}

/* libdw unpacks these whole, and if memory lacks it takes them to be absent. */
static uint64_t compressed_bytes(Elf *elf)
{
	uint64_t bytes = 0;
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getchdr(section, &header))
			bytes = add_capped(bytes, header.ch_size);
	return bytes;
}

/*
 * dwz moves what files have in common into one more. libdw would open it without a look at its id.
 * Returns false if it is needed and missing.
 */
static bool open_shared_part(struct job *job, Elf *elf, int fd, Dwarf **shared)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	const char *path;
	const void *id;
	ssize_t length = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id) : 0;

	if (length > 0)
		*shared = dwarf_begin(find_shared_dwarf(job, fd, path, id, length), DWARF_C_READ);
	dwarf_end(dwarf);
	return !length || *shared;
}

void dwarf_read_names(struct job *job, Elf *elf, int fd)
{
	struct walk walk = { job, elf };
	Dwarf *shared = NULL;

	if (compressed_bytes(elf) > job->settings.memory / 2) {
		reply_note(job,
			   "some names are missing, since the debug information of %s is too large",
			   job->module.name);
		job->unfinished = true;
		return;
	}
	if (!open_shared_part(job, elf, fd, &shared)) {
		reply_note(job, "%s gets no lines, since the file that dwz made for it is missing",
			   job->module.name);
		return;
	}
	walk.innermost = xcalloc(job->offsets.count, sizeof(void *));
	walk.seen = xcalloc(job->offsets.count, sizeof(*walk.seen));
	for (bool done = false; !done;) {
		Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

		if (dwarf && shared)
			dwarf_setalt(dwarf, shared);
		done = !dwarf || read_units(&walk, dwarf);
		dwarf_end(dwarf);
	}
	dwarf_end(shared);
	free(walk.indexes.items);
	free(walk.scopes.items);
	free(walk.innermost);
	free(walk.seen);
}
