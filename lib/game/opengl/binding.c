// SPDX-License-Identifier: MIT
/* What each stub stands for, and the way of a call through it. */
#include <string.h>

#include "display.h"
#include "opengl.h"

/* Never changed once ready, and never reused: the program may keep a stub for as long as it runs.
 */
struct binding {
	const struct function *function; /* set last, with release */
	void *address;
	struct lazy_import lazy; /* if there is no address */
	char name[56];
};

static struct binding bindings[STUB_COUNT];
static uint32_t bindings_taken;

/* The stack frame of the thread's outermost call, or 0. */
static THREAD_LOCAL uintptr_t outermost;

static uint64_t get_proc_address(const struct call *call)
{
	const char *name = (const char *)call->words[0];
	void *address = (void *)(uintptr_t)call_forward(call);

	return (uintptr_t)(name ? bind_address(name, address) : address);
}

static const struct function lookup_functions[] = {
	{ "glXGetProcAddress", get_proc_address },
	{ "eglGetProcAddress", get_proc_address },
	{},
};

static bool is_vendor_suffix(const char *text)
{
	static const char suffixes[][6] = { "ARB", "EXT",  "KHR",   "OES",
					    "NV",  "MESA", "APPLE", "ANGLE" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (!strcmp(text, suffixes[i]))
			return true;
	return false;
}

static const struct function *find_function(const char *name)
{
	static const struct function *const tables[] = {
		lookup_functions, window_functions,   shader_functions,
		wait_functions,	  transfer_functions, egl_display_functions
	};
	const char *gl = name + (name[0] == 'e');

	/* Without libc: a sanitizer calls dlsym() before its own strcmp() works. */
	if (gl[0] != 'g' || gl[1] != 'l' || gl[2] < 'A' || gl[2] > 'Z')
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct function *function = tables[i]; function->name; function++) {
			size_t length = strlen(function->name);

			if (!strncmp(name, function->name, length) &&
			    (!name[length] || is_vendor_suffix(name + length)))
				return function;
		}
	}
	return NULL;
}

bool is_of_interest(const char *name)
{
	return find_function(name) && opengl_wanted();
}

/* The same address gets the same stub, since a program may compare what it was given. */
static void *stub_for(const char *name, void *address, const struct lazy_import *lazy)
{
	const struct function *function = find_function(name);
	uint32_t taken = __atomic_load_n(&bindings_taken, __ATOMIC_RELAXED);
	struct binding *binding;

	if (!function || strlen(name) >= sizeof(binding->name))
		return address;
	for (uint32_t i = 0; i < MIN(taken, STUB_COUNT); i++) {
		binding = &bindings[i];
		if (load_acquire(&binding->function) == function && binding->address == address &&
		    !memcmp(&binding->lazy, lazy, sizeof(*lazy)))
			return stubs[i];
	}
	if (taken < STUB_COUNT)
		taken = __atomic_fetch_add(&bindings_taken, 1, __ATOMIC_RELAXED);
	if (taken >= STUB_COUNT)
		return address;
	if (!taken)
		opengl_choose_groups();
	binding = &bindings[taken];
	binding->address = address;
	binding->lazy = *lazy;
	memcpy(binding->name, name, strlen(name));
	store_release(&binding->function, function);
	return stubs[taken];
}

void *bind_address(const char *name, void *address)
{
	if (!address || (uintptr_t)address - (uintptr_t)stubs < sizeof(stubs))
		return address;
	return stub_for(name, address, &(struct lazy_import){ 0 });
}

void *bind_lazily(const char *name, const struct lazy_import *import)
{
	return stub_for(name, NULL, import);
}

#define WORDS(w) w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]

/* Only ld.so knows the importer's scope. What it finds, it writes over our stub. */
static NOINLINE uint64_t forward_lazily(const struct call *call)
{
	const struct lazy_import *import = &call->binding->lazy;
	uint64_t result =
		resolve_and_call((uintptr_t)import->got, import->index, WORDS(call->words));

	store_release(import->slot, bind_address(call->binding->name, load_acquire(import->slot)));
	return result;
}

uint64_t call_forward(const struct call *call)
{
	uint64_t (*real)(WORD_PARAMETERS) = call->binding->address;

	return likely(real) ? real(WORDS(call->words)) : forward_lazily(call);
}

static struct katra_named_payload named_after(const struct call *call, int64_t value)
{
	const char *name = call->binding->name;

	return (struct katra_named_payload){ katra_write_string(name, strlen(name)), value };
}

uint64_t call_span(const struct call *call, enum katra_kind kind, int64_t value)
{
	struct katra_named_payload named;
	uint64_t span, result;

	if (!recording_opengl())
		return call_forward(call);
	named = named_after(call, value);
	span = katra_span_id();
	katra_write_named(kind, KATRA_PHASE_BEGIN, span, &named);
	result = call_forward(call);
	katra_write_named(kind, KATRA_PHASE_END, span, &named);
	return result;
}

void call_instant(const struct call *call, enum katra_kind kind, struct katra_resource resource,
		  int64_t value)
{
	struct katra_named_payload named;

	if (!recording_opengl())
		return;
	named = named_after(call, value);
	katra_write_event(&(struct katra_event){ .kind = kind,
						 .resource = resource,
						 .payload_type = KATRA_PAYLOAD_NAMED,
						 .payload = &named });
}

/*
 * An overlay or a translator serves a call by making others, which may come through stubs too.
 * Only the outermost counts. It is known by its place on the stack, because a flag would stay set
 * for good after a longjmp() out of an X error handler.
 */
ASIDES(1) uint64_t stub_called(aside_t number, WORD_PARAMETERS)
{
	const struct binding *binding = &bindings[(int)number];
	const struct call call = { binding,
				   binding->function,
				   { w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11 } };
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
	uint64_t result;

	if (frame < outermost)
		return call_forward(&call);
	outermost = frame;
	result = call.function->handle(&call);
	outermost = 0;
	return result;
}
