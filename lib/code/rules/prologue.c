// SPDX-License-Identifier: MIT
/* Tables that go by the frame pointer do not say how large a frame is, but its prologue does. */
#include <string.h>

#include "code/rules/fde.h"
#include "code/rules/rule.h"

/* A compiler may put a quick way out before the prologue, and other instructions into it. */
#define SEARCHED 256
#define PROLOGUE_MAX 64

#define SET_FRAME_POINTER "\x48\x89\xe5"
#define SUBTRACT_BYTE "\x48\x83\xec"
#define SUBTRACT_WORD "\x48\x81\xec"
#define SUBTRACT_128 "\x48\x83\xc4\x80" /* as an addition, which is shorter */
#define OPCODE_SIZE 3

/* The return address and the saved frame pointer lie above where that points. */
#define FRAME_RECORD 16

/* Every compiler gives it in four bytes, counted from where they lie. */
static bool function_start(const struct site *site, uint64_t *start)
{
	struct fde fde = {};
	bool found = fde_from_eh_frame(site->module, site->address - !site->exact, &fde);
	size_t at = fde.cie_size + 2 * sizeof(uint32_t);
	int32_t offset;

	found = found && at + sizeof(offset) <= fde.bytes.count;
	if (found) {
		memcpy(&offset, fde.bytes.items + at, sizeof(offset));
		*start = fde.address + at + offset;
	}
	free(fde.bytes.items);
	return found && *start < site->address;
}

/* A large frame is made a page at a time. */
static uint64_t subtracted(const unsigned char *code, const unsigned char *end)
{
	uint64_t sum = 0;
	uint32_t word;

	for (; code + OPCODE_SIZE < end; code++) {
		if (!memcmp(code, SUBTRACT_BYTE, OPCODE_SIZE)) {
			sum += code[OPCODE_SIZE];
		} else if (!memcmp(code, SUBTRACT_128, OPCODE_SIZE + 1)) {
			sum += 128;
		} else if (!memcmp(code, SUBTRACT_WORD, OPCODE_SIZE) &&
			   code + OPCODE_SIZE + sizeof(word) <= end) {
			memcpy(&word, code + OPCODE_SIZE, sizeof(word));
			sum += word;
		}
	}
	return sum;
}

bool x86_frame_depth(const struct site *site, const struct rule *rule, uint64_t *depth)
{
	unsigned char code[SEARCHED + PROLOGUE_MAX];
	const unsigned char *prologue;
	uint64_t start;
	size_t size;

	if (site->module->public.type != CODE_ELF || site->module->public.unread ||
	    rule->reach < FRAME_RECORD || !function_start(site, &start))
		return false;
	size = MIN(site->address - start, sizeof(code));
	if (!module_read(site->module, start, code, size))
		return false;
	prologue = memmem(code, size, SET_FRAME_POINTER, OPCODE_SIZE);
	if (!prologue)
		return false;
	*depth = rule->reach - FRAME_RECORD +
		 subtracted(prologue,
			    prologue + MIN((size_t)(code + size - prologue), PROLOGUE_MAX));
	return true;
}
