// SPDX-License-Identifier: MIT
/*
 * usage: code-judge [--anonymous] [--no-vdso] [--rounds N] FOLDER <STEPS
 * Unwinds what the stepper wrote, compares it with the true calls, and prints the counts as JSON.
 *   --anonymous  hides the files behind all mappings of PE files but their headers
 *   --no-vdso    acts as if the vDSO could not be read
 *   --rounds     measures instead, with no rules known at first and then N times more
 */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "code/code.h"
#include "steps.h"

#define PID 1
#define EXAMPLES 4
#define WINE_RETURN_SHIFT 11

enum verdict {
	EXACT,
	LONGER,
	SHORTER,
	GAPPED,
	WRONG,
	VERDICTS
};
static const char *const names[] = { "exact", "longer", "shorter", "gapped", "wrong" };

static struct code *code;
static int anonymous, no_vdso;

static struct loaded {
	struct step step;
	char pieces[3][STEP_STACK_SIZE];
	struct call calls[UNWIND_MAX_FRAMES];
} loaded;

static void get(void *to, size_t size, size_t room)
{
	if (size > room || (size && !fread(to, size, 1, stdin)))
		errx(1, "the steps are cut short");
}

static void map_line(char *line, const char *vdso)
{
	struct code_mapping mapping = {};
	char *at;

	mapping.start = strtoull(line, &at, 16);
	mapping.size = strtoull(at + 1, &at, 16) - mapping.start;
	mapping.executable = at[3] == 'x';
	mapping.offset = strtoull(at + 6, &at, 16);
	mapping.path = at + strcspn(at, "/[");
	if (!strcmp(mapping.path, "[vdso]"))
		mapping.path = vdso;
	if (anonymous && mapping.offset && (strstr(at, ".dll") || strstr(at, ".exe")))
		mapping.path = NULL;
	code_map(code, PID, &mapping);
}

/* The vDSO becomes a file, since it may be another machine's. */
static void read_header(const char *folder)
{
	static char maps[1 << 20], image[1 << 18];
	char *vdso = xasprintf("%s/[vdso]", folder);
	struct steps_header header;
	FILE *file = fopen(vdso, "w");

	get(&header, sizeof(header), sizeof(header));
	get(maps, header.maps_size, sizeof(maps) - 1);
	get(image, header.vdso_size, sizeof(image));
	if (!file || fwrite(image, 1, header.vdso_size, file) != header.vdso_size || fclose(file))
		err(1, "%s", vdso);
	if (no_vdso)
		remove(vdso);
	for (char *line = strtok(maps, "\n"); line; line = strtok(NULL, "\n"))
		map_line(line, vdso);
	free(vdso);
}

static bool read_step(void)
{
	struct unwind_sample *sample = &loaded.step.sample;
	struct unwind_memory *pieces[] = { &sample->stack, &sample->link, &sample->outer };

	if (!fread(&loaded.step, sizeof(loaded.step), 1, stdin))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		get(loaded.pieces[i], pieces[i]->size, STEP_STACK_SIZE);
		pieces[i]->bytes = loaded.pieces[i];
	}
	get(loaded.calls, loaded.step.calls * sizeof(struct call), sizeof(loaded.calls));
	return true;
}

static struct unwind_frame frame_of(const struct call *call)
{
	const struct space *space = map_get(&code->spaces, PID);
	uint64_t address = call->address - !call->exact;
	const struct region *region = space_find(space, address);

	if (!region)
		return (struct unwind_frame){ NULL, address };
	return (struct unwind_frame){ (struct code_module *)(region->module ?: space->jit),
				      address - region->bias };
}

static bool is_in(struct unwind_frame frame, const char *name)
{
	return frame.module && module_is_named((const struct module *)frame.module, name);
}

/*
 * A syscall's stub is left by one address and entered again by another. Windows' own unwinder does
 * not say which of its addresses are those of a fault.
 */
static bool same(const struct unwind_stack *stack, size_t index, struct unwind_frame truth)
{
	struct unwind_frame found = stack->frames[index];
	bool is_stub = is_in(found, "ntdll.dll") || is_in(found, "win32u.dll");

	if (found.module != truth.module)
		return false;
	return found.offset == truth.offset ||
	       (truth.offset - found.offset - (WINE_RETURN_SHIFT - 1) <= 1 && is_stub) ||
	       (found.offset - truth.offset == 1 && index &&
		is_in(stack->frames[index - 1], "ntdll.dll"));
}

/* A stack that goes from the Unix side straight to the 32-bit game leaves these out. */
static bool is_wow64_thunk(struct unwind_frame frame)
{
	return loaded.step.sample.link_type == UNWIND_LINK_WOW64 && frame.module &&
	       frame.module->type == CODE_PE &&
	       ((const struct module *)frame.module)->abi == UNWIND_X86_64;
}

static enum verdict judge(const struct unwind_stack *stack)
{
	size_t left = loaded.step.calls, matched = 0;
	bool gap = false;

	for (; left && matched < stack->count; left--) {
		struct unwind_frame truth = frame_of(&loaded.calls[left - 1]);

		if (same(stack, matched, truth))
			matched++;
		else if (!is_wow64_thunk(truth))
			gap = true;
	}
	if (matched < stack->count)
		return gap ? WRONG : LONGER;
	return gap ? GAPPED : left ? SHORTER : EXACT;
}

static void show_frame(struct unwind_frame frame)
{
	fprintf(stderr, " %s+%" PRIx64, frame.module ? basename(frame.module->path) : "?",
		frame.offset);
}

static void show(enum verdict verdict, const struct unwind_stack *stack)
{
	fprintf(stderr, "%s:", names[verdict]);
	for (size_t i = 0; i < stack->count; i++)
		show_frame(stack->frames[i]);
	fprintf(stderr, "\n truth:");
	for (size_t i = loaded.step.calls; i--;)
		show_frame(frame_of(&loaded.calls[i]));
	fprintf(stderr, "\n");
}

static void judge_all(void)
{
	size_t counts[VERDICTS] = {}, steps = 0, whole = 0, falsely_whole = 0, crossings = 0;
	struct unwind_frame shown[VERDICTS] = {};
	size_t examples[VERDICTS] = {};
	struct unwind_stack stack;

	for (; read_step(); steps++) {
		enum verdict verdict;

		unwind(code, PID, &loaded.step.sample, &stack);
		verdict = judge(&stack);
		counts[verdict]++;
		if (verdict != EXACT &&
		    stack.frames[0].offset / 256 != shown[verdict].offset / 256 &&
		    examples[verdict]++ < EXAMPLES) {
			shown[verdict] = stack.frames[0];
			show(verdict, &stack);
		}
		if (stack.whole && verdict == SHORTER)
			show(verdict, &stack);
		whole += stack.whole;
		falsely_whole += stack.whole && verdict >= SHORTER;
		crossings += loaded.step.sample.outer.size && verdict <= LONGER;
		if (stack.frames[0].module)
			stack.frames[0].module->user++;
	}
	printf("{\"steps\": %zu, \"whole\": %zu, \"falsely_whole\": %zu, \"crossings\": %zu", steps,
	       whole, falsely_whole, crossings);
	for (int i = 0; i < VERDICTS; i++)
		printf(", \"%s\": %zu", names[i], counts[i]);
	printf(", \"modules\": {\"\": null");
	for (size_t i = 0; i < code->modules.list.count; i++) {
		const struct code_module *module = &code->modules.list.items[i]->public;

		if (module->user)
			printf(", \"%s\": \"%s\"", basename(module->path), module->id);
	}
	printf("}}\n");
}

static double cpu_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static void measure(long rounds)
{
	VECTOR(struct unwind_sample) samples = {};
	double start, first = 0, frames = 0;
	struct unwind_stack stack;

	while (read_step()) {
		struct unwind_sample *sample = vector_add(&samples);

		*sample = loaded.step.sample;
		sample->stack.bytes = xmemdup(sample->stack.bytes, sample->stack.size, 1);
		sample->link.bytes = xmemdup(sample->link.bytes, sample->link.size, 1);
		sample->outer.bytes = xmemdup(sample->outer.bytes, sample->outer.size, 1);
	}
	start = cpu_us();
	for (long round = 0; round <= rounds; round++) {
		for (size_t i = 0; i < samples.count; i++) {
			unwind(code, PID, &samples.items[i], &stack);
			frames += round ? 0 : stack.count;
		}
		if (!round)
			first = cpu_us() - start;
	}
	start = (cpu_us() - start - first) / rounds;
	printf("%zu samples of %.1f frames: %.2f us each, %.0f ns a frame; %zu new rules, %.1f us each\n",
	       samples.count, frames / samples.count, start / samples.count, start * 1e3 / frames,
	       code->sites.count, (first - start) / code->sites.count);
	exit(0);
}

int main(int argc, char **argv)
{
	static const struct option options[] = { { "anonymous", no_argument, &anonymous, 1 },
						 { "no-vdso", no_argument, &no_vdso, 1 },
						 { "rounds", required_argument, NULL, 'r' },
						 {} };
	long rounds = 0;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) == 0 || option == 'r')
		if (option)
			rounds = strtol(optarg, NULL, 10);
	if (option != -1 || optind != argc - 1)
		errx(2, "usage: code-judge [--anonymous] [--no-vdso] [--rounds N] FOLDER <STEPS");
	code = code_new(code_open_by_path, NULL);
	read_header(argv[optind]);
	if (rounds)
		measure(rounds);
	judge_all();
	code_free(code);
	return 0;
}
