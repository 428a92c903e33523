// SPDX-License-Identifier: MIT
/* What x86 code tells of itself, where no table does. */
#include <string.h>

#include "code/rules/rule.h"
#include "code/rules/x86.h"

#define WINDOW 8 /* bytes: more than any instruction here has */

#define REX_B 0x41
#define REX_W 0x48
#define PUSH_BP 0x55
#define POP 0x58
#define RET_POPPING 0xc2
#define RET 0xc3
#define CALL 0xe8
#define JUMP 0xe9
#define JUMP_SHORT 0xeb
#define BND 0xf2
#define REP 0xf3
#define INDIRECT 0xff

/* The middle field of the byte after INDIRECT. */
#define IS_INDIRECT_CALL(modrm) (((modrm)&0x38) == 0x10)
#define IS_INDIRECT_JUMP(modrm) (((modrm)&0x38) == 0x20)
#define JUMP_BY_GLOBAL 0x25
#define JUMP_BY_GOT 0xa3 /* from ebx, as in a 32-bit PLT */

/* __kernel_vsyscall pushes ecx, edx and ebp. */
#define VSYSCALL_DEPTH 12

/* What lies past the segment's end reads as zeros. */
static void read_code(struct module *module, uint64_t address, unsigned char code[WINDOW])
{
	const struct segment *segment = module_segment(module, address);
	size_t size = segment ? MIN(WINDOW, segment->size - (address - segment->address)) : 0;

	if (module->encrypted || !module_read(module, address, code, size))
		size = 0;
	memset(code + size, 0, WINDOW - size);
}

static int32_t displacement(const unsigned char *code)
{
	int32_t value;

	memcpy(&value, code, sizeof(value));
	return value;
}

struct x86_instruction x86_decode(struct module *module, uint64_t address)
{
	bool wide = module->abi == UNWIND_X86_64;
	unsigned char code[WINDOW], rex = 0;
	size_t at = 0;

	read_code(module, address, code);
	if (code[0] == BND || code[0] == REP)
		at++;
	if (wide && (code[at] & 0xf0) == 0x40)
		rex = code[at++];
	switch (code[at++]) {
	case RET:
	case RET_POPPING:
		return (struct x86_instruction){ X86_RETURN };
	case POP ... POP + 7:
		return (struct x86_instruction){
			X86_POP, at, code[at - 1] - POP + ((rex & REX_B) == REX_B) * 8
		};
	case JUMP:
		return (struct x86_instruction){ X86_JUMP, .target = address + at + 4 +
								     displacement(code + at) };
	case JUMP_SHORT:
		return (struct x86_instruction){ X86_JUMP,
						 .target = address + at + 1 + (int8_t)code[at] };
	case INDIRECT:
		if (code[at] == JUMP_BY_GLOBAL || (!wide && code[at] == JUMP_BY_GOT) ||
		    ((rex & REX_W) == REX_W && IS_INDIRECT_JUMP(code[at])))
			return (struct x86_instruction){ X86_TAIL_JUMP };
		break;
	}
	return (struct x86_instruction){ X86_OTHER };
}

static size_t indirect_size(unsigned int modrm, unsigned int sib)
{
	unsigned int mode = modrm >> 6, base = modrm & 7;
	size_t size = 2;

	if (mode == 3)
		return size;
	if (base == 4) {
		base = sib & 7;
		size++;
	}
	return size + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

enum call_kind x86_call_before(struct module *module, uint64_t address)
{
	const struct segment *segment = module_segment(module, address - 1);
	size_t size = segment ? MIN(WINDOW, address - segment->address) : 0;
	unsigned char code[WINDOW + 1] = {}, *end = code + WINDOW;

	if (!module_read(module, address - size, end - size, size))
		return CALL_NONE;
	if (end[-5] == CALL) {
		segment = module_segment(module, address + displacement(end - 4));
		if (segment && segment->executable)
			return CALL_DIRECT;
	}
	for (const unsigned char *at = code; at <= end - 2; at++)
		if (at[0] == INDIRECT && IS_INDIRECT_CALL(at[1]) &&
		    at + indirect_size(at[1], at[2]) == end)
			return CALL_INDIRECT;
	return CALL_NONE;
}

/* "mov bp, sp" has two encodings. */
static bool sets_frame_pointer(const unsigned char *code)
{
	code += code[0] == REX_W;
	return !memcmp(code, "\x89\xe5", 2) || !memcmp(code, "\x8b\xec", 2);
}

/* Windows functions start with "mov edi, edi", to leave room for a patch. */
static bool starts_prologue(const unsigned char *code)
{
	if (!memcmp(code, "\x8b\xff", 2))
		code += 2;
	return code[0] == PUSH_BP && sets_frame_pointer(code + 1);
}

/* "mov reg, [esp]; ret", by which 32-bit code learns where it is. */
static bool is_pc_thunk(const unsigned char *code)
{
	return code[0] == 0x8b && (code[1] & 0xc7) == 0x04 && code[2] == 0x24 && code[3] == RET;
}

/* The places where the frame pointer is still, or again, the caller's. */
bool x86_rule(const struct site *site, struct rule *rule)
{
	unsigned char code[WINDOW];
	enum x86_kind kind;

	/* Every 32-bit thread blocks there, so it is worth a guess when the vDSO cannot be read. */
	if (site->module->public.unread) {
		rule_frameless(rule, site->abi, RULE_GUESSED, VSYSCALL_DEPTH);
		rule_set(rule, (struct place){ I386_BP, I386_SP, true, 0 });
		return site->exact && module_is_named(site->module, "[vdso]");
	}
	kind = x86_decode(site->module, site->address).kind;
	read_code(site->module, site->address, code);
	/* After a call it is a guess, since the callee may take arguments off the stack. */
	if (kind == X86_RETURN)
		rule_frameless(rule, site->abi, site->exact ? RULE_CALLED : RULE_GUESSED, 0);
	else if (!site->exact)
		return false;
	else if (is_pc_thunk(code))
		rule_frameless(rule, site->abi, RULE_CALLED, 0);
	else if (kind == X86_TAIL_JUMP || starts_prologue(code))
		rule_frameless(rule, site->abi, RULE_GUESSED, 0);
	else if (sets_frame_pointer(code))
		rule_frameless(rule, site->abi, RULE_GUESSED, abis[site->abi].word);
	else
		return false;
	return true;
}
