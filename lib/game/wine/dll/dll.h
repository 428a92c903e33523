/* SPDX-License-Identifier: MIT */
/* What the files of katra.dll share. Nothing in it changes the thread's last error. */
#ifndef KATRA_WINE_DLL_H
#define KATRA_WINE_DLL_H

#define COBJMACROS
#include <katra/views.h>
#include <katra_windows.h>
#include <unknwn.h>
#include <winternl.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ID(object) ((uintptr_t)(object))

/* A function that a DLL exports. Written under the loader's lock. */
struct function {
	const WCHAR *dll;
	const char *name;
	void *hook;
	void *original;
	HMODULE module; /* the first one of that name, which is the one that the game asked for */
};

#define FUNCTION(type, dll, name, ...)                                        \
	static type WINAPI hook_##name(__VA_ARGS__);                          \
	static struct function function_##name = { dll, #name, hook_##name }; \
	static type WINAPI hook_##name(__VA_ARGS__)

#define ORIGINAL(name) ((__typeof__(&hook_##name))function_##name.original)

/* Each list ends in NULL. */
extern struct function *const device_functions[];
extern struct function *const dxgi_functions[];
extern struct function *const file_functions[];
extern struct function *const fence_functions[];

/*
 * A method of a COM interface. Tables are patched in place, because implementations recognise
 * their objects by the table's address; one interface may have several.
 */
struct method {
	size_t slot;
	void *hook;
	struct method *next; /* among those that have been patched */
	void *latest; /* the original for a table that someone else has copied */
	struct {
		void **table;
		void *original;
	} patched[8];
};

#define SLOT(interface, name) (offsetof(interface##Vtbl, name) / sizeof(void *))

/* The first parameter is to be called `self`. */
#define METHOD(type, name, slot, ...)                        \
	static type WINAPI name(__VA_ARGS__);                \
	static struct method method_##name = { slot, name }; \
	static type WINAPI name(__VA_ARGS__)

#define NEXT(name) ((__typeof__(&name))method_original(&method_##name, self))

void *method_original(const struct method *method, const void *object);
/* Hooks @methods, which end in NULL, if @object has the interface; and says whether it has. */
bool patch_interface(void *object, REFIID iid, struct method *const *methods);
void forget_tables(const char *start, size_t size);
bool write_protected(void *to, const void *from, size_t size);

/* The object that a creation call has put in @out, or NULL. */
static inline void *created(HRESULT result, void **out)
{
	return result == S_OK && out ? *out : NULL;
}

void patch_queue(void *object);
void patch_list(void *object);
void patch_resource(void *object);
void patch_fence(void *object);

/* The span of a call with a d3d12 payload. */
struct call {
	uint64_t span; /* 0 if it is not recorded */
	unsigned int kind;
	union katra_d3d12_view view;
};

/*
 * Under the new WoW64 the control word is out of reach, so this asks for a copy. The frequent calls
 * test the copy first, which is at most a frame old, and so cost no more while they are off.
 */
static inline bool recording(void)
{
	if (katra_windows_control == (katra_words *)&katra_windows_fixed_groups)
		__atomic_store_n(&katra_windows_fixed_groups,
				 katra_windows_call(KATRA_BRIDGE_GROUPS, 0, 0, 0, 0),
				 __ATOMIC_RELAXED);
	return katra_group_enabled(KATRA_GROUP_D3D12);
}

static inline struct call call_begin_if(bool wanted, unsigned int kind, union katra_d3d12_view view)
{
	struct call call = { 0, kind, view };

	if (wanted && recording()) {
		call.span = katra_span_id();
		katra_write_d3d12(kind, KATRA_PHASE_BEGIN, call.span, &call.view.payload);
	}
	return call;
}

#define VIEW(name, ...) ((union katra_d3d12_view){ .name = { __VA_ARGS__ } })
#define CALL(name, ...) call_begin_if(true, KATRA_D3D12(KATRA_D3D12_##name), VIEW(__VA_ARGS__))
#define FREQUENT_CALL(name, ...)                                                                  \
	call_begin_if(katra_group_enabled(KATRA_GROUP_COMMANDS), KATRA_D3D12(KATRA_D3D12_##name), \
		      VIEW(__VA_ARGS__))

static inline HRESULT call_end(struct call *call, HRESULT result)
{
	call->view.end.result = result;
	if (call->span)
		katra_write_d3d12(call->kind, KATRA_PHASE_END, call->span, &call->view.payload);
	return result;
}

void note_fence_signal(void *fence, uint64_t value);

#endif
