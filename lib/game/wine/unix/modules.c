// SPDX-License-Identifier: MIT
#include "modules.h"

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) || defined(__i386__)

#ifdef __x86_64__
#define TEB_SEGMENT "%%gs"
#else
#define TEB_SEGMENT "%%fs"
#endif

/* Places in Windows's own structures, counted in pointers, which makes them alike in both widths.
 */
enum {
	TEB_SELF = 6,
	TEB_PEB = 12,
	PEB_LOADER = 3,
	MODULE_NEXT = 0,
	MODULE_BASE = 6,
	MODULE_PATH = 9,
	MODULE_NAME = 11,
};

/* These are in bytes. */
#define TEB_WOW64_OFFSET 0x180c
#define LOADER_LIST(word) (8 + (word))
#define HEADERS_AT 0x3c
#define EXPORTS_AT(word) ((word) == 8 ? 0x88 : 0x78)

struct exports {
	uint32_t unused[6], name_count, functions, names, ordinals;
};

static const char *pointer_at(const char *structure, size_t index, size_t word)
{
	uintptr_t value = 0;

	memcpy(&value, structure + index * word, word);
	return (const char *)value;
}

static const char *current_teb(void)
{
	const char *teb;

	__asm__("mov " TEB_SEGMENT ":%c1, %0" : "=r"(teb) : "i"(TEB_SELF * sizeof(void *)));
	return teb;
}

static struct modules modules_of(const char *teb, size_t word)
{
	const char *loader = pointer_at(pointer_at(teb, TEB_PEB, word), PEB_LOADER, word);

	return (struct modules){ loader ? loader + LOADER_LIST(word) : NULL, word };
}

struct modules native_modules(void)
{
	return modules_of(current_teb(), sizeof(void *));
}

struct modules program_modules(void)
{
	const char *teb = current_teb();
	int32_t offset = sizeof(void *) == 8 ? *(const int32_t *)(teb + TEB_WOW64_OFFSET) : 0;

	return offset ? modules_of(teb + offset, sizeof(uint32_t)) : native_modules();
}

/* The first if @module is the list itself, and NULL after the last. */
static const char *next_module(struct modules modules, const char *module)
{
	const char *next = module ? pointer_at(module, MODULE_NEXT, modules.word) : NULL;

	return next == modules.list ? NULL : next;
}

/* The field is a UNICODE_STRING: a size in bytes, and then a pointer. */
static bool starts_with(const char *module, size_t field, size_t word, const char *prefix)
{
	size_t length = *(const uint16_t *)(module + field * word) / sizeof(uint16_t);
	const uint16_t *text = (const void *)pointer_at(module, field + 1, word);

	for (size_t i = 0; prefix[i]; i++) {
		uint16_t letter = i < length ? text[i] : 0;

		if ((letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter) != prefix[i])
			return false;
	}
	return true;
}

bool program_is_in(struct modules modules, const char *folder)
{
	const char *program = next_module(modules, modules.list);

	return program && starts_with(program, MODULE_PATH, modules.word, folder);
}

static void *exported(const char *base, size_t word, const char *name)
{
	const char *headers = base + *(const uint32_t *)(base + HEADERS_AT);
	const struct exports *exports =
		(const void *)(base + *(const uint32_t *)(headers + EXPORTS_AT(word)));
	const uint32_t *functions = (const void *)(base + exports->functions);
	const uint32_t *names = (const void *)(base + exports->names);
	const uint16_t *ordinals = (const void *)(base + exports->ordinals);

	for (uint32_t i = 0; i < exports->name_count; i++)
		if (!strcmp(base + names[i], name))
			return (void *)(base + functions[ordinals[i]]);
	return NULL;
}

void *module_export(struct modules modules, const char *module, const char *function)
{
	for (const char *each = modules.list; (each = next_module(modules, each));)
		if (starts_with(each, MODULE_NAME, modules.word, module))
			return exported(pointer_at(each, MODULE_BASE, modules.word), modules.word,
					function);
	return NULL;
}

#endif
