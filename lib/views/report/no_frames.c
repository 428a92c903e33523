// SPDX-License-Identifier: MIT
#include "views/report/no_frames.h"

#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

#define MARKS_ADVICE                                                                        \
	"A program that uses neither Vulkan nor OpenGL can call katra_frame_mark() once a " \
	"frame."

/* Room for one more program in the list, with every byte of its name escaped, and the ending. */
#define ENTRY_MAX (4 * KATRA_COMM_SIZE + sizeof(",  (Vulkan, OpenGL, not inspected) and more."))

/* The first that fits is given. Each text follows the program's name. */
static const struct reason {
	uint32_t with; /* all of these facts */
	uint32_t without; /* and none of these */
	const char *text;
} reasons[] = {
	{ FACT_OTHER_USER, FACT_JOINED,
	  "ran as another user, who cannot reach the recorder. Run katra record as that user, after the sudo or su." },
	{ FACT_STATIC, FACT_JOINED,
	  "is linked statically, so it cannot load katra's shims. Use a dynamically linked build." },
	{ FACT_NO_32_BIT_SHIMS, FACT_JOINED,
	  "is a 32-bit program, and katra was built without its 32-bit shims. katra doctor says how to build them." },
	{ FACT_NO_VARIABLES, FACT_JOINED,
	  "started without katra's environment variables. If something clears the environment, as env -i does, put katra record after it. To use -p, start the game with katra run." },
	{ FACT_NO_SHM, FACT_JOINED,
	  "ran in a sandbox with a private /dev/shm, and so could not reach the recorder. Share that folder (for bwrap: --bind /dev/shm /dev/shm), or run katra record inside the sandbox." },
	{ FACT_NO_DEVICE, FACT_JOINED,
	  "ran in a sandbox without /dev/katra, and so could not reach the recorder. Share that device (for bwrap: --dev-bind /dev/katra /dev/katra)." },
	{ FACT_GROUP_OFF, 0,
	  "loaded a graphics library whose events were turned off. Keep the groups vulkan and opengl in --events." },
	{ FACT_VULKAN | FACT_LAYER_OFF, FACT_LAYER,
	  "loaded Vulkan, but its environment kept katra's layer out. It needs the KATRA_VULKAN and XDG_DATA_DIRS that katra sets, and neither KATRA_VULKAN_DISABLE nor VK_IMPLICIT_LAYER_PATH." },
	{ FACT_OPENGL | FACT_NO_LD_PRELOAD, FACT_PRELOAD | FACT_LAYER,
	  "loaded OpenGL, but something had replaced LD_PRELOAD, through which katra sees OpenGL's frames. Set that variable before katra record, not after it." },
	{ FACT_OUTLIVED, 0,
	  "had presented nothing when the command exited, and was still running. Record with --follow to wait for it." },
	{ FACT_UNREADABLE, 0,
	  "could not be inspected. If it has privileges of its own, such as file capabilities, it ignores katra's shims; run a copy that has none." },
	{ FACT_BRIEF, 0,
	  "loaded a graphics library, but was gone a moment later. Check that it starts without katra." },
	{ 0, FACT_PRELOAD | FACT_LAYER | FACT_JOINED,
	  "loaded a graphics library but none of katra's shims. A sandbox may hide katra's files; katra doctor checks that they are in place." },
	{ 0, FACT_JOINED,
	  "loaded a shim, but did not reach the recorder. A sandbox may have refused it /dev/katra or /dev/shm." },
	{ 0, 0,
	  "loaded a graphics library and katra's shims, but presented nothing. It may have ended before its first frame, or drawn off screen; in that case call katra_frame_mark() once a frame." },
};

static PRINTF_LIKE(2, 3) void add(struct no_frames *words, const char *format, ...)
{
	size_t length = strlen(words->text);
	va_list args;

	va_start(args, format);
	vsnprintf(words->text + length, sizeof(words->text) - length, format, args);
	va_end(args);
}

static void add_name(struct no_frames *words, const struct census *census, size_t index)
{
	const char *name = census->programs[index].name;
	size_t length = strlen(words->text);
	FILE *rest;

	if (!name[0]) {
		add(words, "program-%zu", index + 1);
		return;
	}
	rest = fmemopen(words->text + length, sizeof(words->text) - length, "w");
	if (!rest)
		out_of_memory();
	print_text(rest, name);
	fclose(rest);
}

/* Of equals the last, since a game starts after its launchers. */
static size_t choose_suspect(const struct census *census)
{
	size_t best = 0;

	for (size_t i = 0; i < census->count; i++)
		if (census_suspicion(census->programs[i].facts) >=
		    census_suspicion(census->programs[best].facts))
			best = i;
	return best;
}

static void add_reason(struct no_frames *words, const struct census *census)
{
	size_t suspect = choose_suspect(census);
	uint32_t facts = census->programs[suspect].facts;
	const struct reason *reason = reasons;

	if (!census_suspicion(facts)) {
		add(words,
		    "No program was seen to load a graphics library. If the command only asks a running program, such as Steam, to start the game, put katra in that program's launch options. " MARKS_ADVICE);
		return;
	}
	while ((facts & reason->with) != reason->with || facts & reason->without)
		reason++;
	add(words, "The likely reason: ");
	add_name(words, census, suspect);
	add(words, " %s", reason->text);
}

static const char *graphics_of(uint32_t facts)
{
	if (facts & FACT_DIRECT3D)
		return "Direct3D, ";
	if (facts & FACT_VULKAN)
		return facts & FACT_OPENGL ? "Vulkan, OpenGL, " : "Vulkan, ";
	return facts & FACT_OPENGL ? "OpenGL, " : "";
}

static const char *shims_of(uint32_t facts)
{
	if (facts & FACT_UNREADABLE)
		return "not inspected";
	if (facts & (FACT_PRELOAD | FACT_LAYER))
		return "shim";
	return facts & FACT_BRIEF ? "seen briefly" : "no shim";
}

/* Two programs can differ in facts that the list does not show. */
static bool is_listed_already(const struct census *census, size_t index)
{
	const struct census_program *program = &census->programs[index];

	for (const struct census_program *other = census->programs; other < program; other++)
		if (program->name[0] && !strcmp(other->name, program->name) &&
		    !strcmp(graphics_of(other->facts), graphics_of(program->facts)) &&
		    !strcmp(shims_of(other->facts), shims_of(program->facts)))
			return true;
	return false;
}

static void add_programs(struct no_frames *words, const struct census *census)
{
	add(words, " Seen running: ");
	for (size_t i = 0; i < census->count; i++) {
		uint32_t facts = census->programs[i].facts;

		if (is_listed_already(census, i))
			continue;
		if (strlen(words->text) + ENTRY_MAX > sizeof(words->text)) {
			add(words, " and more");
			break;
		}
		add(words, "%s", i ? ", " : "");
		add_name(words, census, i);
		add(words, " (%s%s)", graphics_of(facts), shims_of(facts));
	}
	add(words, ".");
}

struct no_frames explain_no_frames(const struct census *census)
{
	struct no_frames words = { "" };

	/* The recorder keeps none once it has seen a present, and a short command can escape it. */
	if (!census->count) {
		add(&words,
		    "A frame runs from one present to the next, and no two in a row were recorded. " MARKS_ADVICE);
		return words;
	}
	add_reason(&words, census);
	add_programs(&words, census);
	return words;
}
