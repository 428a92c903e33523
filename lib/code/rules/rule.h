/* SPDX-License-Identifier: MIT */
/*
 * A rule tells how to get the caller's registers at one address. Every source of unwind data is
 * turned into this one form, once for each address, so that a sample costs no parsing.
 */
#ifndef KATRA_CODE_RULES_RULE_H
#define KATRA_CODE_RULES_RULE_H

#include "code/code.h"

struct abi {
	uint8_t word; /* bytes */
	uint8_t sp;
	uint8_t fp;
	uint8_t pc; /* the last register */
	uint16_t machine;
	uint64_t preserved; /* the registers that a callee keeps, on Linux or on Windows */
};

extern const struct abi abis[UNWIND_ABIS];

/* As a base: the canonical frame address, which is the caller's stack pointer before the call. */
#define BASE_CFA UNWIND_REGISTERS
#define BASE_UNKNOWN (BASE_CFA + 1)

/* A register's value: @base's plus @offset, or with @load the word at that address. */
struct place {
	uint8_t target;
	uint8_t base;
	bool load;
	int32_t offset;
};

enum rule_kind {
	RULE_NONE,
	RULE_START, /* the thread's first function */
	RULE_CALLED,
	RULE_INTERRUPTED, /* the next address is not a return address: a signal or an exception */
	RULE_GUESSED, /* it holds only if it leads to a return address */
};

enum call_kind {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT
};

struct rule {
	uint8_t kind;
	uint8_t count;
	uint16_t reach; /* if not 0, every place is a word within so many bytes below the CFA */
	int32_t cfa_addend; /* after the load */
	struct place cfa;
	struct place places[UNWIND_REGISTERS];
};

/* A thread's place in a module. If not @exact, @address is a return address. */
struct site {
	struct module *module;
	enum unwind_abi abi;
	uint64_t address;
	bool exact;
};

/* Never NULL. Valid until either of these two is called again. */
const struct rule *rule_at(struct code *code, const struct site *site);
enum call_kind call_before(struct code *code, const struct site *site);

/* The same, without the cache. */
void rule_find(const struct site *site, struct rule *rule);
enum call_kind call_find(const struct site *site);

/* Replaces an earlier place of the same register. */
void rule_set(struct rule *rule, struct place place);

/* The return address lies @depth bytes up the stack, or on arm64 in the link register. */
void rule_frameless(struct rule *rule, enum unwind_abi abi, enum rule_kind kind, int32_t depth);
void rule_frame_pointer(struct rule *rule, enum unwind_abi abi);

/* The sources. Each is false if it knows nothing of the site. */
bool cfi_rule(const struct site *site, struct rule *rule);
bool pdata_rule(const struct site *site, struct rule *rule);
bool x86_rule(const struct site *site, struct rule *rule);
bool arm64_signal_rule(const struct site *site, struct rule *rule);
bool arm64_rule(const struct site *site, struct rule *rule);

/* How far above the stack pointer an x86-64 function's prologue leaves its frame pointer. */
bool x86_frame_depth(const struct site *site, const struct rule *rule, uint64_t *depth);

enum call_kind x86_call_before(struct module *module, uint64_t address);
enum call_kind arm64_call_before(struct module *module, uint64_t address);

#endif
