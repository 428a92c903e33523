/* SPDX-License-Identifier: MIT */
/* The few x86 instructions that unwinding has to recognise. */
#ifndef KATRA_CODE_RULES_X86_H
#define KATRA_CODE_RULES_X86_H

#include "code/module.h"

enum x86_kind {
	X86_OTHER,
	X86_RETURN,
	X86_POP,
	X86_JUMP,
	X86_TAIL_JUMP, /* through a pointer, in a form that compilers keep for leaving a function */
};

struct x86_instruction {
	enum x86_kind kind;
	uint8_t size; /* of a pop */
	uint8_t popped; /* as the processor numbers it */
	uint64_t target; /* of a jump */
};

struct x86_instruction x86_decode(struct module *module, uint64_t address);

#endif
