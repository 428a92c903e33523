// SPDX-License-Identifier: MIT
/*
 * Lookups by dlsym(). Those of a function of interest are answered here. All others, and all that
 * fail, reach the next dlsym() as if they had come straight from the caller.
 */
#include <dlfcn.h>
#include <link.h>

#include "opengl.h"

typedef void *dlsym_function(void *handle, const char *name);

static THREAD_LOCAL void *answer;

static void *give_answer(void *handle, const char *name)
{
	return answer;
}

/* Not among the other real functions: an allocator may call dlsym() before it can serve those. */
static dlsym_function *next_dlsym(void)
{
	static dlsym_function *next;

	if (unlikely(!load_acquire(&next)))
		store_release(&next, libc_dlsym(RTLD_NEXT, "dlsym"));
	return next;
}

static struct link_map *object_at(const void *address)
{
	struct link_map *object;
	Dl_info info;

	return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

static bool in_main_program(const void *address)
{
	const struct link_map *object = object_at(address);

	return object && !object->l_prev;
}

static dlsym_function *overlay;

void *dlsym_of_overlay(void)
{
	return overlay;
}

/* A program that takes the address of dlsym() may show its own PLT entry here. */
__attribute__((constructor(102))) static void find_overlay(void)
{
	void *first = libc_dlsym(RTLD_DEFAULT, "dlsym");

	if (object_holding(first) != object_holding(find_overlay) && !in_main_program(first))
		overlay = first;
}

static bool is_variable(const void *address)
{
	const ElfW(Sym) * symbol;
	Dl_info info;

	return dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	       ELF32_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

/* For a library opened with RTLD_LOCAL, RTLD_DEFAULT goes on to the libraries that it needs. */
static void *find_in_needed(dlsym_function *next, const char *name, const void *caller)
{
	const struct link_map *object = object_at(caller);
	void *handle, *address;

	handle = object && object->l_prev ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	if (!handle)
		return NULL;
	address = next(handle, name);
	dlclose(handle);
	return address;
}

/* What @next would give to @caller, or NULL if only @next can tell. */
static void *find(dlsym_function *next, void *handle, const char *name, const void *caller)
{
	void *address;

	if (handle == RTLD_DEFAULT)
		return next(handle, name) ?: find_in_needed(next, name, caller);
	if (handle != RTLD_NEXT)
		return next(handle, name);
	/* A library that asks for the next is an overlay, and is called through a stub itself. */
	address = in_main_program(caller) ? next(RTLD_DEFAULT, name) : NULL;
	return in_main_program(address) ? NULL : address;
}

void *dlsym_choose(void *handle, const char *name, const void *caller, bool before_overlay)
{
	dlsym_function *next = before_overlay ? overlay : next_dlsym();
	int saved = errno;
	void *address;

	/* This is how a program enters a library that it has just opened. */
	if (handle != RTLD_NEXT)
		imports_update();
	address = is_of_interest(name) ? find(next, handle, name, caller) : NULL;
	if (address && !is_variable(address)) {
		answer = bind_address(name, address);
		next = give_answer;
	}
	errno = saved;
	return next;
}
