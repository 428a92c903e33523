// SPDX-License-Identifier: MIT
/*
 * Samples come far apart, so the processor has forgotten most of what the last one read. A large
 * program has only some hundreds of different rules: sharing them leaves one cold read a frame.
 */
#include "code/rules/rule.h"

/* 4 MiB each at most. When there are more, all are forgotten, and the busy ones soon come back. */
#define MAX_SITES 130000
#define MAX_RULES 12000

#define ADDRESS_BITS 36

enum question {
	RULE_OF_CALLER,
	RULE_OF_EXACT,
	CALL_BEFORE
};

static uint64_t key_of(const struct site *site, enum question question)
{
	uint64_t address = site->module->public.type == CODE_JIT ? 0 : site->address;

	return ((uint64_t)site->module->file.number << ADDRESS_BITS | address) << 4 |
	       site->abi << 2 | question;
}

static bool has_key(const struct site *site)
{
	return site->module->public.type == CODE_JIT || !(site->address >> ADDRESS_BITS);
}

static void make_room(struct code *code)
{
	if (code->sites.count < MAX_SITES && code->rules.count < MAX_RULES)
		return;
	map_clear(&code->sites, NULL);
	map_clear(&code->rules, free);
}

static uint16_t reach_of(const struct rule *rule, const struct abi *abi)
{
	int32_t lowest = 0;

	for (size_t i = 0; i < rule->count; i++) {
		const struct place *place = &rule->places[i];

		if (place->base != BASE_CFA || !place->load || place->target == abi->sp ||
		    place->offset > -abi->word || place->offset < -UINT16_MAX)
			return 0;
		lowest = MIN(lowest, place->offset);
	}
	return -lowest;
}

static uint64_t place_bits(const struct place *place)
{
	return (uint64_t)place->offset << 32 | place->target << 16 | place->base << 8 | place->load;
}

static uint64_t mix(uint64_t hash, uint64_t bits)
{
	hash = (hash ^ bits) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

static uint64_t head_bits(const struct rule *rule)
{
	return (uint64_t)rule->cfa_addend << 32 | (uint64_t)rule->reach << 16 | rule->count << 8 |
	       rule->kind;
}

static bool same(const struct rule *a, const struct rule *b)
{
	bool equal = head_bits(a) == head_bits(b) && place_bits(&a->cfa) == place_bits(&b->cfa);

	for (size_t i = 0; equal && i < a->count; i++)
		equal = place_bits(&a->places[i]) == place_bits(&b->places[i]);
	return equal;
}

static struct rule *share(struct code *code, const struct rule *rule)
{
	uint64_t hash = mix(mix(0, head_bits(rule)), place_bits(&rule->cfa));
	struct rule *kept;

	for (size_t i = 0; i < rule->count; i++)
		hash = mix(hash, place_bits(&rule->places[i]));
	for (; (kept = map_get(&code->rules, hash)); hash++)
		if (same(kept, rule))
			return kept;
	kept = xmemdup(rule, 1, sizeof(*rule));
	map_put(&code->rules, hash, kept);
	return kept;
}

static NOINLINE const struct rule *add_rule(struct code *code, const struct site *site,
					    uint64_t key)
{
	struct rule rule, *kept;

	rule_find(site, &rule);
	rule.reach = reach_of(&rule, &abis[site->abi]);
	make_room(code);
	kept = share(code, &rule);
	map_put(&code->sites, key, kept);
	return kept;
}

const struct rule *rule_at(struct code *code, const struct site *site)
{
	static const struct rule none = { RULE_NONE };
	uint64_t key = key_of(site, site->exact ? RULE_OF_EXACT : RULE_OF_CALLER);

	if (!has_key(site))
		return &none;
	return map_get(&code->sites, key) ?: add_rule(code, site, key);
}

enum call_kind call_before(struct code *code, const struct site *site)
{
	static enum call_kind kinds[] = { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };
	uint64_t key = key_of(site, CALL_BEFORE);
	enum call_kind *kind;

	if (!has_key(site))
		return CALL_NONE;
	kind = map_get(&code->sites, key);
	if (!kind) {
		kind = &kinds[call_find(site)];
		make_room(code);
		map_put(&code->sites, key, kind);
	}
	return *kind;
}
