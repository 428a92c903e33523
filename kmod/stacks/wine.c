// SPDX-License-Identifier: GPL-2.0
/*
 * Wine runs a thread's Unix side on a stack of its own, and saves the Windows side's registers in a
 * syscall frame at that stack's top. The thread's environment block (TEB) leads to both. All of it
 * is the program's memory, so a wrong value only makes for a useless copy.
 */
#include <linux/sizes.h>

#include "registers.h"
#include "stacks.h"

/* Threads that drivers start inherit the TEB's address, but their stacks lie elsewhere. */
#define UNIX_STACK_MOST SZ_512K

/* The field moved during Wine 10. Its old place then holds a size, which is no address. */
#define LOWEST_ADDRESS SZ_64K

#define TEB64_WOW_OFFSET	0x180c	/* to the 32-bit TEB, if there is one */
#define TEB64_WOW_CPU		0x1488	/* its 32-bit side's saved registers */
#define WOW_CPU_EDI		0xa0
#define WOW_LINK_SIZE		0x30
#define WOW_LINK_ESP		0x28

struct layout {
	enum katra_stack_link link;
	u8 word;
	u16 top, bottom, self, frame, newer_frame;	/* in the TEB */
	u16 frame_size, frame_sp;
};

static const struct layout wine64 = {
	.link = KATRA_LINK_WINE64, .word = 8, .top = 0x08, .bottom = 0x10, .self = 0x30,
	.frame = 0x328, .newer_frame = 0x378, .frame_size = 0xa0, .frame_sp = 0x88,
};

static const struct layout wine32 = {
	.link = KATRA_LINK_WINE32, .word = 4, .top = 0x04, .bottom = 0x08, .self = 0x18,
	.frame = 0x1f8, .newer_frame = 0x218, .frame_size = 0x38, .frame_sp = 0x0c,
};

/* 0 if it cannot be read. */
static unsigned long word_at(unsigned long address, size_t size)
{
	unsigned long word = 0;

	return katra_peek(&word, address, size) == size ? word : 0;
}

static void set_part(struct katra_stack_plan *plan, enum katra_stack_part part, unsigned long start,
		     unsigned long end)
{
	plan->parts[part].start = start;
	plan->parts[part].end = start ? max(start, end) : 0;
}

/* A 32-bit program in a 64-bit process, while it is in Wine's 64-bit code. */
static void plan_wow64(struct katra_stack_plan *plan, unsigned long teb, unsigned long teb32)
{
	unsigned long link = word_at(teb + TEB64_WOW_CPU, wine64.word) + WOW_CPU_EDI;

	plan->link = KATRA_LINK_WOW64;
	set_part(plan, KATRA_PART_LINK, link, link + WOW_LINK_SIZE);
	set_part(plan, KATRA_PART_OUTER, word_at(link + WOW_LINK_ESP, wine32.word),
		 word_at(teb32 + wine32.top, wine32.word));
}

static bool end_at_top(struct katra_stack_plan *plan, const struct layout *wine, unsigned long teb,
		       unsigned long sp)
{
	unsigned long top = word_at(teb + wine->top, wine->word);

	if (sp >= top || sp < word_at(teb + wine->bottom, wine->word))
		return false;
	plan->parts[KATRA_PART_STACK].end = top;
	return true;
}

static void plan_thread(struct katra_stack_plan *plan, const struct layout *wine, unsigned long teb,
			struct pt_regs *regs)
{
	s32 wow = wine == &wine64 ? word_at(teb + TEB64_WOW_OFFSET, sizeof(wow)) : 0;
	unsigned long frame = word_at(teb + wine->frame, wine->word);
	bool in_unix;

	if (wow && !user_64bit_mode(regs)) {
		end_at_top(plan, &wine32, teb + wow, regs->sp);
		return;
	}
	if (frame < LOWEST_ADDRESS)
		frame = word_at(teb + wine->newer_frame, wine->word);
	in_unix = frame - regs->sp < UNIX_STACK_MOST;
	if (in_unix)
		plan->parts[KATRA_PART_STACK].end = frame;

	if ((in_unix || end_at_top(plan, wine, teb, regs->sp)) && wow) {
		plan_wow64(plan, teb, teb + wow);
		return;
	}
	plan->link = wine->link;
	set_part(plan, KATRA_PART_LINK, frame, frame + wine->frame_size);
	if (in_unix)
		set_part(plan, KATRA_PART_OUTER, word_at(frame + wine->frame_sp, wine->word),
			 word_at(teb + wine->top, wine->word));
}

static bool is_teb(const struct layout *wine, unsigned long teb)
{
	return teb && word_at(teb + wine->self, wine->word) == teb;
}

void katra_wine_plan(struct katra_stack_plan *plan, struct pt_regs *regs)
{
	unsigned long teb = current->thread.gsbase;

	if (is_teb(&wine64, teb)) {
		plan_thread(plan, &wine64, teb, regs);
	} else if (!user_64bit_mode(regs)) {
		teb = katra_segment_base(current->thread.fsindex);
		if (is_teb(&wine32, teb))
			plan_thread(plan, &wine32, teb, regs);
	}
}
