// SPDX-License-Identifier: MIT
/*
 * usage: code-sampler COMMAND...
 * Stops COMMAND's first thread every 2 ms, and unwinds it with lib/code and with libdw's own
 * unwinder. Prints as JSON how they agree, and what ours costs with the processor's caches cold.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "code/code.h"

#define PERIOD_US 2000

static pid_t pid;
static struct code *code;
static Dwfl *dwfl;
static uint64_t theirs[UNWIND_MAX_FRAMES];
static size_t their_count;

static int add_frame(Dwfl_Frame *frame, void *unused)
{
	bool exact;

	if (their_count == UNWIND_MAX_FRAMES || !dwfl_frame_pc(frame, &theirs[their_count], &exact))
		return DWARF_CB_ABORT;
	theirs[their_count++] -= !exact;
	return DWARF_CB_OK;
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static void read_maps(void)
{
	static const Dwfl_Callbacks callbacks = { dwfl_linux_proc_find_elf, find_no_debug_file };

	dwfl_end(dwfl);
	dwfl = dwfl_begin(&callbacks);
	if (!code_read_maps(code, pid) || dwfl_linux_proc_report(dwfl, pid) ||
	    dwfl_report_end(dwfl, NULL, NULL) || dwfl_linux_proc_attach(dwfl, pid, true))
		errx(1, "cannot read the program's mappings");
}

static struct unwind_sample take_sample(void)
{
	static char bytes[1 << 20];
	struct unwind_sample sample;
	struct user_regs_struct r;
	struct iovec remote;
	ssize_t size;

	ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &(struct iovec){ &r, sizeof(r) });
#ifdef __x86_64__
	sample = (struct unwind_sample){ UNWIND_X86_64,
					 { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
					   r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15,
					   r.rip },
					 .stack.address = r.rsp };
#else
	sample = (struct unwind_sample){ UNWIND_ARM64, .stack.address = r.sp };
	memcpy(sample.registers, &r, sizeof(sample.registers));
#endif
	remote = (struct iovec){ (void *)sample.stack.address, sizeof(bytes) };
	size = process_vm_readv(pid, &(struct iovec){ bytes, sizeof(bytes) }, 1, &remote, 1, 0);
	sample.stack.size = MAX(size, 0);
	sample.stack.bytes = bytes;
	return sample;
}

static bool knows_all_of_theirs(void)
{
	const struct space *space = map_get(&code->spaces, pid);

	for (size_t i = 0; i < their_count; i++)
		if (!space_find(space, theirs[i]))
			return false;
	return their_count > 1;
}

static bool agrees(const struct unwind_stack *stack)
{
	const struct space *space = map_get(&code->spaces, pid);

	for (size_t i = 0; i < MIN(stack->count, their_count); i++) {
		const struct region *region = space_find(space, theirs[i]);

		if (!region ||
		    (struct code_module *)(region->module ?: space->jit) !=
			    stack->frames[i].module ||
		    theirs[i] - region->bias != stack->frames[i].offset)
			return false;
	}
	return true;
}

static void ask_libdw(void)
{
	their_count = 0;
	dwfl_getthread_frames(dwfl, pid, add_frame, NULL);
}

static double cpu_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static bool stop_later(void)
{
	int status;

	ptrace(PTRACE_CONT, pid, 0, 0);
	usleep(PERIOD_US);
	tgkill(pid, pid, SIGSTOP);
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
		if (WSTOPSIG(status) == SIGSTOP)
			return true;
		ptrace(PTRACE_CONT, pid, 0, (long)WSTOPSIG(status));
	}
	return false;
}

int main(int argc, char **argv)
{
	size_t samples = 0, frames = 0, different = 0, shorter = 0, whole = 0;
	struct unwind_stack stack;
	double spent = 0;

	if (argc < 2)
		errx(2, "usage: code-sampler COMMAND...");
	pid = fork();
	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	}
	waitpid(pid, NULL, 0);
	code = code_new(code_open_by_path, NULL);
	for (read_maps(); stop_later(); samples++) {
		struct unwind_sample sample;

		ask_libdw();
		if (!knows_all_of_theirs()) {
			read_maps();
			ask_libdw();
		}
		sample = take_sample();
		spent -= cpu_us();
		unwind(code, pid, &sample, &stack);
		spent += cpu_us();
		frames += stack.count;
		different += !agrees(&stack);
		shorter += stack.count < their_count;
		whole += stack.whole;
	}
	if (!samples)
		errx(1, "the program has ended before the first sample");
	printf("{\"samples\": %zu, \"different\": %zu, \"shorter\": %zu, \"whole\": %zu, \"frames_each\": %.1f, \"us_each\": %.1f, \"rules\": %zu}\n",
	       samples, different, shorter, whole, (double)frames / samples, spent / samples,
	       code->sites.count);
	return 0;
}
