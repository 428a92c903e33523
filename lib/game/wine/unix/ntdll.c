// SPDX-License-Identifier: MIT
/* Finding ntdll.so, the core of Wine's Unix side, which Wine's loader opens after we are loaded. */
#include <dlfcn.h>
#include <link.h>

#include "wine.h"

static uintptr_t code_start, code_size;

static int find_code(struct dl_phdr_info *object, size_t size, void *function)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && (uintptr_t)function - start < segment->p_memsz) {
			code_start = start;
			code_size = segment->p_memsz;
			return 1;
		}
	}
	return 0;
}

/* First called at the process's second request, with one thread and no signal handler running. */
void ntdll_meet(void)
{
	static bool met;
	void *ntdll, *queue_apc;
	int saved = errno;

	if (likely(met))
		return;
	met = true;
	ntdll = dlopen("ntdll.so", RTLD_NOW | RTLD_NOLOAD);
	queue_apc = ntdll ? dlsym(ntdll, "NtQueueApcThread") : NULL;
	if (queue_apc) {
		dl_iterate_phdr(find_code, queue_apc);
		inject(queue_apc);
	}
	errno = saved;
}

bool in_ntdll(const void *code)
{
	return (uintptr_t)code - code_start < code_size;
}
