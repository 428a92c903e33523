// SPDX-License-Identifier: MIT
#include "code/symbols/symbolizer.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_tree.h>

#include "code/symbols/demangle.h"
#include "code/symbols/tool.h"

static const char *text_of(yajl_val object, const char *key)
{
	yajl_val value = yajl_tree_get(object, (const char *[]){ key, NULL }, yajl_t_string);

	return value && *value->u.string ? value->u.string : NULL;
}

static uint32_t line_of(yajl_val object)
{
	yajl_val value = yajl_tree_get(object, (const char *[]){ "Line", NULL }, yajl_t_number);

	return YAJL_IS_INTEGER(value) ? (uint32_t)YAJL_GET_INTEGER(value) : 0;
}

static void take_frames(struct job *job, size_t index, yajl_val frames, enum symbolizer_mode mode)
{
	size_t count = frames->u.array.len;
	struct ktr_location *locations = xcalloc(count, sizeof(*locations));
	struct ktr_location *outer = &locations[count - 1];
	const char *known = job->functions[index];
	char **demangled = xcalloc(count, sizeof(*demangled));

	for (size_t i = 0; i < count; i++) {
		yajl_val frame = frames->u.array.values[i];
		const char *name = text_of(frame, "FunctionName");

		demangled[i] = name && mode != NAMES_FROM_PDB ? demangle(name) : NULL;
		locations[i] = (struct ktr_location){ demangled[i] ?: name,
						      text_of(frame, "FileName"), line_of(frame) };
		/* LLVM 14 gives the line after the right one. */
		if (mode == NAMES_FROM_PDB && i + 1 < count)
			locations[i].line = 0;
	}
	if (mode == NAMES_FROM_DWARF_AND_TABLE || !outer->function ||
	    (mode == NAMES_FROM_DWARF && known))
		outer->function = known;
	if (outer->function || count > 1)
		reply_name(job, index, locations, count);
	while (count--)
		free(demangled[count]);
	free(demangled);
	free(locations);
}

/* Returns false if the line is no answer about this address. */
static bool take_answer(struct job *job, size_t index, const char *line, enum symbolizer_mode mode)
{
	yajl_val answer = yajl_tree_parse(line, NULL, 0);
	yajl_val frames = yajl_tree_get(answer, (const char *[]){ "Symbol", NULL }, yajl_t_array);
	const char *address = text_of(answer, "Address");
	bool fits = frames && address && strtoull(address, NULL, 16) == job->offsets.items[index];

	if (fits && frames->u.array.len)
		take_frames(job, index, frames, mode);
	yajl_tree_free(answer);
	return fits;
}

/* Returns how far it got. */
static size_t run_from(struct job *job, size_t index, struct tool tool, enum symbolizer_mode mode)
{
	const char *const argv[] = {
		LLVM_SYMBOLIZER,
		"--output-style=JSON",
		"--relative-address",
		"--no-demangle",
		mode == NAMES_FROM_DWARF_AND_TABLE ? "--functions=linkage" : "--functions=short",
		"-e",
		TOOL_FILE_0,
		NULL,
	};
	char text[32];

	for (size_t i = index; i < job->offsets.count; i++)
		bytes_append(
			&tool.input, text,
			snprintf(text, sizeof(text), "0x%" PRIx64 "\n", job->offsets.items[i]));
	if (!tool_start(&tool, argv))
		return index;
	for (const char *line; index < job->offsets.count && (line = tool_line(&tool)) &&
			       take_answer(job, index, line, mode);
	     index++)
		fflush(job->out);
	tool_end(&tool);
	return index;
}

void symbolize(struct job *job, int program, int pdb, enum symbolizer_mode mode)
{
	const struct tool tool = { .files = { program, MAX(pdb, 0) } };
	size_t done = 0, before;

	if (!tool_installed(LLVM_SYMBOLIZER)) {
		reply_note(
			job,
			"debug information in Windows code is not used: that needs %s; install llvm",
			LLVM_SYMBOLIZER);
		job->unfinished = true;
		return;
	}
	/* It keeps all that it has read, so one that ran out of memory gets further when it is new.
	 */
	do {
		before = done;
		done = run_from(job, done, tool, mode);
	} while (done > before && done < job->offsets.count);
	if (done < job->offsets.count) {
		reply_note(
			job,
			"some names are missing, since the debug information of %s is too large or damaged",
			job->module.name);
		job->unfinished = true;
	}
}
