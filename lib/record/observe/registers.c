// SPDX-License-Identifier: MIT
#include "record/observe/registers.h"

#include <string.h>

#include "code/rules/rule.h"

#ifdef __aarch64__
static bool set_abi(struct katra_stack_record *record, bool narrow)
{
	record->abi = KATRA_STACK_ARM64;
	return !narrow;
}

static void take_values(struct katra_stack_record *record, const uint64_t *values)
{
	memcpy(record->registers, values, sizeof(record->registers));
}
#else
static bool set_abi(struct katra_stack_record *record, bool narrow)
{
	record->abi = narrow ? KATRA_STACK_I386 : KATRA_STACK_X86_64;
	return true;
}

static void take_values(struct katra_stack_record *record, const uint64_t *values)
{
	/* In perf's order. */
	static const uint8_t wide[] = { X64_AX, X64_BX, X64_CX, X64_DX, X64_SI, X64_DI,
					X64_BP, X64_SP, X64_IP, 8,	9,	10,
					11,	12,	13,	14,	15 };
	static const uint8_t narrow[] = { I386_AX, I386_BX, I386_CX, I386_DX, I386_SI,
					  I386_DI, I386_BP, I386_SP, I386_IP };
	const uint8_t *numbers = record->abi == KATRA_STACK_I386 ? narrow : wide;

	for (size_t i = 0; i <= abis[record->abi].pc; i++)
		record->registers[numbers[i]] = values[i];
}
#endif

bool registers_from_sample(struct katra_stack_record *record, bool narrow, const uint64_t *values)
{
	if (!set_abi(record, narrow))
		return false;
	take_values(record, values);
	record->parts[KATRA_PART_STACK].address = record->registers[abis[record->abi].sp];
	return true;
}

bool registers_from_entry(struct katra_stack_record *record, bool narrow, uint64_t sp, uint64_t pc)
{
	if (!set_abi(record, narrow))
		return false;
	record->registers[abis[record->abi].sp] = sp;
	record->registers[abis[record->abi].pc] = pc;
	record->parts[KATRA_PART_STACK].address = sp;
	return true;
}
