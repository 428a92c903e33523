// SPDX-License-Identifier: MIT
/*
 * Steam gives its line to a shell. Lutris and Heroic split theirs as a shell would, but expand no
 * tilde, and Heroic takes the program's path apart and as it is. None need have katra on its PATH.
 */
#include "launchers.h"

#include <stdio.h>

#include "util/alloc.h"
#include "util/files.h"
#include "util/text.h"

struct lines {
	char *steam;
	char *lutris;
	char *program;
	char *arguments;
	char *report;
};

/* A Flatpak's home folder may be gone when the app ends. */
static const char *trace_folder(void)
{
	const char *folder = getenv("FLATPAK_ID") ? getenv("XDG_DATA_HOME") : NULL;

	folder = folder ?: getenv("HOME");
	return folder && folder[0] == '/' ? folder : P_tmpdir;
}

static char *word_for(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name), *word = shell_word(path);

	free(path);
	return word;
}

static struct lines make_lines(void)
{
	char *prefix = install_prefix();
	char *recorder = word_for(prefix, "bin/katra-record"),
	     *katra = word_for(prefix, "bin/katra");
	char *trace = word_for(trace_folder(), "game.ktr");
	char *snapshot = word_for(trace_folder(), "game-001.ktr");
	struct lines lines;

	lines.program = xasprintf("%s/bin/katra-record", prefix);
	lines.arguments = xasprintf("--flight 30 --on-hitch 50 -o %s --", trace);
	lines.lutris = xasprintf("%s %s", recorder, lines.arguments);
	lines.steam = xasprintf("%s %%command%%", lines.lutris);
	lines.report = xasprintf("%s report %s", katra, snapshot);
	free(snapshot);
	free(trace);
	free(katra);
	free(recorder);
	free(prefix);
	return lines;
}

static void free_lines(struct lines *lines)
{
	free(lines->steam);
	free(lines->lutris);
	free(lines->program);
	free(lines->arguments);
	free(lines->report);
}

/* On a line of its own, so that it can be selected whole. */
static void print_line(const char *where, const char *line)
{
	printf("%s\n    ", where);
	print_text(stdout, line);
	putchar('\n');
}

void launchers_print(void)
{
	struct lines lines = make_lines();

	puts("\nTo save a trace whenever a frame takes 50 ms or more, paste one of these.\n");
	print_line("Steam, in the game's Properties, under Launch Options:", lines.steam);
	print_line("Lutris, in the game's System options, under Command prefix:", lines.lutris);
	print_line("Heroic, in the game's Advanced settings, as the Wrapper:", lines.program);
	print_line("  and as its Arguments:", lines.arguments);
	print_line("\nAfter playing, read the first trace:", lines.report);
	free_lines(&lines);
}

void launchers_put_json(struct json_writer *json)
{
	struct lines lines = make_lines();

	json_begin_object(json, "launch");
	json_put_text(json, "steam", lines.steam);
	json_put_text(json, "lutris", lines.lutris);
	json_put_text(json, "heroic_wrapper", lines.program);
	json_put_text(json, "heroic_arguments", lines.arguments);
	json_end_object(json);
	free_lines(&lines);
}
