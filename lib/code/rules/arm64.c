// SPDX-License-Identifier: MIT
/* The arm64 code that has no call frame information: the vDSO and the PLT. */
#include "code/rules/rule.h"

#define MOV_X8_SIGRETURN 0xd2801168
#define SVC_0 0xd4000001
#define BR_X17 0xd61f0220
#define IS_BL(code) (((code)&0xfc000000) == 0x94000000)
#define IS_BLR(code) (((code)&0xfefff000) == 0xd63f0000) /* with authentication too */

#define PLT_ENTRY_LENGTH 4

/* Past the siginfo, the ucontext's own fields and the fault's address. */
#define SIGNAL_REGISTERS_AT (128 + 176 + 8)

static uint32_t instruction(struct module *module, uint64_t address)
{
	uint32_t code;

	return module_read(module, address, &code, sizeof(code)) ? code : 0;
}

static bool is_sigreturn(struct module *module, uint64_t address)
{
	return instruction(module, address) == MOV_X8_SIGRETURN &&
	       instruction(module, address + 4) == SVC_0;
}

bool arm64_signal_rule(const struct site *site, struct rule *rule)
{
	if (!is_sigreturn(site->module, site->address) &&
	    !(site->exact && is_sigreturn(site->module, site->address - 4)))
		return false;
	*rule = (struct rule){ RULE_INTERRUPTED, .cfa.base = ARM64_SP };
	for (int number = 0; number <= ARM64_PC; number++)
		rule_set(rule, (struct place){ number, ARM64_SP, true,
					       SIGNAL_REGISTERS_AT + 8 * number });
	return true;
}

bool arm64_rule(const struct site *site, struct rule *rule)
{
	if (!site->exact)
		return false;
	rule_frameless(rule, site->abi, RULE_GUESSED, 0);
	for (uint64_t i = 0; i < PLT_ENTRY_LENGTH; i++)
		if (instruction(site->module, site->address + 4 * i) == BR_X17)
			return true;
	/* Its functions call nothing, but may move the stack pointer. */
	rule_set(rule, (struct place){ ARM64_SP, BASE_UNKNOWN });
	return module_is_named(site->module, "[vdso]");
}

enum call_kind arm64_call_before(struct module *module, uint64_t address)
{
	uint32_t code = address % 4 ? 0 : instruction(module, address - 4);

	if (IS_BL(code))
		return CALL_DIRECT;
	return IS_BLR(code) ? CALL_INDIRECT : CALL_NONE;
}
