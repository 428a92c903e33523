// SPDX-License-Identifier: MIT
/*
 * Hooks exported functions in whichever DLL the game loads: in its export table for look-ups to
 * come, and in the import tables that are already bound. No code is overwritten.
 */
#include "dll.h"

#define ALLOCATION_GRANULE 0x10000
#define DLL_LOADED 1

struct dll_notice {
	ULONG flags;
	const UNICODE_STRING *path, *name;
	char *base;
	ULONG size;
};

typedef void CALLBACK dll_listener(ULONG reason, const struct dll_notice *notice, void *context);
typedef NTSTATUS WINAPI listen_function(ULONG flags, dll_listener *listener, void *context,
					void **cookie);

static struct function *const *const lists[] = { device_functions, dxgi_functions, file_functions,
						 fence_functions };
static struct function *functions[16];
static size_t function_count;
static char *own_base;

static const IMAGE_OPTIONAL_HEADER *header_of(const char *base)
{
	const IMAGE_NT_HEADERS *headers =
		(const void *)(base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew);

	return &headers->OptionalHeader;
}

static void *directory_of(char *base, unsigned int index)
{
	const IMAGE_OPTIONAL_HEADER *header = header_of(base);

	if (header->Magic != IMAGE_NT_OPTIONAL_HDR_MAGIC || index >= header->NumberOfRvaAndSizes ||
	    !header->DataDirectory[index].VirtualAddress)
		return NULL;
	return base + header->DataDirectory[index].VirtualAddress;
}

/* An export is a 32-bit offset from its module, so a hook farther away needs a jump nearby. */
static char *within_reach(char *base, void *hook)
{
	unsigned char jump[14] = { 0xff, 0x25 };
	uintptr_t at = (ID(base) + header_of(base)->SizeOfImage) & -ALLOCATION_GRANULE;
	char *page = NULL;
	DWORD old;

	if (sizeof(void *) == 4 || (uint64_t)(ID(hook) - ID(base)) <= INT32_MAX)
		return hook;
	while (!page && (at += ALLOCATION_GRANULE) - ID(base) < INT32_MAX)
		page = VirtualAlloc((void *)at, sizeof(jump), MEM_RESERVE | MEM_COMMIT,
				    PAGE_READWRITE);
	if (!page)
		return NULL;
	memcpy(jump + 6, &hook, sizeof(hook));
	memcpy(page, jump, sizeof(jump));
	return VirtualProtect(page, sizeof(jump), PAGE_EXECUTE_READ, &old) ? page : NULL;
}

static bool same_text(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

static void patch_export(char *base, const struct function *function)
{
	const IMAGE_EXPORT_DIRECTORY *exports = directory_of(base, IMAGE_DIRECTORY_ENTRY_EXPORT);
	const DWORD *names = (const void *)(base + exports->AddressOfNames);
	const WORD *ordinals = (const void *)(base + exports->AddressOfNameOrdinals);
	DWORD *addresses = (void *)(base + exports->AddressOfFunctions);
	char *target = within_reach(base, function->hook);
	DWORD offset = ID(target) - ID(base);

	for (DWORD i = 0; target && i < exports->NumberOfNames; i++)
		if (same_text(base + names[i], function->name))
			write_protected(&addresses[ordinals[i]], &offset, sizeof(offset));
}

static void patch_exports(char *base, const WCHAR *path)
{
	const WCHAR *name = path;

	while (*path)
		if (*path++ == L'\\')
			name = path;
	for (size_t i = 0; i < function_count; i++) {
		struct function *function = functions[i];

		if (function->module ||
		    CompareStringOrdinal(name, -1, function->dll, -1, TRUE) != CSTR_EQUAL)
			continue;
		function->original = GetProcAddress((HMODULE)base, function->name);
		if (function->original) {
			function->module = (HMODULE)base;
			patch_export(base, function);
		}
	}
}

static void patch_import(void **slot)
{
	for (size_t i = 0; i < function_count; i++)
		if (functions[i]->module && *slot == functions[i]->original)
			write_protected(slot, &functions[i]->hook, sizeof(*slot));
}

static void patch_imports(char *base)
{
	const IMAGE_IMPORT_DESCRIPTOR *import = directory_of(base, IMAGE_DIRECTORY_ENTRY_IMPORT);

	if (base == own_base)
		return;
	for (; import && import->Name && import->FirstThunk; import++)
		for (void **slot = (void **)(base + import->FirstThunk); *slot; slot++)
			patch_import(slot);
}

static void CALLBACK dll_changed(ULONG reason, const struct dll_notice *notice, void *context)
{
	DWORD error = GetLastError();

	if (reason == DLL_LOADED) {
		patch_exports(notice->base, notice->path->Buffer);
		patch_imports(notice->base);
	} else {
		for (size_t i = 0; i < function_count; i++)
			if (functions[i]->module == (HMODULE)notice->base)
				functions[i]->module = NULL;
		forget_tables(notice->base, notice->size);
	}
	SetLastError(error);
}

static void patch_loaded(void)
{
	LIST_ENTRY *head = &NtCurrentTeb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;

	for (int imports = 0; imports < 2; imports++) {
		for (LIST_ENTRY *link = head->Flink; link != head; link = link->Flink) {
			const LDR_DATA_TABLE_ENTRY *module =
				CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);

			if (imports)
				patch_imports(module->DllBase);
			else
				patch_exports(module->DllBase, module->FullDllName.Buffer);
		}
	}
}

static void start(void)
{
	listen_function *listen = (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"),
							 "LdrRegisterDllNotification");
	void *cookie;

	katra_windows_connect();
	if (!katra_windows_table || !listen)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (size_t j = 0; lists[i][j] && function_count < ARRAY_SIZE(functions); j++)
			functions[function_count++] = lists[i][j];
	patch_loaded();
	listen(0, dll_changed, NULL, &cookie);
}

BOOL WINAPI DllMainCRTStartup(HINSTANCE self, DWORD reason, void *reserved);

BOOL WINAPI DllMainCRTStartup(HINSTANCE self, DWORD reason, void *reserved)
{
	DWORD error = GetLastError();

	if (reason == DLL_PROCESS_ATTACH) {
		own_base = (char *)self;
		DisableThreadLibraryCalls(self);
		start();
	}
	SetLastError(error);
	return TRUE;
}
