// SPDX-License-Identifier: MIT
/* Chooses the source of each address's rule, and keeps the answer. */
#include <elf.h>

#include "code/rules/rule.h"

/* About 8 MiB. When there are more, all are forgotten, and the busy ones soon come back. */
#define MAX_RULES 65000
#define ADDRESS_BITS 36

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

/* Elsewhere the register is as likely to point at a frame further up, which would hide callers. */
static bool may_keep_frame_pointer(const struct module *module)
{
	if (module->public.type == CODE_PE)
		return module->abi == UNWIND_I386;
	return !module->search_table.size && !module->eh_frame.place.size;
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
	if (site->abi == UNWIND_ARM64) {
		if (arm64_signal_rule(site, rule) || cfi_rule(site, rule) || arm64_rule(site, rule))
			return true;
	} else if (cfi_rule(site, rule) || x86_rule(site, rule)) {
		return true;
	}
	rule_frame_pointer(rule, site->abi);
	return may_keep_frame_pointer(module) && !module->file.lost;
}

static NOINLINE struct rule *add_rule(struct code *code, const struct site *site, uint64_t key)
{
	struct rule rule = {}, *kept;

	if (site->module->public.type == CODE_JIT)
		rule_frame_pointer(&rule, site->abi);
	else if (site->address >> ADDRESS_BITS || !find_rule(site, &rule))
		rule = (struct rule){ RULE_NONE };
	if (code->rules.count >= MAX_RULES)
		map_clear(&code->rules, free);
	kept = xmemdup(&rule, 1, offsetof(struct rule, places) + rule.count * sizeof(*rule.places));
	map_put(&code->rules, key, kept);
	return kept;
}

struct rule *rule_at(struct code *code, const struct site *site)
{
	uint64_t address = site->module->public.type == CODE_JIT ? 0 : site->address;
	uint64_t key = (uint64_t)site->module->file.number << (ADDRESS_BITS + 1) |
		       MIN(address, BIT(ADDRESS_BITS));

	key = key << 3 | site->abi << 1 | site->exact;
	return map_get(&code->rules, key) ?: add_rule(code, site, key);
}

static enum call_kind read_call(const struct site *site)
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

enum call_kind call_before(struct code *code, const struct site *site)
{
	struct rule *rule = rule_at(code, site);

	if (rule->call == CALL_UNREAD)
		rule->call = read_call(site);
	return rule->call;
}
