// SPDX-License-Identifier: MIT
/*
 * usage: code-stepper FILE COMMAND...
 * Takes a sample at every instruction between two breakpoints of COMMAND. It also watches each
 * call and return, and so knows the true stack without unwinding. For the calls before the first
 * breakpoint, the program passes what its system's own unwinder has found.
 */
#include <elf.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "steps.h"

#define MAX_STEPS 30000

static FILE *out;
static pid_t pid, tid;
static struct call calls[UNWIND_MAX_FRAMES];
static size_t depth;

static struct state {
	struct unwind_sample sample;
	uint64_t pc, sp, word, arguments[2];
	uint64_t link; /* where a call that was just made would return to */
} now;

static size_t peek(uint64_t address, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	return got > 0 ? got : 0;
}

static uint64_t number_at(uint64_t address, size_t size)
{
	uint64_t value = 0;

	peek(address, &value, size);
	return value;
}

static struct unwind_memory copy(int piece, uint64_t start, uint64_t end)
{
	static char room[3][STEP_STACK_SIZE];
	size_t size = end - start < STEP_STACK_SIZE ? end - start : STEP_STACK_SIZE;

	return (struct unwind_memory){ start, peek(start, room[piece], size), room[piece] };
}

#ifdef __x86_64__
#include <asm/ldt.h>

#define CS_32_BIT 0x23
#define WINE_RETURN_SHIFT 11 /* Wine's syscalls return to an earlier instruction of their stub */
#define UNIX_STACK_SIZE (512 << 10)

static bool at_breakpoint(void)
{
	return number_at(now.pc, 1) == 0xcc;
}

static void copy_wine(uint64_t teb, size_t word)
{
	struct unwind_sample *sample = &now.sample;
	bool wide = word == 8;
	uint64_t top = number_at(teb + word, word), frame, context;
	int32_t wow = wide ? (int32_t)number_at(teb + 0x180c, 4) : 0;
	bool in_unix;

	frame = number_at(teb + (wide ? 0x328 : 0x1f8), word);
	if (frame < 0x10000)
		frame = number_at(teb + (wide ? 0x378 : 0x218), word);
	in_unix = frame - now.sp < UNIX_STACK_SIZE;
	sample->stack = copy(0, now.sp, in_unix ? frame : top);
	if (wow && word == now.word &&
	    (in_unix || (now.sp >= number_at(teb + 0x10, 8) && now.sp < top))) {
		context = number_at(teb + 0x1488, 8) + 0xa0;
		sample->link_type = UNWIND_LINK_WOW64;
		sample->link = copy(1, context, context + 0x30);
		sample->outer = copy(2, number_at(context + 0x28, 4), number_at(teb + wow + 4, 4));
	} else if (word == now.word) {
		sample->link_type = wide ? UNWIND_LINK_WINE64 : UNWIND_LINK_WINE32;
		sample->link = copy(1, frame, frame + (wide ? 0xa0 : 0x38));
		if (in_unix)
			sample->outer = copy(2, number_at(frame + (wide ? 0x88 : 0x0c), word), top);
	}
}

static void look(void)
{
	struct user_regs_struct r;
	struct user_desc fs = {};

	if (ptrace(PTRACE_GETREGS, tid, 0, &r))
		err(1, "cannot read the registers");
	now = (struct state){ .pc = r.rip, .sp = r.rsp, .arguments = { r.rax, r.rdx } };
	now.word = r.cs == CS_32_BIT ? 4 : 8;
	now.link = number_at(now.sp, now.word);
	if (now.word == 4)
		now.sample = (struct unwind_sample){ UNWIND_I386,
						     { r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp,
						       r.rsi, r.rdi, r.rip } };
	else
		now.sample = (struct unwind_sample){ UNWIND_X86_64,
						     { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
						       r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
						       r.r12, r.r13, r.r14, r.r15, r.rip } };
	if (now.word == 4 && r.fs)
		ptrace(PTRACE_GET_THREAD_AREA, tid, r.fs >> 3, &fs);
	if (r.gs_base && number_at(r.gs_base + 0x30, 8) == r.gs_base)
		copy_wine(r.gs_base, 8);
	else if (fs.base_addr)
		copy_wine(fs.base_addr, 4);
	else
		now.sample.stack = copy(0, now.sp, UINT64_MAX);
}

static bool has_called(const struct state *before)
{
	return now.sp == before->sp - now.word && now.link - before->pc - 2 < 8 &&
	       now.pc != now.link;
}

static void pass_breakpoint(void)
{
}

static void sign_return_address(const struct state *before)
{
}
#else
#define WINE_RETURN_SHIFT 0
#define PACIASP 0xd503233f
#define AUTIASP 0xd50323bf
#define SIGNATURE (0x5aULL << 48)

static bool at_breakpoint(void)
{
	return number_at(now.pc, 4) == 0xd4200000;
}

static void access_registers(enum __ptrace_request request, struct user_regs_struct *registers)
{
	if (ptrace(request, tid, NT_PRSTATUS, &(struct iovec){ registers, sizeof(*registers) }))
		err(1, "cannot reach the registers");
}

static void look(void)
{
	struct user_regs_struct r;

	access_registers(PTRACE_GETREGSET, &r);
	now = (struct state){ { UNWIND_ARM64 }, r.pc, r.sp, 8, { r.regs[0], r.regs[1] },
			      r.regs[ARM64_LR] };
	memcpy(now.sample.registers, &r, sizeof(now.sample.registers));
	now.sample.stack = copy(0, now.sp, UINT64_MAX);
}

static bool has_called(const struct state *before)
{
	return now.link == before->pc + 4 && now.pc != now.link;
}

static void pass_breakpoint(void)
{
	struct user_regs_struct r;

	access_registers(PTRACE_GETREGSET, &r);
	r.pc += 4;
	access_registers(PTRACE_SETREGSET, &r);
}

/* For a processor that has no pointer authentication, and so has skipped the instruction. */
static void sign_return_address(const struct state *before)
{
	uint64_t instruction = number_at(before->pc, 4);
	struct user_regs_struct r;

	if ((instruction != PACIASP && instruction != AUTIASP) || getauxval(AT_HWCAP) & HWCAP_PACA)
		return;
	access_registers(PTRACE_GETREGSET, &r);
	r.regs[ARM64_LR] ^= SIGNATURE;
	access_registers(PTRACE_SETREGSET, &r);
}
#endif

static void push(uint64_t address, uint64_t sp, bool exact)
{
	if (depth == UNWIND_MAX_FRAMES)
		errx(1, "the calls are too deep");
	calls[depth++] = (struct call){ address, sp, exact };
}

static void pop_if_returned(void)
{
	for (size_t i = depth; i--;) {
		uint64_t shift = calls[i].address - now.pc;

		if (now.sp >= calls[i].sp &&
		    (!shift || (shift == WINE_RETURN_SHIFT && now.sample.link_type &&
				number_at(now.pc, 1) == 0xc3))) {
			depth = i;
			return;
		}
	}
}

static void put(const void *bytes, size_t size)
{
	if (size && !fwrite(bytes, size, 1, out))
		err(1, "cannot write");
}

static void write_header(void)
{
	static char maps[1 << 20], vdso[1 << 18];
	struct steps_header header = { pid };
	char name[32], *line;
	uint64_t start;
	FILE *file;

	snprintf(name, sizeof(name), "/proc/%d/maps", pid);
	file = fopen(name, "r");
	if (!file)
		err(1, "%s", name);
	header.maps_size = fread(maps, 1, sizeof(maps) - 1, file);
	fclose(file);
	line = strstr(maps, "[vdso]");
	if (line) {
		while (line > maps && line[-1] != '\n')
			line--;
		start = strtoull(line, &line, 16);
		header.vdso_size = peek(start, vdso, strtoull(line + 1, NULL, 16) - start);
	}
	put(&header, sizeof(header));
	put(maps, header.maps_size);
	put(vdso, header.vdso_size);
}

static void write_step(void)
{
	push(now.pc, now.sp, true);
	put(&(struct step){ now.sample, depth }, sizeof(struct step));
	put(now.sample.stack.bytes, now.sample.stack.size);
	put(now.sample.link.bytes, now.sample.link.size);
	put(now.sample.outer.bytes, now.sample.outer.size);
	put(calls, depth-- * sizeof(*calls));
}

/* Wine reads the clock all the time, and the vDSO would try again for as long as we step slowly. */
static void hide_vdso(void)
{
	uint64_t at;

	if (!getenv("WINEPREFIX"))
		return;
	tid = pid;
	look();
	for (at = now.sp + (number_at(now.sp, now.word) + 2) * now.word; number_at(at, now.word);)
		at += now.word;
	for (at += now.word; number_at(at, now.word); at += 2 * now.word)
		if (number_at(at, now.word) == AT_SYSINFO_EHDR)
			ptrace(PTRACE_POKEDATA, pid, at,
			       number_at(at, 8) ^ AT_SYSINFO_EHDR ^ AT_IGNORE);
	tid = 0;
}

/* Lets every other thread, and this one until its first breakpoint, go its way. */
static int await_stop(void)
{
	for (;;) {
		int status, signal;
		pid_t stopped = waitpid(-1, &status, __WALL);

		if (stopped < 0 || (stopped == pid && !WIFSTOPPED(status)))
			errx(1, "the program has ended before its second breakpoint");
		if (!WIFSTOPPED(status))
			continue;
		if (status >> 16 == PTRACE_EVENT_EXEC)
			hide_vdso();
		signal = status >> 16 ? 0 : WSTOPSIG(status);
		if (tid ? stopped == tid : signal == SIGTRAP) {
			tid = stopped;
			return signal == SIGTRAP ? 0 : signal;
		}
		ptrace(PTRACE_CONT, stopped, 0, signal == SIGSTOP ? 0L : (long)signal);
	}
}

static void start(char **command)
{
	pid = fork();
	if (!pid) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		if (ptrace(PTRACE_TRACEME, 0, 0, 0))
			err(1, "cannot be traced");
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	waitpid(pid, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, pid, 0,
	       (long)(PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL));
	hide_vdso();
	ptrace(PTRACE_CONT, pid, 0, 0);
	await_stop();
	pass_breakpoint();
	look();
}

int main(int argc, char **argv)
{
	int signal = 0;

	if (argc < 3)
		errx(2, "usage: code-stepper FILE COMMAND...");
	out = strcmp(argv[1], "-") ? fopen(argv[1], "we") : stdout;
	if (!out)
		err(1, "%s", argv[1]);
	start(argv + 2);
	write_header();
	for (uint64_t i = (uint32_t)now.arguments[1]; i--;)
		push(number_at(now.arguments[0] + i * now.word, now.word), UINT64_MAX, false);

	for (int i = 0; i < MAX_STEPS && !at_breakpoint(); i++) {
		struct state before = now;
		int delivered = signal;

		write_step();
		ptrace(PTRACE_SINGLESTEP, tid, 0, (long)delivered);
		signal = await_stop();
		if (!signal && !delivered)
			sign_return_address(&before);
		look();
		if (delivered) {
			push(before.pc, before.sp, true);
			push(now.link, now.sp, false);
		} else if (has_called(&before)) {
			push(now.link, before.sp, false);
		} else {
			pop_if_returned();
		}
	}
	if (!at_breakpoint())
		errx(1, "no second breakpoint within %d steps", MAX_STEPS);
	return fclose(out) != 0;
}
