// SPDX-License-Identifier: MIT
/*
 * The layouts are those of struct syscall_frame in dlls/ntdll/unix/signal_x86_64.c and
 * signal_i386.c, and of the i386 CONTEXT from Edi on. They have only the registers that both the
 * syscall dispatcher and the Unix call dispatcher save.
 */
#include <string.h>

#include "code/wine.h"

struct layout {
	enum unwind_abi abi;
	size_t count;
	struct {
		uint8_t number;
		uint8_t at;
	} registers[10];
};

static const struct layout layouts[] = {
	[UNWIND_LINK_WINE64] = { UNWIND_X86_64,
				 10,
				 { { X64_BX, 0x08 },
				   { X64_SI, 0x20 },
				   { X64_DI, 0x28 },
				   { 12, 0x50 },
				   { 13, 0x58 },
				   { 14, 0x60 },
				   { 15, 0x68 },
				   { X64_IP, 0x70 },
				   { X64_SP, 0x88 },
				   { X64_BP, 0x98 } } },
	[UNWIND_LINK_WINE32] = { UNWIND_I386,
				 6,
				 { { I386_IP, 0x08 },
				   { I386_SP, 0x0c },
				   { I386_BX, 0x20 },
				   { I386_DI, 0x2c },
				   { I386_SI, 0x30 },
				   { I386_BP, 0x34 } } },
	[UNWIND_LINK_WOW64] = { UNWIND_I386,
				6,
				{ { I386_DI, 0x00 },
				  { I386_SI, 0x04 },
				  { I386_BX, 0x08 },
				  { I386_BP, 0x18 },
				  { I386_IP, 0x1c },
				  { I386_SP, 0x28 } } },
};

static bool is_dll(const struct code_module *module, const char *name)
{
	return module && module->type == CODE_PE &&
	       module_is_named((const struct module *)module, name);
}

bool wine_follow_link(const struct unwind_sample *sample, struct cursor *cursor)
{
	const struct layout *layout;
	size_t word;

	if (!sample->link_type || sample->link_type >= ARRAY_SIZE(layouts) || !sample->outer.size)
		return false;
	layout = &layouts[sample->link_type];
	word = abis[layout->abi].word;
	/* The stack pointer is as after the return, with a 32-bit call's arguments taken off. */
	*cursor = (struct cursor){ layout->abi, .exact = true, .returning = true };
	for (size_t i = 0; i < layout->count; i++) {
		uint64_t value = 0;

		if (layout->registers[i].at + word > sample->link.size)
			return false;
		memcpy(&value, (const char *)sample->link.bytes + layout->registers[i].at, word);
		cursor_set(cursor, layout->registers[i].number, value);
	}
	return true;
}

/*
 * A dispatcher's rule reads the CFA from the syscall frame. In Wine 8 it leads to the Windows side,
 * but later to the thread's Unix start, so it is of no use here.
 */
bool wine_is_boundary(const struct unwind_sample *sample, const struct module *module,
		      const struct rule *rule)
{
	if (sample->link_type == UNWIND_LINK_WOW64 && module->public.type == CODE_PE)
		return is_dll(&module->public, "wow64cpu.dll");
	return rule->cfa.load && module_is_named(module, "ntdll.so");
}

/*
 * wow64cpu fills in the link bit by bit. On its way back, a dispatcher moves the stack pointer into
 * the link, while its rule still leads to the Unix start.
 */
bool wine_is_in_passage(const struct unwind_sample *sample, const struct module *module)
{
	uint64_t sp = sample->registers[abis[sample->abi].sp];

	return is_dll(&module->public, "wow64cpu.dll") ||
	       (sp > sample->link.address && sp - sample->link.address < sample->link.size);
}

/* ntdll starts a thread through kernel32, with 0 for the return address or the frame pointer. */
bool wine_is_thread_start(const struct cursor *cursor, const struct unwind_stack *stack)
{
	unsigned int number = cursor->abi == UNWIND_I386 ? I386_BP : X64_IP;
	size_t count = stack->count;

	if (!cursor_knows(cursor, number) || cursor->values[number])
		return false;
	while (count && is_dll(stack->frames[count - 1].module, "ntdll.dll"))
		count--;
	return count && count < stack->count &&
	       is_dll(stack->frames[count - 1].module, "kernel32.dll");
}

/* Later versions give it a machine frame. In Wine 8 a stale word would pass for its caller. */
bool wine_is_entered_from_unix(struct module *module, uint64_t address)
{
	return is_dll(&module->public, "ntdll.dll") &&
	       address == pe_find_export(module, "KiUserCallbackDispatcher");
}
