// SPDX-License-Identifier: GPL-2.0
/* Syscalls. While these probes exist every thread on the machine takes the slower way in. */
#include <asm/syscall.h>
#include <trace/events/syscalls.h>

#include "event.h"
#include "probes.h"

static void probe_enter(void *data, struct pt_regs *regs, long number)
{
	union katra_raw_view view = {
		.syscall = { .number = number, .compat = in_compat_syscall() },
	};
	unsigned long arguments[6];

	syscall_get_arguments(current, regs, arguments);
	view.syscall.argument = arguments[0];
	katra_write_span(data, KATRA_SPAN_SYSCALL, KATRA_PHASE_BEGIN, &view);
}

static void probe_exit(void *data, struct pt_regs *regs, long result)
{
	union katra_raw_view view = {
		.syscall = {
			.number = syscall_get_nr(current, regs),
			.compat = in_compat_syscall(),
			.result = result,
		},
	};

	katra_write_span(data, KATRA_SPAN_SYSCALL, KATRA_PHASE_END, &view);
}

KATRA_PROBE(on_enter, sys_enter, probe_enter);
KATRA_PROBE(on_exit, sys_exit, probe_exit);

const struct katra_source katra_syscall_source = {
	.name = "syscalls",
	.groups = KATRA_GROUP_SYSCALL,
	.probes = { &on_exit, &on_enter },
};
