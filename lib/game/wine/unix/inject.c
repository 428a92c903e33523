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

#include "wine.h"

#if defined(__x86_64__) || defined(__i386__)

#ifdef __x86_64__
#define WINAPI __attribute__((ms_abi, force_align_arg_pointer))
#define TEB_SEGMENT "%%gs"
#define EXPORTS_AT 0x88
#else
#define WINAPI __attribute__((stdcall, force_align_arg_pointer))
#define TEB_SEGMENT "%%fs"
#define EXPORTS_AT 0x78
#endif

#define CURRENT_THREAD (-2L)

/* The beginnings of Windows's own structures. */
struct unicode_string {
	uint16_t size, room;
	const uint16_t *text;
};

struct module {
	struct module *next;
	void *links[5];
	const char *base;
	void *entry_point;
	uint32_t size;
	struct unicode_string path, name;
};

struct loader_data {
	uint32_t size, initialised;
	void *handle;
	struct module *first;
};

struct peb {
	void *flags, *mutant, *image;
	struct loader_data *loader;
};

struct teb {
	void *unused[12];
	struct peb *peb;
};

struct exports {
	uint32_t unused[6], name_count, functions, names, ordinals;
};

typedef int32_t WINAPI to_unicode_function(uint16_t *to, uint32_t room, uint32_t *size,
					   const char *from, uint32_t length);
typedef int32_t WINAPI load_function(const uint16_t *search, uint32_t flags,
				     const struct unicode_string *path, void **module);

static char dll_path[PATH_MAX];

static const struct teb *current_teb(void)
{
	const struct teb *teb;

	__asm__("mov " TEB_SEGMENT ":%c1, %0" : "=r"(teb) : "i"(6 * sizeof(void *)));
	return teb;
}

/* Whether this is the 64-bit side of a 32-bit program. */
static bool in_wow64(const struct teb *teb)
{
	return sizeof(void *) == 8 && *(const int32_t *)((const char *)teb + 0x180c);
}

/* @prefix is in lower case. */
static bool starts_with(const struct unicode_string *string, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++) {
		uint16_t letter = i < string->size / 2U ? string->text[i] : 0;

		if ((letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter) != prefix[i])
			return false;
	}
	return true;
}

static void *exported(const char *base, const char *name)
{
	const char *headers = base + *(const uint32_t *)(base + 0x3c);
	const struct exports *exports = (const void *)(base + *(uint32_t *)(headers + EXPORTS_AT));
	const uint32_t *functions = (const void *)(base + exports->functions);
	const uint32_t *names = (const void *)(base + exports->names);
	const uint16_t *ordinals = (const void *)(base + exports->ordinals);

	for (uint32_t i = 0; i < exports->name_count; i++)
		if (!strcmp(base + names[i], name))
			return (void *)(base + functions[ordinals[i]]);
	return NULL;
}

static void load_through(const char *ntdll)
{
	to_unicode_function *to_unicode = exported(ntdll, "RtlUTF8ToUnicodeN");
	load_function *load = exported(ntdll, "LdrLoadDll");
	static uint16_t text[PATH_MAX + 1];
	uint32_t size;
	void *module;

	if (to_unicode && load &&
	    !to_unicode(text, sizeof(text) - sizeof(*text), &size, dll_path, strlen(dll_path)))
		load(NULL, 0, &(struct unicode_string){ size, sizeof(text), text }, &module);
}

static void WINAPI load_dll(uintptr_t unused1, uintptr_t unused2, uintptr_t unused3)
{
	const struct teb *teb = current_teb();
	const struct loader_data *loader = teb->peb->loader;

	/* Wine's own services are no game. */
	if (in_wow64(teb) || starts_with(&loader->first->path, "c:\\windows\\"))
		return;
	for (const struct module *module = loader->first; (void *)module != &loader->first;
	     module = module->next) {
		if (starts_with(&module->name, "ntdll.dll")) {
			load_through(module->base);
			return;
		}
	}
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

/* It lies beside this library. */
static bool find_dll(void)
{
	static char folder[PATH_MAX];
	Dl_info self;

	if (!dladdr(dll_path, &self) || !realpath(self.dli_fname, folder))
		return false;
	*strrchr(folder, '/') = '\0';
	if (snprintf(dll_path, sizeof(dll_path), "\\\\?\\unix%s/katra.dll", folder) >= PATH_MAX ||
	    access(strchr(dll_path, '/'), R_OK))
		return false;
	for (char *at = dll_path; (at = strchr(at, '/'));)
		*at = '\\';
	return true;
}

void inject(void *queue_apc)
{
	if (wanted() && find_dll())
		queue_load(queue_apc);
}

#else

/* katra.dll is built for x86 only. */
void inject(void *queue_apc)
{
}

#endif
