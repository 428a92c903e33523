// SPDX-License-Identifier: MIT
/* Address spaces, and files that are damaged or that change. The code is this program's own. */
#include <dirent.h>
#include <elf.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <ucontext.h>

#include <kselftest_harness.h>

#include "code/module.h"

#define PAGE 0x10000ULL /* the largest */
#define FAR 0x200000000ULL
#define MAX_GROWTH_KIB (32 << 10)

extern void *__libc_stack_end; /* NOLINT: ld.so names it */

static struct code *code;
static struct unwind_stack stack;
static struct unwind_sample own;
static void *truth[32];
static int true_count, copy = -1;
static char program[PATH_MAX];

static NOINLINE void take_sample(void)
{
	static char bytes[1 << 16];
	ucontext_t context;
	uint64_t sp;

	true_count = backtrace(truth, ARRAY_SIZE(truth));
	getcontext(&context);
#ifdef __x86_64__
	own.abi = UNWIND_X86_64;
	own.registers[X64_IP] = context.uc_mcontext.gregs[REG_RIP];
	own.registers[X64_BP] = context.uc_mcontext.gregs[REG_RBP];
	own.registers[X64_SP] = sp = context.uc_mcontext.gregs[REG_RSP];
#else
	own.abi = UNWIND_ARM64;
	memcpy(own.registers, context.uc_mcontext.regs, sizeof(context.uc_mcontext.regs));
	own.registers[ARM64_PC] = context.uc_mcontext.regs[ARM64_LR];
	own.registers[ARM64_SP] = sp = context.uc_mcontext.sp;
#endif
	own.stack = (struct unwind_memory){ sp, (uintptr_t)__libc_stack_end - sp, bytes };
	own.stack.size = MIN(own.stack.size, sizeof(bytes));
	memcpy(bytes, (void *)sp, own.stack.size);
}

/* In place of this program's file, it gives the copy that a test may spoil. */
static int open_copy(void *context, uint32_t pid, const struct code_mapping *mapping)
{
	if (!strcmp(mapping->path, program))
		return dup(copy);
	return code_open_by_path(context, pid, mapping);
}

static int copy_program(void)
{
	int from = open(program, O_RDONLY), to = memfd_create("copy", 0);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		;
	close(from);
	return to;
}

static void begin(void)
{
	if (!realpath("/proc/self/exe", program))
		abort();
	copy = copy_program();
	code = code_new(open_copy, NULL);
	take_sample();
}

static size_t unwind_own(uint32_t pid)
{
	unwind(code, pid, &own, &stack);
	return stack.count;
}

static struct unwind_frame frame_at(uint32_t pid, uint64_t address)
{
	struct unwind_sample sample = { UNWIND_X86_64, .registers[X64_IP] = address };

	unwind(code, pid, &sample, &stack);
	return stack.frames[0];
}

static const char *path_at(uint32_t pid, uint64_t address)
{
	const struct code_module *module = frame_at(pid, address).module;

	return module ? module->path : "none";
}

static void map(uint32_t pid, uint64_t start, uint64_t size, const char *path)
{
	code_map(code, pid, &(struct code_mapping){ start, size, 0, path, .executable = true });
}

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static long peak_kib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

static uint64_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state >> 24;
}

TEST(offsets_are_those_of_the_dynamic_linker)
{
	begin();
	ASSERT_TRUE(code_read_maps(code, getpid()));
	ASSERT_EQ(unwind_own(getpid()), true_count);
	EXPECT_TRUE(stack.whole);
	for (int i = 1; i < true_count; i++) {
		struct link_map *object;
		Dl_info info;

		ASSERT_NE(dladdr1(truth[i], &info, (void **)&object, RTLD_DL_LINKMAP), 0);
		EXPECT_EQ(stack.frames[i].offset, (uintptr_t)truth[i] - 1 - object->l_addr);
	}
}

TEST(a_mapping_replaces_what_it_overlaps)
{
	begin();
	map(1, FAR, 5 * PAGE, "/gone/a.so (deleted)");
	map(1, FAR + PAGE, PAGE, "/gone/b.so");
	code_unmap(code, 1, FAR + 3 * PAGE, PAGE);
	EXPECT_STREQ(path_at(1, FAR - 1), "none");
	EXPECT_STREQ(path_at(1, FAR + PAGE - 1), "/gone/a.so");
	EXPECT_STREQ(path_at(1, FAR + PAGE), "/gone/b.so");
	EXPECT_EQ(frame_at(1, FAR + 2 * PAGE).offset, 2 * PAGE);
	EXPECT_TRUE(frame_at(1, FAR + 2 * PAGE).module->unread);
	EXPECT_STREQ(path_at(1, FAR + 3 * PAGE), "none");
	EXPECT_STREQ(path_at(1, FAR + 4 * PAGE), "/gone/a.so");
	map(1, FAR + PAGE / 2, 4 * PAGE, NULL);
	EXPECT_STREQ(path_at(1, FAR + 3 * PAGE), "[jit]");
	EXPECT_EQ(frame_at(1, FAR + PAGE).offset, FAR + PAGE);
	EXPECT_STREQ(path_at(1, FAR + 5 * PAGE - 1), "/gone/a.so");
	code_map(code, 1, &(struct code_mapping){ FAR, 5 * PAGE });
	EXPECT_STREQ(path_at(1, FAR + PAGE), "none");
}

TEST(a_child_shares_modules_but_not_jit_code)
{
	int descriptors;
	struct code_module *first;

	begin();
	code_read_maps(code, getpid());
	code_forget(code, getpid());
	descriptors = count_descriptors();
	code_read_maps(code, getpid());
	map(getpid(), FAR, PAGE, "");
	code_fork(code, getpid(), 1);
	EXPECT_NE(frame_at(1, FAR).module, frame_at(getpid(), FAR).module);
	EXPECT_EQ(frame_at(1, FAR).module->pid, 1);
	unwind_own(getpid());
	first = stack.frames[0].module;
	code_forget(code, getpid());
	EXPECT_EQ(unwind_own(getpid()), 1);
	EXPECT_EQ(stack.frames[0].module, NULL);
	EXPECT_EQ(unwind_own(1), true_count);
	EXPECT_EQ(stack.frames[0].module, first);
	code_forget(code, 1);
	EXPECT_EQ(count_descriptors(), descriptors);
}

static void put(int fd, off_t at, uint32_t value)
{
	if (pwrite(fd, &value, sizeof(value), at) != sizeof(value))
		abort();
}

TEST(a_pe_header_stands_for_its_image)
{
	struct code_mapping header = { FAR, 0x1000, 0, program };

	begin();
	copy = memfd_create("game.exe", 0);
	put(copy, 0, 'M' | 'Z' << 8);
	put(copy, 0x3c, 0x40);
	put(copy, 0x40, 'P' | 'E' << 8);
	put(copy, 0x44, 0x8664);
	put(copy, 0x58, 0x20b);
	put(copy, 0x58 + 56, 4 * PAGE);
	put(copy, 0x1000, 0);
	code_map(code, 1, &header);
	map(1, FAR + PAGE, 4 * PAGE, NULL);
	EXPECT_EQ(frame_at(1, FAR + 2 * PAGE).module->type, CODE_PE);
	EXPECT_EQ(frame_at(1, FAR + 2 * PAGE).offset, 2 * PAGE);
	EXPECT_STREQ(path_at(1, FAR + 4 * PAGE), "[jit]");
	map(1, FAR, PAGE, NULL);
	EXPECT_STREQ(path_at(1, FAR + 2 * PAGE), "[jit]");
	header.size = 8 * PAGE;
	code_map(code, 1, &header);
	EXPECT_STREQ(path_at(1, FAR + 2 * PAGE), "none");
}

TEST(a_deleted_file_still_unwinds)
{
	begin();
	code_read_maps(code, getpid());
	close(copy);
	copy = -1;
	EXPECT_EQ(unwind_own(getpid()), true_count);
	EXPECT_GE(code_module_open(stack.frames[0].module), 0);
}

TEST(a_truncated_file_ends_the_stack)
{
	begin();
	code_read_maps(code, getpid());
	ASSERT_EQ(ftruncate(copy, 100), 0);
	EXPECT_EQ(unwind_own(getpid()), 1);
	EXPECT_FALSE(stack.whole);
}

TEST(an_overwritten_file_is_not_believed)
{
	begin();
	code_read_maps(code, getpid());
	ASSERT_EQ(futimens(copy, (struct timespec[]){ { 1 }, { 1 } }), 0);
	EXPECT_EQ(unwind_own(getpid()), 1);
	EXPECT_EQ(code_module_open(stack.frames[0].module), -1);
	code_read_maps(code, getpid());
	EXPECT_EQ(unwind_own(getpid()), true_count);
}

TEST(a_file_that_was_closed_for_others_is_opened_again)
{
	int descriptors, first;

	begin();
	first = copy;
	code_read_maps(code, getpid());
	descriptors = count_descriptors();
	for (uint64_t i = 0; i < MAX_OPEN_FILES + 50; i++) {
		copy = memfd_create("start", 0);
		sendfile(copy, first, &(off_t){ 0 }, 4096);
		map(1, FAR + i * 16 * PAGE, 16 * PAGE, program);
		ASSERT_STREQ(path_at(1, FAR + i * 16 * PAGE), program);
		close(copy);
	}
	copy = first;
	EXPECT_LE(count_descriptors(), descriptors + MAX_OPEN_FILES);
	EXPECT_EQ(unwind_own(getpid()), true_count);
}

TEST(only_the_mapped_regular_file_is_opened)
{
	char folder[] = "/tmp/katra-XXXXXX", *fifo;
	struct stat status;

	ASSERT_NE(mkdtemp(folder), NULL);
	fifo = xasprintf("%s/fifo", folder);
	EXPECT_EQ(mkfifo(fifo, 0600), 0);
	EXPECT_EQ(code_open_by_path(NULL, getpid(), &(struct code_mapping){ .path = fifo }), -1);
	unlink(fifo);
	rmdir(folder);
	free(fifo);
	begin();
	ASSERT_EQ(stat(program, &status), 0);
	for (int off = 0; off < 2; off++) {
		struct code_mapping mapping = { .path = program, .inode = status.st_ino + off };

		EXPECT_EQ(code_open_by_path(NULL, getpid(), &mapping) < 0, off);
	}
}

/* Every table claims to fill a file of a terabyte. */
TEST(a_huge_file_takes_little_memory)
{
	const uint64_t huge = 1ULL << 40;
	long before = peak_kib();
	Elf64_Ehdr *header;
	Elf64_Phdr *segments;
	Elf64_Shdr *sections;

	begin();
	header = mmap(NULL, lseek(copy, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
	ASSERT_NE(header, MAP_FAILED);
	segments = (void *)header + header->e_phoff;
	sections = (void *)header + header->e_shoff;
	for (int i = 0; i < header->e_shnum; i++)
		sections[i].sh_size = huge / 2;
	for (int i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == PT_GNU_EH_FRAME)
			put(copy, segments[i].p_offset + 8, UINT32_MAX);
		segments[i].p_filesz = huge / 2;
	}
	header->e_shnum = UINT16_MAX;
	ASSERT_EQ(ftruncate(copy, huge), 0);
	code_read_maps(code, getpid());
	EXPECT_LE(unwind_own(getpid()), true_count);
	EXPECT_STREQ(stack.frames[0].module->path, program);
	EXPECT_LT(peak_kib() - before, MAX_GROWTH_KIB);
}

TEST(ever_new_addresses_take_little_memory)
{
	long before = peak_kib();

	begin();
	code_read_maps(code, getpid());
	map(getpid(), FAR, FAR, "/gone/a.so");
	for (uint64_t i = 0; i < 1000000; i++)
		frame_at(getpid(), FAR + i);
	EXPECT_LT(peak_kib() - before, MAX_GROWTH_KIB);
	EXPECT_EQ(unwind_own(getpid()), true_count);
}

TEST(a_stack_that_is_cut_gives_the_inner_frames)
{
	struct unwind_stack full;

	begin();
	code_read_maps(code, getpid());
	unwind_own(getpid());
	for (full = stack; own.stack.size--;) {
		unwind_own(getpid());
		ASSERT_EQ(memcmp(stack.frames, full.frames, stack.count * sizeof(*full.frames)), 0);
		ASSERT_EQ(stack.whole, stack.count == full.count);
	}
	EXPECT_EQ(stack.count, 1);
}

TEST(garbage_is_never_a_frame)
{
	uint64_t *words;

	begin();
	code_read_maps(code, getpid());
	words = (uint64_t *)own.stack.bytes;
	for (int round = 0; round < 1000; round++) {
		for (size_t i = 0; i < own.stack.size / sizeof(*words); i++)
			words[i] = round % 2 ? next_random() % 4096 : own.stack.address + 8 * i;
		ASSERT_EQ(unwind_own(getpid()), 1);
		ASSERT_FALSE(stack.whole);
	}
}

TEST(a_frame_pointer_that_leads_to_itself_ends_the_stack)
{
	uint64_t words[] = { 0x1000, FAR + 8 };
	struct unwind_sample sample = { UNWIND_X86_64,
					{ [X64_IP] = FAR, [X64_SP] = 0x1000, [X64_BP] = 0x1000 },
					{ 0x1000, sizeof(words), words } };

	begin();
	map(1, FAR, PAGE, NULL);
	unwind(code, 1, &sample, &stack);
	EXPECT_EQ(stack.count, 2);
}

TEST_HARNESS_MAIN
