// SPDX-License-Identifier: MIT
/*
 * The functions that a program or a library is linked to. ld.so writes the address of each into a
 * slot of the importer's, and we swap it there. That also puts us before an overlay that comes
 * earlier in LD_PRELOAD, which matters because MangoHud passes no call on to later preloads.
 */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "forks.h"
#include "opengl.h"

#if defined(__x86_64__)
enum {
	PLT_SLOT = R_X86_64_JUMP_SLOT,
	GOT_SLOT = R_X86_64_GLOB_DAT,
	POINTER = R_X86_64_64
};
#elif defined(__i386__)
enum {
	PLT_SLOT = R_386_JMP_SLOT,
	GOT_SLOT = R_386_GLOB_DAT,
	POINTER = R_386_32
};
#else
enum {
	PLT_SLOT = R_AARCH64_JUMP_SLOT,
	GOT_SLOT = R_AARCH64_GLOB_DAT,
	POINTER = R_AARCH64_ABS64
};
#endif

#ifdef __i386__
enum {
	TABLE = DT_REL,
	TABLE_SIZE = DT_RELSZ,
	RELATIVE_COUNT = DT_RELCOUNT
};
typedef Elf32_Rel relocation_t;
#define RELOCATION_TYPE ELF32_R_TYPE
#define RELOCATION_SYMBOL ELF32_R_SYM
#else
enum {
	TABLE = DT_RELA,
	TABLE_SIZE = DT_RELASZ,
	RELATIVE_COUNT = DT_RELACOUNT
};
typedef Elf64_Rela relocation_t;
#define RELOCATION_TYPE ELF64_R_TYPE
#define RELOCATION_SYMBOL ELF64_R_SYM
#endif

struct object {
	const struct dl_phdr_info *info;
	const ElfW(Dyn) * dynamic;
	const ElfW(Sym) * symbols;
	const char *names;
	void **got;
};

/* One pass over the loaded objects. The newest come last. */
struct pass {
	unsigned long long loads;
	size_t count, position;
	bool incomplete;
};

/* _dl_find_object(), from glibc 2.35 on. It knows an object only once that is relocated. */
static int (*find_object)(void *address, void *result);
static bool started;
/* The value of dlpi_adds up to which all is done. Guarded by the lock of dl_iterate_phdr(). */
static unsigned long long loads_done;

static const ElfW(Phdr) *
	segment_at(const struct object *object, uint32_t type, const void *address)
{
	for (int i = 0; i < object->info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->info->dlpi_phdr[i];
		uintptr_t offset = (uintptr_t)address - object->info->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == type && offset < segment->p_memsz)
			return segment;
	}
	return NULL;
}

static uintptr_t dynamic_value(const struct object *object, long tag)
{
	for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* ld.so has added the object's base, unless the dynamic section is read-only. */
static void *dynamic_address(const struct object *object, long tag)
{
	uintptr_t value = dynamic_value(object, tag);

	if (value && !(segment_at(object, PT_DYNAMIC, object->dynamic)->p_flags & PF_W))
		value += object->info->dlpi_addr;
	return (void *)value;
}

/* After relocating, ld.so makes the RELRO segment read-only, except for a last partial page. */
static void write_slot(const struct object *object, void **slot, void *value)
{
	const ElfW(Phdr) *relro = segment_at(object, PT_GNU_RELRO, slot);
	uintptr_t size = getauxval(AT_PAGESZ), page = (uintptr_t)slot & -size;
	bool sealed =
		relro && page + size <= object->info->dlpi_addr + relro->p_vaddr + relro->p_memsz;

	if (sealed && mprotect((void *)page, size, PROT_READ | PROT_WRITE))
		return;
	store_release(slot, value);
	if (sealed)
		mprotect((void *)page, size, PROT_READ);
}

static void swap_import(const struct object *object, const char *name, bool in_plt,
			const struct lazy_import *import)
{
	const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, import->slot);
	void *address, *swapped;
	bool unbound;

	if (!segment || !(segment->p_flags & PF_W) || (uintptr_t)import->slot % sizeof(void *))
		return;
	address = load_acquire(import->slot);
	unbound = in_plt && segment_at(object, PT_LOAD, address);
	if (!strcmp(name, "dlsym"))
		swapped = unbound || address == dlsym_of_overlay() ? dlsym_before_overlay : NULL;
	else
		swapped = unbound ? bind_lazily(name, import) : bind_address(name, address);
	if (swapped && swapped != address)
		write_slot(object, import->slot, swapped);
}

static void swap_imports(const struct object *object, const relocation_t *table, size_t first,
			 size_t size, bool of_plt)
{
	for (size_t i = first; table && i < size / sizeof(*table); i++) {
		const ElfW(Sym) *symbol = &object->symbols[RELOCATION_SYMBOL(table[i].r_info)];
		void **slot = (void **)(object->info->dlpi_addr + table[i].r_offset);
		uint32_t type = RELOCATION_TYPE(table[i].r_info);
		const char *name;

		if (of_plt ? type != PLT_SLOT : type != GOT_SLOT && type != POINTER)
			continue;
		if (symbol->st_shndx != SHN_UNDEF ||
		    (!of_plt && ELF32_ST_TYPE(symbol->st_info) != STT_FUNC))
			continue;
		name = object->names + symbol->st_name;
		if (is_of_interest(name) || (dlsym_of_overlay() && !strcmp(name, "dlsym")))
			swap_import(object, name, of_plt,
				    &(struct lazy_import){ slot, object->got, i });
	}
}

/* Returns false for an object that is still being loaded. */
static bool visit(const struct dl_phdr_info *info)
{
	struct object object = { info };
	uint64_t found[32];

	for (int i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			object.dynamic = (void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	if (!object.dynamic)
		return true;
	if (find_object && find_object((void *)object.dynamic, found))
		return false;
	object.symbols = dynamic_address(&object, DT_SYMTAB);
	object.names = dynamic_address(&object, DT_STRTAB);
	object.got = dynamic_address(&object, DT_PLTGOT);
	swap_imports(&object, dynamic_address(&object, TABLE),
		     dynamic_value(&object, RELATIVE_COUNT), dynamic_value(&object, TABLE_SIZE),
		     false);
	swap_imports(&object, dynamic_address(&object, DT_JMPREL), 0,
		     dynamic_value(&object, DT_PLTRELSZ), true);
	return true;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *pass)
{
	((struct pass *)pass)->count++;
	return 0;
}

static int visit_if_new(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct pass *pass = argument;

	if (pass->count - pass->position++ <= pass->loads && !visit(info))
		pass->incomplete = true;
	return 0;
}

/* A callback, so that no object comes or goes between the two inner passes. */
static int update_locked(struct dl_phdr_info *first, size_t size, void *unused)
{
	struct pass pass = { .loads = first->dlpi_adds - loads_done };

	if (!pass.loads)
		return 1;
	dl_iterate_phdr(count_object, &pass);
	dl_iterate_phdr(visit_if_new, &pass);
	if (!pass.incomplete)
		loads_done = first->dlpi_adds;
	return 1;
}

void imports_update(void)
{
	if (!load_acquire(&started) || !walk_begin())
		return;
	dl_iterate_phdr(update_locked, NULL);
	walk_end();
}

__attribute__((constructor(103))) static void imports_start(void)
{
	int saved = errno;

	if (!opengl_wanted())
		return;
	find_object = libc_dlsym(RTLD_DEFAULT, "_dl_find_object");
	if (!find_object)
		dlerror();
	dl_iterate_phdr(update_locked, NULL);
	store_release(&started, find_object != NULL);
	errno = saved;
}
