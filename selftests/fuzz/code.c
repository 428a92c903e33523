// SPDX-License-Identifier: MIT
/*
 * The input is an ELF or PE file. It is mapped as a loader would, and unwound from many of its
 * addresses, over a stack that holds more of them.
 */
#include <string.h>
#include <unistd.h>

#include "code/code.h"
#include "fuzz.h"

#define BASE 0x10000000
#define STACK 0x70000000
#define STACK_SIZE 1024
#define PAGE 4096
#define SAMPLES 48

static int file;

static int open_input(void *context, uint32_t pid, const struct code_mapping *mapping)
{
	return dup(file);
}

static uint64_t state;

static uint64_t next_random(void)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state >> 33;
}

/* Mostly in the code, so that the walk goes on. */
static uint64_t pick_address(const struct region *region)
{
	const struct module *module = region->module;

	for (size_t i = 0; module && i < module->segments.count; i++) {
		const struct segment *segment = &module->segments.items[i];

		if (segment->executable && segment->size && next_random() % 16)
			return region->bias + segment->address + next_random() % segment->size;
	}
	return region->start + next_random() % (region->end - region->start);
}

static uint64_t pick_word(const struct region *region)
{
	return next_random() % 4 ? pick_address(region) :
				   STACK + next_random() % STACK_SIZE / 8 * 8;
}

static void unwind_all(struct code *code, const struct region *region)
{
	struct unwind_sample sample = { region->module ? region->module->abi % UNWIND_ABIS : 0 };
	static const int sp[] = { X64_SP, I386_SP, ARM64_SP }, pc[] = { X64_IP, I386_IP, ARM64_PC };
	size_t word = sample.abi == UNWIND_I386 ? 4 : 8;
	struct unwind_stack stack;
	char bytes[STACK_SIZE];

	for (size_t at = 0; at < sizeof(bytes); at += word)
		memcpy(bytes + at, &(uint64_t){ pick_word(region) }, word);
	for (int i = 0; i < SAMPLES; i++) {
		for (size_t number = 0; number < UNWIND_REGISTERS; number++)
			sample.registers[number] = pick_word(region);
		sample.registers[sp[sample.abi]] = STACK;
		sample.registers[pc[sample.abi]] = pick_address(region);
		sample.stack = (struct unwind_memory){ STACK, next_random() % STACK_SIZE, bytes };
		sample.link_type = next_random() % 16;
		sample.link = (struct unwind_memory){ 0, next_random() % 256, bytes + 512 };
		sample.outer = (struct unwind_memory){ STACK, STACK_SIZE, bytes };
		unwind(code, 1, &sample, &stack);
		CHECK(stack.count >= 1 && stack.count <= UNWIND_MAX_FRAMES);
		for (size_t frame = 1; frame < stack.count; frame++)
			CHECK(stack.frames[frame].module);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "/game", "/ntdll.dll", "/ntdll.so", "/wow64cpu.dll" };
	struct code_mapping mapping = { BASE, PAGE, 0, names[size % ARRAY_SIZE(names)] };
	struct code *code = code_new(open_input, NULL);
	const struct region *region;

	state = size;
	file = scratch_file();
	CHECK(write(file, data, size) == (ssize_t)size);
	code_map(code, 1, &mapping);
	if (!space_find(map_get(&code->spaces, 1), BASE)) {
		mapping.size = size + 1;
		mapping.executable = true;
		code_map(code, 1, &mapping);
	}
	region = space_find(map_get(&code->spaces, 1), BASE);
	if (region) {
		CHECK(!region->module ||
		      !region->module->id[strspn(region->module->id, "0123456789abcdef")]);
		unwind_all(code, region);
	}
	code_free(code);
	return 0;
}
