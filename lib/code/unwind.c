// SPDX-License-Identifier: MIT
#include <string.h>

#include "code/wine.h"

#define PUSHED_MAX 64
#define STACK_ALIGNMENT 16

struct walk {
	struct code *code;
	uint32_t pid;
	struct space *space;
	const struct unwind_sample *sample;
	struct unwind_stack *stack;
	const struct region *region; /* of the last frame, and so most likely of the next */
	struct cursor cursor;
	struct site site;
};

/* Why a run of frames has ended. */
enum end {
	END_LOST,
	END_START,
	END_BOUNDARY,
	END_UNSURE
};

static inline bool holds(const struct unwind_memory *memory, uint64_t address, size_t size)
{
	return memory->size >= size && address - memory->address <= memory->size - size;
}

static inline uint64_t word_at(const char *bytes, size_t size)
{
	uint32_t narrow;
	uint64_t wide;

	if (size == sizeof(wide)) {
		memcpy(&wide, bytes, sizeof(wide));
		return wide;
	}
	memcpy(&narrow, bytes, sizeof(narrow));
	return narrow;
}

static inline bool read_word(const struct walk *walk, uint64_t address, uint64_t *value)
{
	const struct unwind_memory *memory = &walk->sample->stack;
	size_t size = abis[walk->cursor.abi].word;

	if (!holds(memory, address, size))
		memory = &walk->sample->outer;
	if (!holds(memory, address, size))
		memory = &walk->sample->link;
	if (!holds(memory, address, size))
		return false;
	*value = word_at((const char *)memory->bytes + (address - memory->address), size);
	return true;
}

static inline bool find_value(const struct walk *walk, const struct place *place, uint64_t *value)
{
	const struct cursor *cursor = &walk->cursor;
	uint64_t address = cursor->values[place->base] + place->offset;

	*value = address;
	if (!cursor_knows(cursor, place->base))
		return false;
	if (!place->load || read_word(walk, address, value))
		return true;
	/* In an epilogue, compilers leave the rule of a register that has been popped as it was. */
	*value = cursor->values[place->target];
	return cursor->exact && place->base == BASE_CFA && place->target != abis[cursor->abi].pc &&
	       cursor_knows(cursor, place->target) &&
	       address < cursor->values[abis[cursor->abi].sp];
}

static bool find_cfa(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t cfa;

	if (find_value(walk, &rule->cfa, &cfa)) {
		cursor_set(cursor, BASE_CFA, cfa + rule->cfa_addend);
		return true;
	}
	/* arm64's frame pointer points at its saved copy, and so can stand in for a lost sp. */
	if (cursor->abi != UNWIND_ARM64 || rule->cfa.base != ARM64_SP ||
	    !cursor_knows(cursor, ARM64_FP))
		return false;
	for (size_t i = 0; i < rule->count; i++) {
		const struct place *place = &rule->places[i];

		if (place->target == ARM64_FP && place->base == BASE_CFA && place->load) {
			cursor_set(cursor, BASE_CFA, cursor->values[ARM64_FP] - place->offset);
			return true;
		}
	}
	return false;
}

/* The signature of a return address takes the bits above the highest that any address has. */
static uint64_t strip_signature(const struct space *space, uint64_t address)
{
	uint64_t top =
		space->mappings.count ? space->mappings.items[space->mappings.count - 1].end : 0;

	return top > 1 ? address & UINT64_MAX >> __builtin_clzll(top - 1) : address;
}

/* Nearly every frame: one check covers all its loads, and none depends on another. */
static inline bool restore_plainly(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t cfa = cursor->values[BASE_CFA], known = cursor->known;
	const struct unwind_memory *memory = &walk->sample->stack;
	size_t word = abis[cursor->abi].word;
	const char *top;

	if (!holds(memory, cfa - rule->reach, rule->reach))
		memory = &walk->sample->outer;
	if (!rule->reach || !holds(memory, cfa - rule->reach, rule->reach))
		return false;
	top = (const char *)memory->bytes + (cfa - memory->address);
	for (size_t i = 0; i < rule->count; i++) {
		cursor->values[rule->places[i].target] =
			word_at(top + rule->places[i].offset, word);
		known |= 1ULL << rule->places[i].target;
	}
	cursor->known = known;
	cursor_set(cursor, abis[cursor->abi].sp, cfa);
	return true;
}

static NOINLINE void restore(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	const struct abi *abi = &abis[cursor->abi];
	uint64_t values[UNWIND_REGISTERS], known = cursor->known | 1ULL << abi->sp;

	for (size_t i = 0; i < rule->count; i++) {
		const struct place *place = &rule->places[i];

		known &= ~(1ULL << place->target);
		known |= (uint64_t)find_value(walk, place, &values[i]) << place->target;
	}
	cursor->values[abi->sp] = cursor->values[BASE_CFA];
	for (size_t i = 0; i < rule->count; i++)
		cursor->values[rule->places[i].target] = values[i];
	cursor->known = known;
	/* Even when it is unknown, it stays as a lower bound. */
	if (!cursor_knows(cursor, abi->sp))
		cursor->values[abi->sp] = cursor->values[BASE_CFA];
}

/* Moves the cursor to the caller. */
static bool step(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	const struct abi *abi = &abis[cursor->abi];
	bool interrupted = rule->kind == RULE_INTERRUPTED;
	uint64_t sp = cursor->values[abi->sp];

	if (!find_cfa(walk, rule))
		return false;
	if (!restore_plainly(walk, rule))
		restore(walk, rule);
	if (cursor->abi == UNWIND_ARM64) {
		cursor->values[ARM64_PC] = strip_signature(walk->space, cursor->values[ARM64_PC]);
		cursor->known &= ~((uint64_t)!interrupted << ARM64_LR);
	}
	/* Only the innermost frame can be empty, and only a signal changes stacks. */
	if (!interrupted && cursor->values[abi->sp] < sp + !cursor->exact)
		return false;
	cursor->exact = interrupted;
	cursor->returning = !interrupted;
	return cursor_knows(cursor, abi->pc);
}

/* step() for the usual x86-64 frame, without its look-ups. False, with nothing done, for others. */
static inline bool step_usually(struct walk *walk, const struct rule *rule)
{
	const struct unwind_memory *stack = &walk->sample->stack;
	struct cursor *cursor = &walk->cursor;
	uint64_t cfa = cursor->values[rule->cfa.base] + rule->cfa.offset, known = cursor->known;
	const struct place *place = rule->places, *end = place + rule->count;
	const char *top;

	if (cursor->abi != UNWIND_X86_64 || rule->kind != RULE_CALLED || !rule->reach ||
	    rule->cfa.load || rule->cfa_addend || !cursor_knows(cursor, rule->cfa.base) ||
	    cfa <= cursor->values[X64_SP] || !holds(stack, cfa - rule->reach, rule->reach))
		return false;
	top = (const char *)stack->bytes + (cfa - stack->address);
	for (; place < end; place++) {
		memcpy(&cursor->values[place->target], top + place->offset, sizeof(uint64_t));
		known |= 1ULL << place->target;
	}
	cursor->known = known;
	cursor_set(cursor, X64_SP, cfa);
	cursor->exact = false;
	cursor->returning = true;
	return true;
}

static inline bool locate(struct walk *walk)
{
	const struct cursor *cursor = &walk->cursor;
	uint64_t pc = cursor->values[abis[cursor->abi].pc], inside = pc - cursor->returning;
	const struct region *region = walk->region;
	struct module *module;

	if (!region || !region->module || inside < region->start || inside >= region->end)
		region = space_find(walk->space, inside);
	if (!region)
		return false;
	if (!region->module && !walk->space->jit)
		walk->space->jit = module_of_jit(&walk->code->modules, walk->pid);
	module = region->module ?: walk->space->jit;
	walk->region = region;
	walk->site = (struct site){ module, cursor->abi, pc - region->bias, cursor->exact };
	return module;
}

/* Whether a guess about a frame of @callee has led to a place that could have called it. */
static bool confirm(struct walk *walk, const struct module *callee)
{
	enum call_kind call;

	if (rule_at(walk->code, &walk->site)->kind == RULE_INTERRUPTED)
		return true;
	call = call_before(walk->code, &walk->site);
	return call == CALL_INDIRECT || (call == CALL_DIRECT && callee->public.type != CODE_JIT);
}

static bool is_return_address(struct walk *walk, uint64_t address)
{
	const struct region *region = space_find(walk->space, address - 1);

	return region && region->module &&
	       call_find(
		       &(struct site){ region->module, walk->cursor.abi, address - region->bias });
}

/*
 * Until a frame has saved it, the frame pointer is unknown. It lies above the function's own
 * variables, and above any arguments that were pushed for the call under way.
 */
static NOINLINE void recover_frame_pointer(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t depth, above;

	if (cursor->abi != UNWIND_X86_64 || rule->cfa.base != X64_BP ||
	    cursor_knows(cursor, X64_BP) || !x86_frame_depth(&walk->site, rule, &depth))
		return;
	for (uint64_t pushed = 0; pushed <= PUSHED_MAX; pushed += sizeof(uint64_t)) {
		uint64_t fp = cursor->values[X64_SP] + depth + pushed;

		if (fp % STACK_ALIGNMENT == 0 && read_word(walk, fp + sizeof(fp), &above) &&
		    is_return_address(walk, above)) {
			cursor_set(cursor, X64_BP, fp);
			return;
		}
	}
}

static bool is_on_first_stack(const struct walk *walk)
{
	const struct unwind_memory *stack = &walk->sample->stack;

	return walk->cursor.values[abis[walk->cursor.abi].sp] - stack->address <= stack->size;
}

/* Adds frames from the located cursor on. With @linked it keeps to the first stack. */
static enum end add_frames(struct walk *walk, bool linked)
{
	struct unwind_stack *stack = walk->stack;

	while (stack->count < UNWIND_MAX_FRAMES) {
		struct module *module = walk->site.module;
		const struct rule *rule = rule_at(walk->code, &walk->site);
		bool guessed = rule->kind == RULE_GUESSED, stepped;

		stack->frames[stack->count++] =
			(struct unwind_frame){ &module->public,
					       walk->site.address - walk->cursor.returning };
		if (rule->kind == RULE_START)
			return END_START;
		if (stack->count == 1 && wine_is_in_passage(walk->sample, module))
			return END_UNSURE;
		if (unlikely(walk->sample->only_sp_and_pc))
			recover_frame_pointer(walk, rule);
		stepped = step_usually(walk, rule) || (rule->kind != RULE_NONE && step(walk, rule));
		if (linked &&
		    (!stepped || !is_on_first_stack(walk) || module->public.type == CODE_PE)) {
			if (wine_is_boundary(walk->sample, module, rule))
				return END_BOUNDARY;
			stepped = stepped && is_on_first_stack(walk);
		}
		if (!stepped || !locate(walk) || (guessed && !confirm(walk, module)))
			return wine_is_thread_start(&walk->cursor, stack) ? END_START : END_LOST;
	}
	return END_LOST;
}

void unwind(struct code *code, uint32_t pid, const struct unwind_sample *sample,
	    struct unwind_stack *stack)
{
	struct walk walk = { code, pid, map_get(&code->spaces, pid), sample, stack };
	enum end inner = END_LOST;
	struct cursor outer;
	bool linked;

	stack->count = 0;
	stack->whole = false;
	if (sample->abi >= UNWIND_ABIS)
		return;
	walk.cursor.abi = sample->abi;
	walk.cursor.exact = true;
	for (unsigned int i = 0; i <= abis[sample->abi].pc; i++)
		cursor_set(&walk.cursor, i,
			   sample->abi == UNWIND_I386 ? (uint32_t)sample->registers[i] :
							sample->registers[i]);

	if (sample->only_sp_and_pc)
		walk.cursor.known = 1ULL << abis[sample->abi].sp | 1ULL << abis[sample->abi].pc;

	linked = wine_follow_link(sample, &outer);
	if (walk.space && locate(&walk))
		inner = add_frames(&walk, linked);
	else
		stack->frames[stack->count++] =
			(struct unwind_frame){ NULL, walk.cursor.values[abis[sample->abi].pc] };
	stack->whole = inner == END_START;
	if (!walk.space || !linked || inner == END_START || inner == END_UNSURE)
		return;

	/* Where the Unix side was lost, in a driver's deep stack say, the game's still counts. */
	walk.cursor = outer;
	if (locate(&walk))
		stack->whole = add_frames(&walk, false) == END_START && inner == END_BOUNDARY;
}
