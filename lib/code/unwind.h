/* SPDX-License-Identifier: MIT */
/* From a thread's registers and a copy of its stack to the calls that it is in. */
#ifndef KATRA_CODE_UNWIND_H
#define KATRA_CODE_UNWIND_H

#include <stddef.h>

#include "code/space.h"

enum unwind_abi {
	UNWIND_X86_64,
	UNWIND_I386,
	UNWIND_ARM64,
	UNWIND_ABIS
};

/* DWARF's numbers. r8 to r15 are 8 to 15, and x0 to x30 are 0 to 30. */
enum {
	X64_AX,
	X64_DX,
	X64_CX,
	X64_BX,
	X64_SI,
	X64_DI,
	X64_BP,
	X64_SP,
	X64_IP = 16
};
enum {
	I386_AX,
	I386_CX,
	I386_DX,
	I386_BX,
	I386_SP,
	I386_BP,
	I386_SI,
	I386_DI,
	I386_IP
};
enum {
	ARM64_FP = 29,
	ARM64_LR,
	ARM64_SP,
	ARM64_PC,
	UNWIND_REGISTERS
};

struct unwind_memory {
	uint64_t address;
	size_t size;
	const void *bytes;
};

/* Where Wine keeps the Windows side's registers: docs/internals/stacks.md has how to find them. */
enum unwind_link {
	UNWIND_LINK_NONE,
	UNWIND_LINK_WINE64,
	UNWIND_LINK_WINE32,
	UNWIND_LINK_WOW64
};

struct unwind_sample {
	enum unwind_abi abi;
	uint64_t registers[UNWIND_REGISTERS];
	struct unwind_memory stack;
	enum unwind_link link_type;
	struct unwind_memory link;
	struct unwind_memory outer; /* the stack that @link leads to, if the thread has left it */
	bool only_sp_and_pc; /* /proc shows no other register of a blocked thread */
};

struct unwind_frame {
	struct code_module *module; /* NULL only in a first frame that lies in no known code */
	/*
	 * The ELF address before relocation, the RVA in a PE, or the address of JIT code. That of a
	 * caller is one less than its return address, so that it lies inside the call.
	 */
	uint64_t offset;
};

#define UNWIND_MAX_FRAMES 128

struct unwind_stack {
	size_t count; /* at least 1, unless the ABI is unknown */
	bool whole; /* it reaches the thread's start, with nothing left out */
	struct unwind_frame frames[UNWIND_MAX_FRAMES]; /* innermost first */
};

/* Whether a first frame is just before or after an instruction that is made for spin loops. */
bool is_at_spin_hint(const struct unwind_frame *frame);

/* Nothing in @sample is trusted but its pointers and sizes. */
void unwind(struct code *code, uint32_t pid, const struct unwind_sample *sample,
	    struct unwind_stack *stack);

#endif
