// SPDX-License-Identifier: MIT
/*
 * Rules from DWARF call frame information. Given a whole file, libdw reads all of its .eh_frame
 * and keeps every FDE that it has seen. So it gets a tiny ELF file that holds only the one FDE.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "code/rules/fde.h"
#include "code/rules/rule.h"

#define MAX_DEPTH 8 /* of an expression's stack */

#define SECTION_NAMES "\0.eh_frame"

#define WRAPPER(bits)                      \
	struct {                           \
		Elf##bits##_Ehdr header;   \
		Elf##bits##_Shdr shdrs[3]; \
		char names[16];            \
	}

#define APPEND_WRAPPER(image, bits, machine, fde)                                        \
	do {                                                                             \
		WRAPPER(bits) wrapper = { .names = SECTION_NAMES };                      \
                                                                                         \
		wrapper.header = (Elf##bits##_Ehdr){                                     \
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits, \
				     ELFDATA2LSB, EV_CURRENT },                          \
			.e_type = ET_DYN,                                                \
			.e_machine = (machine),                                          \
			.e_version = EV_CURRENT,                                         \
			.e_shoff = sizeof(wrapper.header),                               \
			.e_shentsize = sizeof(*wrapper.shdrs),                           \
			.e_shnum = ARRAY_SIZE(wrapper.shdrs),                            \
			.e_shstrndx = 1,                                                 \
		};                                                                       \
		wrapper.shdrs[1].sh_type = SHT_STRTAB;                                   \
		wrapper.shdrs[1].sh_offset = sizeof(wrapper) - sizeof(wrapper.names);    \
		wrapper.shdrs[1].sh_size = sizeof(wrapper.names);                        \
		wrapper.shdrs[2] = (Elf##bits##_Shdr){ .sh_name = 1,                     \
						       .sh_type = SHT_PROGBITS,          \
						       .sh_addr = (fde)->address,        \
						       .sh_offset = sizeof(wrapper),     \
						       .sh_size = (fde)->bytes.count };  \
		bytes_append(image, &wrapper, sizeof(wrapper));                          \
	} while (0)

#define CONSTANT BASE_UNKNOWN

/* What an expression yields, worked out without a sample: *(base + offset) + addend at most. */
struct term {
	uint8_t base;
	bool load;
	uint64_t offset;
	uint64_t addend;
};

struct evaluation {
	const struct site *site;
	struct term stack[MAX_DEPTH];
	size_t depth;
};

static bool push(struct evaluation *state, uint64_t base, uint64_t offset)
{
	if (state->depth == MAX_DEPTH)
		return false;
	state->stack[state->depth++] = (struct term){ .base = base, .offset = offset };
	return true;
}

static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	const struct site *site = state->site;

	if (number > abis[site->abi].pc)
		return false;
	/* A PLT's rule asks for the low bits of the address, which loading leaves as they are. */
	if (number == abis[site->abi].pc)
		return push(state, CONSTANT, site->address + offset);
	return push(state, number, offset);
}

static bool combine(struct evaluation *state, unsigned int operation)
{
	struct term *left, right;

	if (state->depth < 2)
		return false;
	right = state->stack[--state->depth];
	left = &state->stack[state->depth - 1];
	if (right.base != CONSTANT)
		return false;
	if (operation == DW_OP_plus || operation == DW_OP_minus) {
		*(left->load ? &left->addend : &left->offset) +=
			operation == DW_OP_plus ? right.offset : -right.offset;
		return true;
	}
	if (operation == DW_OP_and)
		left->offset &= right.offset;
	else if (operation == DW_OP_shl)
		left->offset <<= right.offset & 63;
	else
		left->offset = (int64_t)left->offset >= (int64_t)right.offset;
	return left->base == CONSTANT;
}

static bool load(struct evaluation *state)
{
	struct term *top = &state->stack[excess(state->depth, 1)];

	if (!state->depth || top->load || top->base == CONSTANT)
		return false;
	top->load = true;
	return true;
}

static bool run(struct evaluation *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(state, BASE_CFA, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_regx:
		return push_register(state, op->number, 0);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, CONSTANT, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(state, CONSTANT, op->number);
	case DW_OP_plus_uconst:
		return push(state, CONSTANT, op->number) && combine(state, DW_OP_plus);
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_and:
	case DW_OP_shl:
	case DW_OP_ge:
		return combine(state, op->atom);
	case DW_OP_deref:
		return load(state);
	default:
		return op->atom == DW_OP_stack_value;
	}
}

static bool fits(uint64_t number)
{
	return (int64_t)number == (int32_t)number;
}

static bool evaluate(const struct site *site, const Dwarf_Op *ops, size_t count, bool location,
		     struct term *term)
{
	struct evaluation state = { site };

	for (size_t i = 0; i < count; i++)
		if (!run(&state, &ops[i]))
			return false;
	if (!state.depth)
		return false;
	if (location && ops[count - 1].atom != DW_OP_stack_value &&
	    ops[count - 1].atom != DW_OP_regx && !load(&state))
		return false;
	*term = state.stack[state.depth - 1];
	return term->base != CONSTANT && fits(term->offset) && fits(term->addend);
}

enum fate {
	KEPT,
	UNDEFINED,
	MOVED
};

static enum fate find_place(const struct site *site, Dwarf_Frame *frame, int number,
			    struct place *place)
{
	Dwarf_Op room[3], *ops;
	struct term term;
	size_t count;

	*place = (struct place){ number, BASE_UNKNOWN };
	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return MOVED;
	if (!count)
		return ops ? UNDEFINED : KEPT;
	if (evaluate(site, ops, count, true, &term) && !term.addend)
		*place = (struct place){ number, term.base, term.load, (int32_t)term.offset };
	return MOVED;
}

static bool translate(const struct site *site, Dwarf_Frame *frame, struct rule *rule)
{
	const struct abi *abi = &abis[site->abi];
	struct place place;
	struct term cfa;
	enum fate fate;
	Dwarf_Op *ops;
	size_t count;
	bool signal;
	int column;

	column = dwarf_frame_info(frame, NULL, NULL, &signal);
	if (column < 0 || column > abi->pc)
		return false;
	fate = find_place(site, frame, column, &place);
	*rule = (struct rule){ RULE_START };
	if (fate == UNDEFINED)
		return true;
	if (dwarf_frame_cfa(frame, &ops, &count) || !evaluate(site, ops, count, false, &cfa) ||
	    cfa.base == BASE_CFA)
		return false;
	rule->kind = signal ? RULE_INTERRUPTED : RULE_CALLED;
	rule->cfa = (struct place){ 0, cfa.base, cfa.load, (int32_t)cfa.offset };
	rule->cfa_addend = (int32_t)cfa.addend;
	if (fate == KEPT && column != abi->pc)
		place.base = column;
	place.target = abi->pc;
	rule_set(rule, place);

	/* libdw calls a register undefined that the FDE never mentions, such as x86-64's rbx. */
	for (int number = 0; number < abi->pc; number++) {
		if (!signal && number != abi->sp && !(abi->preserved >> number & 1))
			continue;
		if (find_place(site, frame, number, &place) != MOVED ||
		    (number == abi->sp && place.base == BASE_CFA && !place.load && !place.offset))
			continue;
		rule_set(rule, place);
	}
	return true;
}

static bool ask_libdw(const struct site *site, const struct fde *fde, struct rule *rule)
{
	const struct abi *abi = &abis[site->abi];
	uint64_t address = site->address - !site->exact + fde->bias;
	Dwarf_Frame *frame = NULL;
	byte_vector image = {};
	Dwarf_CFI *cfi;
	bool found;
	Elf *elf;

	if (!fde_is_modest(fde, abi->word))
		return false;
	if (abi->word == 8)
		APPEND_WRAPPER(&image, 64, abi->machine, fde);
	else
		APPEND_WRAPPER(&image, 32, abi->machine, fde);
	bytes_append(&image, fde->bytes.items, fde->bytes.count);

	elf_version(EV_CURRENT);
	elf = elf_memory((char *)image.items, image.count);
	cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	found = cfi && !dwarf_cfi_addrframe(cfi, address, &frame) && translate(site, frame, rule);
	free(frame);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	free(image.items);
	return found;
}

bool cfi_rule(const struct site *site, struct rule *rule)
{
	uint64_t address = site->address - !site->exact;
	struct fde fde = {};
	bool found;

	found = fde_from_eh_frame(site->module, address, &fde) && ask_libdw(site, &fde, rule);
	if (!found && fde_from_debug_frame(site->module, address, &fde))
		found = ask_libdw(site, &fde, rule);
	free(fde.bytes.items);
	return found;
}
