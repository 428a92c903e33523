/* SPDX-License-Identifier: GPL-2.0 */
/* The current task's user registers, on each architecture. */
#ifndef _KATRA_REGISTERS_H
#define _KATRA_REGISTERS_H

#include <linux/nospec.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/string.h>

#include <katra/stacks.h>

/* Bytes of code that katra_is_spin_hint() wants, from four before the program counter. */
#define KATRA_CODE_AROUND 12

#ifdef CONFIG_X86_64
#include <asm/desc.h>

static inline bool katra_can_unwind(struct pt_regs *regs)
{
	return true;
}

static inline void katra_save_registers(struct katra_stack_record *record, struct pt_regs *regs)
{
	const u64 wide[] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp, regs->sp,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
		regs->r15, regs->ip,
	};
	const u32 narrow[] = {
		regs->ax, regs->cx, regs->dx, regs->bx, regs->sp, regs->bp, regs->si, regs->di,
		regs->ip,
	};
	int i;

	if (user_64bit_mode(regs)) {
		record->abi = KATRA_STACK_X86_64;
		memcpy(record->registers, wide, sizeof(wide));
		return;
	}
	record->abi = KATRA_STACK_I386;
	for (i = 0; i < ARRAY_SIZE(narrow); i++)
		record->registers[i] = narrow[i];
}

/* 0 unless @selector is one of the thread's own. */
static inline unsigned long katra_segment_base(unsigned short selector)
{
	unsigned int index = (selector >> 3) - GDT_ENTRY_TLS_MIN;

	if (index >= GDT_ENTRY_TLS_ENTRIES)
		return 0;
	index = array_index_nospec(index, GDT_ENTRY_TLS_ENTRIES);
	return get_desc_base(&current->thread.tls_array[index]);
}

/* As of the task's last switch. */
static inline unsigned long katra_thread_pointer(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? current->thread.fsbase :
				       katra_segment_base(current->thread.gsindex);
}

/* An interrupt comes before or after a pause. */
static inline bool katra_is_spin_hint(const u8 code[KATRA_CODE_AROUND])
{
	return !memcmp(code + 2, "\xf3\x90", 2) || !memcmp(code + 4, "\xf3\x90", 2);
}

#else /* CONFIG_ARM64 */
static inline bool katra_can_unwind(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

static inline void katra_save_registers(struct katra_stack_record *record, struct pt_regs *regs)
{
	record->abi = KATRA_STACK_ARM64;
	memcpy(record->registers, regs->regs, sizeof(regs->regs));
	record->registers[ARRAY_SIZE(regs->regs)] = regs->sp;
	record->registers[ARRAY_SIZE(regs->regs) + 1] = regs->pc;
}

static inline unsigned long katra_thread_pointer(struct pt_regs *regs)
{
	return current->thread.uw.tp_value;
}

/* An isb before a read of the counter is how the clock is read. */
static inline bool katra_is_spin_hint(const u8 code[KATRA_CODE_AROUND])
{
	const u32 yield = 0xd503203f, wfe = 0xd503205f, isb = 0xd5033fdf, mrs_cntvct = 0xd53be040;
	__le32 words[KATRA_CODE_AROUND / 4];
	int i;

	memcpy(words, code, sizeof(words));
	for (i = 0; i < 2; i++) {
		u32 word = le32_to_cpu(words[i]), next = le32_to_cpu(words[i + 1]);

		if (word == yield || word == wfe || (word == isb && (next & ~0x1f) != mrs_cntvct))
			return true;
	}
	return false;
}
#endif

#endif /* _KATRA_REGISTERS_H */
