// SPDX-License-Identifier: GPL-2.0
/*
 * For emulated x86-64 guests only. The kernel patches its code behind a temporary int3, as at every
 * change of a tracepoint. If another emulated CPU is translating that code just then, QEMU may keep
 * the int3 for good, and the kernel would die of it. This runs what the memory really holds.
 */
#include <linux/ftrace.h>
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <asm/text-patching.h>

static unsigned long stale;
module_param(stale, ulong, 0444);
MODULE_PARM_DESC(stale, "How often a stale int3 has been run");

/* What jump labels and static calls put at a site. */
static bool emulate(struct pt_regs *regs, const u8 *site)
{
	unsigned long next = (unsigned long)site + JMP32_INSN_SIZE;

	switch (READ_ONCE(*site)) {
	case CALL_INSN_OPCODE:
		int3_emulate_push(regs, next);
		fallthrough;
	case JMP32_INSN_OPCODE:
		int3_emulate_jmp(regs, next + *(s32 *)(site + 1));
		return true;
	case JMP8_INSN_OPCODE:
		int3_emulate_jmp(regs, (unsigned long)site + JMP8_INSN_SIZE + (s8)site[1]);
		return true;
	case RET_INSN_OPCODE:
		int3_emulate_ret(regs);
		return true;
	case 0x66:	/* a nop of two bytes */
		int3_emulate_jmp(regs, (unsigned long)site + JMP8_INSN_SIZE);
		return true;
	case 0x0f:	/* one of five, if it is not a conditional jump */
		if (site[1] != 0x1f)
			return false;
		int3_emulate_jmp(regs, next);
		return true;
	default:
		return false;
	}
}

static bool step_over(struct pt_regs *regs)
{
	const u8 *site = (const u8 *)regs->ip - INT3_INSN_SIZE;
	static const u8 *last;

	if (user_mode(regs))
		return false;
	if (emulate(regs, site)) {
		WRITE_ONCE(last, site);
		WRITE_ONCE(stale, READ_ONCE(stale) + 1);
		return true;
	}
	if (site != READ_ONCE(last))
		return false;
	/* The site's next patching has begun since the trap: its own handler will see to it. */
	int3_emulate_jmp(regs, (unsigned long)site);
	return true;
}

#if defined(CONFIG_KPROBES) && defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
static int handled(struct pt_regs *regs)
{
	return 1;
}

static void notrace before_kprobes(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
				   struct ftrace_regs *fregs)
{
	struct pt_regs *call = ftrace_get_regs(fregs);

	if (step_over((struct pt_regs *)call->di))
		call->ip = (unsigned long)handled;
}

/* The kprobes of 6.1 come before any notifier, and would retry the int3 for ever. */
static int __init katra_qemu_init(void)
{
	static struct kprobe lookup = { .symbol_name = "kprobe_int3_handler" };
	static struct ftrace_ops ops = {
		.func = before_kprobes,
		.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY,
	};

	/* This is refused, but not before it has found the address. */
	if (!register_kprobe(&lookup))
		unregister_kprobe(&lookup);
	return ftrace_set_filter_ip(&ops, (unsigned long)lookup.addr, 0, 0) ?:
	       register_ftrace_function(&ops);
}
#else
static int on_die(struct notifier_block *block, unsigned long reason, void *data)
{
	const struct die_args *args = data;

	return reason == DIE_INT3 && step_over(args->regs) ? NOTIFY_STOP : NOTIFY_DONE;
}

static int __init katra_qemu_init(void)
{
	static struct notifier_block notifier = { .notifier_call = on_die };

	return register_die_notifier(&notifier);
}
#endif
module_init(katra_qemu_init);

MODULE_DESCRIPTION("Works round QEMU's stale translations, for katra's selftests");
MODULE_LICENSE("GPL");
