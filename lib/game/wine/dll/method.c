// SPDX-License-Identifier: MIT
#include "dll.h"

/* Guards every change to a struct method, and to a page's protection. Readers take no lock. */
static SRWLOCK lock = SRWLOCK_INIT;
static struct method list_end, *patched_methods = &list_end;

static bool write_locked(void *to, const void *from, size_t size)
{
	DWORD error = GetLastError(), old;
	/* The page may hold code that another thread is running. */
	bool allowed = VirtualProtect(to, size, PAGE_EXECUTE_READWRITE, &old);

	if (allowed) {
		if (size == sizeof(void *))
			__atomic_store_n((void **)to, *(void *const *)from, __ATOMIC_RELEASE);
		else
			__atomic_store_n((DWORD *)to, *(const DWORD *)from, __ATOMIC_RELEASE);
		VirtualProtect(to, size, old, &old);
	}
	SetLastError(error);
	return allowed;
}

/* @size is that of a pointer or of a DWORD. */
bool write_protected(void *to, const void *from, size_t size)
{
	bool written;

	AcquireSRWLockExclusive(&lock);
	written = write_locked(to, from, size);
	ReleaseSRWLockExclusive(&lock);
	return written;
}

static int index_of(const struct method *method, void **table)
{
	for (size_t i = 0; i < ARRAY_SIZE(method->patched); i++)
		if (__atomic_load_n(&method->patched[i].table, __ATOMIC_ACQUIRE) == table)
			return i;
	return -1;
}

void *method_original(const struct method *method, const void *object)
{
	int index = index_of(method, *(void **const *)object);

	return index < 0 ? method->latest : method->patched[index].original;
}

/* Once only: what is in the slot later may be an overlay's hook, which calls ours. */
static void patch_method(struct method *method, void **table)
{
	int index;

	AcquireSRWLockExclusive(&lock);
	index = index_of(method, NULL);
	if (index >= 0 && index_of(method, table) < 0 && table[method->slot] != method->hook) {
		method->latest = method->patched[index].original = table[method->slot];
		__atomic_store_n(&method->patched[index].table, table, __ATOMIC_RELEASE);
		write_locked(&table[method->slot], &method->hook, sizeof(void *));
		if (!method->next) {
			method->next = patched_methods;
			patched_methods = method;
		}
	}
	ReleaseSRWLockExclusive(&lock);
}

bool patch_interface(void *object, REFIID iid, struct method *const *methods)
{
	IUnknown *view;

	if (!object || FAILED(IUnknown_QueryInterface((IUnknown *)object, iid, (void **)&view)))
		return false;
	for (void **table = (void **)view->lpVtbl; *methods; methods++)
		if (index_of(*methods, table) < 0)
			patch_method(*methods, table);
	IUnknown_Release(view);
	return true;
}

/* A DLL that is loaded again has fresh tables, often at the same addresses. */
void forget_tables(const char *start, size_t size)
{
	AcquireSRWLockExclusive(&lock);
	for (struct method *method = patched_methods; method; method = method->next)
		for (size_t i = 0; i < ARRAY_SIZE(method->patched); i++)
			if (ID(method->patched[i].table) - ID(start) < size)
				method->patched[i].table = NULL;
	ReleaseSRWLockExclusive(&lock);
}
