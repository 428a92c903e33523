// SPDX-License-Identifier: MIT
/* The note is three texts, each with its zero. */
#include "record/output/latest.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/join.h"
#include "util/alloc.h"
#include "util/files.h"

#define NOTE "latest"

char *state_file(const char *name, bool make_folder)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	bool own = state && *state == '/';
	const char *base = own ? state : home;
	struct stat status;
	char *path;

	/* Root, with a user's environment, would leave folders there that the user cannot write. */
	if (!base || *base != '/' ||
	    (make_folder && !stat(base, &status) && status.st_uid != geteuid()))
		return NULL;
	path = xasprintf("%s%s/katra/%s", base, own ? "" : "/.local/state", name);
	for (char *slash = path + strlen(base) + !own - 1;
	     make_folder && (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

static void add_path(byte_vector *text, const char *path)
{
	char *whole = *path ? absolute_path(path) : xstrdup("");

	bytes_append(text, whole, strlen(whole) + 1);
	free(whole);
}

void latest_set(char *const *properties, const char *output, const char *page)
{
	byte_vector text = { 0 };
	struct stat status;
	char *note;

	if (!stat(output, &status) && !S_ISREG(status.st_mode))
		return;
	note = state_file(NOTE, true);
	for (; note && *properties; properties += 2)
		if (!strcmp(properties[0], RECORDING_PROPERTY))
			bytes_append(&text, properties[1], strlen(properties[1]) + 1);
	add_path(&text, output);
	add_path(&text, page ?: "");
	if (note)
		replace_file(note, text.items, text.count);
	free(text.items);
	free(note);
}

bool latest_get(struct latest *latest)
{
	char *note = state_file(NOTE, false);
	struct stat status;
	bool found;

	*latest = (struct latest){ latest->text, "", "" };
	/* The zeroes after it end whichever texts a damaged note lacks. */
	found = note && !stat(note, &status) &&
		read_text(note, latest->text, sizeof(latest->text) - 2);
	free(note);
	if (!found)
		return false;
	latest->output = latest->recording + strlen(latest->recording) + 1;
	latest->page = latest->output + strlen(latest->output) + 1;
	latest->noted_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
	return *latest->output == '/';
}
