// SPDX-License-Identifier: MIT
/*
 * Rules for 64-bit Windows code. .pdata lists the functions, and points at codes in .xdata that
 * undo each one's prologue. Epilogues have a fixed form instead, and are read from the code.
 */
#include "code/pe.h"
#include "code/rules/rule.h"
#include "code/rules/x86.h"
#include "code/wine.h"

#define MAX_CHAIN 32 /* as on Windows */
#define MAX_JUMPS 4
#define MAX_POPS 16

#define FLAG_CHAINED 4

enum {
	PUSH_NONVOL,
	ALLOC_LARGE,
	ALLOC_SMALL,
	SET_FPREG,
	SAVE_NONVOL,
	SAVE_NONVOL_FAR,
	EPILOG,
	SAVE_XMM128 = 8,
	SAVE_XMM128_FAR,
	PUSH_MACHFRAME,
};

struct function {
	uint32_t start;
	uint32_t end;
	uint32_t info;
};

struct unwind_info {
	uint8_t version : 3;
	uint8_t flags : 5;
	uint8_t prologue_size;
	uint8_t count;
	uint8_t frame_register : 4;
	uint8_t frame_offset : 4;
	union slot {
		struct {
			uint8_t done_at;
			uint8_t operation : 4;
			uint8_t argument : 4;
		};
		uint16_t number;
	} slots[UINT8_MAX];
};

#define SLOTS_AT offsetof(struct unwind_info, slots)

/* An address on the stack, as a register's value at the site and a distance from it. */
struct position {
	uint8_t base;
	int64_t offset;
};

static uint8_t dwarf_number(unsigned int number)
{
	static const uint8_t first[] = { X64_AX, X64_CX, X64_DX, X64_BX,
					 X64_SP, X64_BP, X64_SI, X64_DI };

	return number < ARRAY_SIZE(first) ? first[number] : number;
}

static bool find_function(struct module *module, uint64_t address, struct function *function)
{
	uint64_t low = 0, high = module->search_table.size / sizeof(*function);

	while (low < high) {
		uint64_t middle = (low + high) / 2;

		if (!module_read(module, module->search_table.address + middle * sizeof(*function),
				 function, sizeof(*function)))
			return false;
		if (address < function->start)
			high = middle;
		else if (address >= function->end)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

static void saved_at(struct rule *rule, uint8_t target, struct position at, int64_t distance)
{
	distance += at.offset;
	rule_set(rule,
		 (struct place){ target, distance == (int32_t)distance ? at.base : BASE_UNKNOWN,
				 true, (int32_t)distance });
}

static void pop(struct rule *rule, uint8_t target, struct position *sp)
{
	saved_at(rule, target, *sp, 0);
	sp->offset += 8;
}

static bool finish(struct rule *rule, struct position sp)
{
	pop(rule, X64_IP, &sp);
	rule->kind = RULE_CALLED;
	rule->cfa = (struct place){ .base = sp.base, .offset = (int32_t)sp.offset };
	/* The form that the unwinder is quickest with. */
	for (size_t i = 0; i < rule->count; i++) {
		struct place *place = &rule->places[i];

		if (place->base == sp.base)
			saved_at(rule, place->target, (struct position){ BASE_CFA, -sp.offset },
				 place->offset);
	}
	return sp.offset == rule->cfa.offset;
}

/* 0 for an operation that does not exist. */
static size_t slots_taken(const struct unwind_info *info, union slot slot)
{
	switch (slot.operation) {
	case PUSH_NONVOL:
	case ALLOC_SMALL:
	case SET_FPREG:
	case PUSH_MACHFRAME:
		return 1;
	case EPILOG:
		return info->version == 2;
	case ALLOC_LARGE:
		return slot.argument ? 3 : 2;
	case SAVE_NONVOL:
	case SAVE_XMM128:
		return 2;
	case SAVE_NONVOL_FAR:
	case SAVE_XMM128_FAR:
		return 3;
	default:
		return 0;
	}
}

static bool read_info(struct module *module, uint32_t address, struct unwind_info *info)
{
	size_t taken;

	if (!module_read(module, address, info, SLOTS_AT) || info->version < 1 || info->version > 2)
		return false;
	if (info->count && !module_read(module, address + SLOTS_AT, info->slots,
					info->count * sizeof(*info->slots)))
		return false;
	for (size_t i = 0; i < info->count; i += taken) {
		taken = slots_taken(info, info->slots[i]);
		if (!taken || i + taken > info->count)
			return false;
	}
	return true;
}

/* What the offsets of saved registers count from. */
static struct position frame_base(const struct unwind_info *info, uint64_t done, struct position sp)
{
	if (!info->frame_register)
		return sp;
	for (size_t i = 0; i < info->count; i += slots_taken(info, info->slots[i]))
		if (info->slots[i].operation == SET_FPREG && info->slots[i].done_at > done)
			return sp;
	return (struct position){ dwarf_number(info->frame_register), -16LL * info->frame_offset };
}

static int64_t operand(const union slot *slot, size_t taken)
{
	return taken == 2 ? slot[1].number * 8LL : slot[1].number | (int64_t)slot[2].number << 16;
}

/* Undoes the first @done bytes of a prologue. */
static void undo(const struct unwind_info *info, uint64_t done, struct position *sp,
		 struct rule *rule)
{
	struct position frame = frame_base(info, done, *sp);

	for (size_t i = 0, taken; i < info->count; i += taken) {
		const union slot *slot = &info->slots[i];

		taken = slots_taken(info, *slot);
		if (slot->done_at > done)
			continue;
		switch (slot->operation) {
		case PUSH_NONVOL:
			pop(rule, dwarf_number(slot->argument), sp);
			break;
		case ALLOC_LARGE:
			sp->offset += operand(slot, taken);
			break;
		case ALLOC_SMALL:
			sp->offset += 8 * slot->argument + 8;
			break;
		case SET_FPREG:
			*sp = frame;
			break;
		case SAVE_NONVOL:
		case SAVE_NONVOL_FAR:
			saved_at(rule, dwarf_number(slot->argument), frame, operand(slot, taken));
			break;
		case PUSH_MACHFRAME:
			/* An error code if the argument says so, then rip, cs, the flags and rsp.
			 */
			sp->offset += slot->argument ? 8 : 0;
			saved_at(rule, X64_IP, *sp, 0);
			saved_at(rule, X64_SP, *sp, 24);
			rule->kind = RULE_INTERRUPTED;
			rule->cfa.base = X64_SP;
			break;
		}
	}
}

static uint64_t chained_entry(const struct function *function, const struct unwind_info *info)
{
	return function->info + SLOTS_AT + ALIGN_UP(info->count, 2UL) * sizeof(*info->slots);
}

uint32_t pdata_function_start(struct module *module, uint64_t address)
{
	struct function function;
	struct unwind_info info;
	bool found = find_function(module, address, &function);

	for (int i = 0; found && i < MAX_CHAIN; i++) {
		uint64_t next = function.info - 1;

		if (!(function.info & 1)) {
			if (!module_read(module, function.info, &info, SLOTS_AT) ||
			    !(info.flags & FLAG_CHAINED))
				return function.start;
			next = chained_entry(&function, &info);
		}
		found = module_read(module, next, &function, sizeof(function));
	}
	return 0;
}

static bool undo_prologues(struct module *module, struct function function, uint64_t address,
			   struct rule *rule)
{
	uint64_t done = address - function.start, next;
	struct position sp = { X64_SP };
	struct unwind_info info;

	*rule = (struct rule){};
	for (int i = 0; i < MAX_CHAIN; i++) {
		/* An odd address is that of another function's entry, whose codes this one shares.
		 */
		next = function.info - 1;
		if (!(function.info & 1)) {
			if (!read_info(module, function.info, &info))
				return false;
			undo(&info, done < info.prologue_size ? done : UINT64_MAX, &sp, rule);
			if (rule->kind == RULE_INTERRUPTED)
				return true;
			if (!(info.flags & FLAG_CHAINED))
				return !wine_is_entered_from_unix(module, function.start) &&
				       finish(rule, sp);
			next = chained_entry(&function, &info);
		}
		if (!module_read(module, next, &function, sizeof(function)))
			return false;
		done = UINT64_MAX;
	}
	return false;
}

/* Until the first pop, the prologue's codes still hold. */
static bool finish_epilogue(struct module *module, uint64_t address, struct rule *rule)
{
	struct x86_instruction next = x86_decode(module, address);
	struct position sp = { X64_SP };

	*rule = (struct rule){};
	for (int i = 0; i < MAX_POPS && next.kind == X86_POP; i++) {
		pop(rule, dwarf_number(next.popped), &sp);
		address += next.size;
		next = x86_decode(module, address);
	}
	return next.kind != X86_OTHER && next.kind != X86_POP && finish(rule, sp);
}

/*
 * A jump may be a tail call or lead to another part of the function. Either way it changes no
 * register, so the rule at its target holds.
 */
static uint64_t follow_jumps(struct module *module, uint64_t address, bool *ended)
{
	struct x86_instruction next = x86_decode(module, address);

	for (int i = 0; i < MAX_JUMPS && next.kind == X86_JUMP; i++) {
		address = next.target;
		next = x86_decode(module, address);
	}
	*ended = next.kind != X86_JUMP;
	return address;
}

bool pdata_rule(const struct site *site, struct rule *rule)
{
	struct module *module = site->module;
	uint64_t address = site->address;
	struct function function;
	bool ended = false;

	if (site->exact)
		address = follow_jumps(module, address, &ended);
	if (ended && finish_epilogue(module, address, rule))
		return true;
	if (find_function(module, address - !site->exact, &function))
		return undo_prologues(module, function, address, rule);

	/* Only a function that leaves the stack alone may be unlisted, such as a syscall's stub. */
	rule_frameless(rule, site->abi, RULE_GUESSED, 0);
	return !module->file.lost &&
	       (site->exact || x86_decode(module, address).kind == X86_RETURN);
}
