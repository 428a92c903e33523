// SPDX-License-Identifier: MIT
/*
 * Loads katra.dll into a Windows program, touching neither its folder nor its prefix. An APC that
 * is queued while the process starts runs on the Windows side, once the program's imports are
 * loaded and before its entry point.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <katra/shared.h>

#include "modules.h"
#include "wine.h"

#if defined(__x86_64__) || defined(__i386__)

#ifdef __x86_64__
#define WINAPI __attribute__((ms_abi, force_align_arg_pointer))
#else
#define WINAPI __attribute__((stdcall, force_align_arg_pointer))
#endif

#define CURRENT_PROCESS (-1L)
#define CURRENT_THREAD (-2L)
#define MEM_COMMIT_RESERVE 0x3000
#define PAGE_READWRITE 4
#define BELOW_2_GIB 0x7fffffff
#define UNIX_ROOT "\\\\?\\unix"

struct unicode_string {
	uint16_t size, room;
	const uint16_t *text;
};

typedef int32_t WINAPI to_unicode_function(uint16_t *to, uint32_t room, uint32_t *size,
					   const char *from, uint32_t length);
typedef int32_t WINAPI load_function(const uint16_t *search, uint32_t flags,
				     const struct unicode_string *path, void **module);
typedef int32_t WINAPI allocate_function(long process, void **address, uintptr_t mask, size_t *size,
					 uint32_t type, uint32_t protection);
typedef int32_t WINAPI queue_function(long thread, void *routine, uint64_t first, uint64_t second,
				      uint64_t third);

/* Where this library is: PREFIX/lib/katra or PREFIX/lib32/katra. */
static char own_folder[PATH_MAX];

/* The path of the katra.dll for programs of that width, as Windows spells it. */
static bool find_dll(size_t word, struct unicode_string *path)
{
	to_unicode_function *to_unicode =
		module_export(native_modules(), "ntdll.dll", "RtlUTF8ToUnicodeN");
	static char found[PATH_MAX],
		name[PATH_MAX + sizeof(UNIX_ROOT "/../../lib32/katra/katra.dll")];
	static uint16_t text[sizeof(name)];
	uint32_t size;

	snprintf(name, sizeof(name), "%s%s/katra.dll", own_folder,
		 word == sizeof(void *) ? "" : "/../../lib32/katra");
	if (!to_unicode || !realpath(name, found) || access(found, R_OK))
		return false;
	snprintf(name, sizeof(name), UNIX_ROOT "%s", found);
	for (char *at = name; (at = strchr(at, '/'));)
		*at = '\\';
	if (to_unicode(text, sizeof(text) - sizeof(*text), &size, name, strlen(name)))
		return false;
	*path = (struct unicode_string){ size, sizeof(text), text };
	return true;
}

static void load_directly(const struct unicode_string *path)
{
	load_function *load = module_export(native_modules(), "ntdll.dll", "LdrLoadDll");
	void *module;

	if (load)
		load(NULL, 0, path, &module);
}

/*
 * 32-bit code cannot be called from here, but it can be given a further APC. Wow64ApcRoutine()
 * takes the function in the upper half of its first argument, and passes it three, which is just
 * what LoadLibraryExW() has. The path must be in memory that the function can reach.
 */
static void load_through_wow64(struct modules program, const struct unicode_string *path)
{
	struct modules native = native_modules();
	allocate_function *allocate = module_export(native, "ntdll.dll", "NtAllocateVirtualMemory");
	queue_function *queue = module_export(native, "ntdll.dll", "NtQueueApcThread");
	void *routine = module_export(native, "wow64.dll", "Wow64ApcRoutine");
	uint64_t load = (uintptr_t)module_export(program, "kernelbase.dll", "LoadLibraryExW");
	size_t size = path->size + sizeof(*path->text);
	void *copy = NULL;

	if (!allocate || !queue || !routine || !load ||
	    allocate(CURRENT_PROCESS, &copy, BELOW_2_GIB, &size, MEM_COMMIT_RESERVE,
		     PAGE_READWRITE))
		return;
	memcpy(copy, path->text, path->size);
	queue(CURRENT_THREAD, routine, load << 32 | (uintptr_t)copy, 0, 0);
}

static void WINAPI load_dll(uintptr_t unused1, uintptr_t unused2, uintptr_t unused3)
{
	struct modules program = program_modules();
	struct unicode_string path;

	/* Wine's own services are no game. */
	if (program_is_in(program, "c:\\windows\\") || !find_dll(program.word, &path))
		return;
	if (program.word == sizeof(void *))
		load_directly(&path);
	else
		load_through_wow64(program, &path);
}

/* ntdll.so has the Windows calling convention in older releases, and the Unix one in newer. */
static void queue_load(void *queue_apc)
{
#ifdef __x86_64__
	/* The first two arguments in the registers of both; then the other convention's stack. */
	((int (*)(long, ...))queue_apc)(CURRENT_THREAD, load_dll, load_dll, CURRENT_THREAD, 0L, 0L,
					0L, 0L, 0L, 0L, 0L);
#else
	void *apc = load_dll;

	__asm__ volatile("mov %%esp, %%esi; and $-16, %%esp; sub $12, %%esp;"
			 "push $0; push $0; push $0; push %1; push %2; call *%0; mov %%esi, %%esp"
			 : "+a"(queue_apc), "+d"(apc)
			 : "i"(CURRENT_THREAD)
			 : "ecx", "esi", "memory", "cc");
#endif
}

/* The environment counts too, for a game that starts idle or paused. */
static bool wanted(void)
{
	const char *groups = getenv(KATRA_ENV_GROUPS);

	return katra_group_enabled(KATRA_GROUP_D3D12) || (groups && strstr(groups, "d3d12"));
}

void inject(void *queue_apc)
{
	Dl_info self;

	if (!wanted() || !dladdr(own_folder, &self) || !realpath(self.dli_fname, own_folder))
		return;
	*strrchr(own_folder, '/') = '\0';
	queue_load(queue_apc);
}

#else

/* katra.dll is built for x86 only. */
void inject(void *queue_apc)
{
}

#endif
