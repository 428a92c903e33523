// SPDX-License-Identifier: MIT
/* Chooses the source of each address's rule. */
#include <elf.h>

#include "code/rules/rule.h"

/* GCC's tables take a byte for every 4 to 10 of code. With far fewer, only its runtime has any. */
#define CODE_FOR_EACH_CFI_BYTE 32

#define BIT(number) (1ULL << (number))
#define BITS(first, last) (BIT((last) + 1) - BIT(first))

const struct abi abis[UNWIND_ABIS] = {
	[UNWIND_X86_64] = { 8, X64_SP, X64_BP, X64_IP, EM_X86_64,
			    BITS(X64_BX, X64_BP) | BITS(12, 15) },
	[UNWIND_I386] = { 4, I386_SP, I386_BP, I386_IP, EM_386,
			  BIT(I386_BX) | BITS(I386_BP, I386_DI) },
	[UNWIND_ARM64] = { 8, ARM64_SP, ARM64_FP, ARM64_PC, EM_AARCH64, BITS(19, ARM64_FP) },
};

void rule_set(struct rule *rule, struct place place)
{
	size_t at = 0;

	while (at < rule->count && rule->places[at].target != place.target)
		at++;
	rule->places[at] = place;
	rule->count = MAX(rule->count, at + 1);
}

void rule_frameless(struct rule *rule, enum unwind_abi abi, enum rule_kind kind, int32_t depth)
{
	const struct abi *its = &abis[abi];

	*rule = (struct rule){ kind, .cfa = { .base = its->sp, .offset = depth } };
	if (abi == UNWIND_ARM64) {
		rule_set(rule, (struct place){ its->pc, ARM64_LR });
		return;
	}
	rule->cfa.offset += its->word;
	rule_set(rule, (struct place){ its->pc, its->sp, true, depth });
}

void rule_frame_pointer(struct rule *rule, enum unwind_abi abi)
{
	const struct abi *its = &abis[abi];

	*rule = (struct rule){ RULE_GUESSED, .cfa = { .base = its->fp, .offset = 2 * its->word } };
	rule_set(rule, (struct place){ its->pc, its->fp, true, its->word });
	rule_set(rule, (struct place){ its->fp, its->fp, true, 0 });
	for (uint8_t number = 0; number < its->pc; number++)
		if (its->preserved & BIT(number) && number != its->fp)
			rule_set(rule, (struct place){ number, BASE_UNKNOWN });
	/* There the two words may lie anywhere in the frame. */
	if (abi == UNWIND_ARM64)
		rule_set(rule, (struct place){ its->sp, BASE_UNKNOWN });
}

static bool is_mostly_described(const struct module *module)
{
	uint64_t code = 0;

	for (size_t i = 0; i < module->segments.count; i++)
		code += module->segments.items[i].executable ? module->segments.items[i].size : 0;
	return MAX(module->eh_frame.place.size, module->debug_frame.place.size) >
	       code / CODE_FOR_EACH_CFI_BYTE;
}

/*
 * In code that keeps no frame pointer, the register may point at a frame further up, which would
 * hide callers. Where a compiler has described its functions, the rest is assembly: wrappers that
 * have a frame when they call, and stubs that never do.
 */
static bool guess_rule(const struct site *site, struct rule *rule)
{
	const struct module *module = site->module;

	if (module->file.lost)
		return false;
	rule_frame_pointer(rule, site->abi);
	if (module->public.type == CODE_ELF)
		return !module->search_table.size && !module->eh_frame.place.size;
	return !site->exact || !is_mostly_described(module);
}

/* A handler returns to the very start of its trampoline, which newer vDSOs do not allow for. */
static bool trampoline_rule(const struct site *site, struct rule *rule)
{
	struct site start = *site;

	start.exact = true;
	return !site->exact && cfi_rule(&start, rule) && rule->kind == RULE_INTERRUPTED;
}

static bool find_rule(const struct site *site, struct rule *rule)
{
	struct module *module = site->module;

	if (module->public.unread)
		return site->abi == UNWIND_I386 && x86_rule(site, rule);
	if (module->abi != site->abi)
		return false;
	if (module->public.type == CODE_PE && site->abi == UNWIND_X86_64)
		return pdata_rule(site, rule);
	if (site->abi == UNWIND_ARM64)
		return arm64_signal_rule(site, rule) || cfi_rule(site, rule) ||
		       arm64_rule(site, rule) || guess_rule(site, rule);
	return cfi_rule(site, rule) || trampoline_rule(site, rule) || x86_rule(site, rule) ||
	       guess_rule(site, rule);
}

void rule_find(const struct site *site, struct rule *rule)
{
	*rule = (struct rule){};
	if (site->module->public.type == CODE_JIT)
		rule_frame_pointer(rule, site->abi);
	else if (!find_rule(site, rule))
		*rule = (struct rule){ RULE_NONE };
}

enum call_kind call_find(const struct site *site)
{
	struct module *module = site->module;
	const struct segment *segment = module_segment(module, site->address - 1);

	/* Their code cannot be read, so they get the benefit of the doubt. */
	if (module->public.type == CODE_JIT || module->public.unread)
		return CALL_INDIRECT;
	if (!segment || !segment->executable || module->abi != site->abi)
		return CALL_NONE;
	if (module->encrypted)
		return CALL_INDIRECT;
	if (site->abi == UNWIND_ARM64)
		return arm64_call_before(module, site->address);
	return x86_call_before(module, site->address);
}
