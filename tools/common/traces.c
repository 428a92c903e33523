// SPDX-License-Identifier: MIT
#include "traces.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/output/destination.h"
#include "record/output/latest.h"
#include "util/files.h"

static bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static void add_if_trace(struct join *join, const char *path)
{
	struct join_part part;
	struct stat status;
	struct error error;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !is_trace(path))
		return;
	if (join_part_read(&part, path, &error))
		notice("%s; it is left out", error.text);
	else
		*vector_add(&join->parts) = part;
}

/* Takes those whose names begin with @stem. Hidden files are snapshots that are being written. */
static int add_folder(struct join *join, const char *folder, const char *stem, size_t stem_length,
		      struct error *error)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);

	if (count < 0)
		return fail(error, "cannot read %s: %s", folder, strerror(errno));
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		char *path = xasprintf("%s%s%s", folder, *basename(folder) ? "/" : "", name);

		if (stem_length ? !strncmp(name, stem, stem_length) : *name != '.')
			add_if_trace(join, path);
		free(path);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

static uint64_t wall_end_ns(const struct join_part *part)
{
	return part->summary.realtime_ns + (part->summary.end_ns - part->summary.start_ns);
}

static struct join_part newest_of(const struct join *join)
{
	struct join_part newest = { 0 };

	for (size_t i = 0; i < join->parts.count; i++)
		if (!i || wall_end_ns(&join->parts.items[i]) > wall_end_ns(&newest))
			newest = join->parts.items[i];
	return newest;
}

/* Keeps the parts of @recording or, if that is NULL, of the newest. Returns how many went. */
static size_t keep_one_recording(struct join *join, const char *recording)
{
	const struct join_part newest = newest_of(join);
	size_t count = join->parts.count;

	join->parts.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct join_part *part = &join->parts.items[i];

		if (recording ? is_part_of(part, recording) : is_same_recording(part, &newest))
			join->parts.items[join->parts.count++] = *part;
		else
			free(part->path);
	}
	return count - join->parts.count;
}

static int take_folder(struct join *join, const char *folder, struct error *error)
{
	struct join found = { 0 };
	size_t others;

	if (add_folder(&found, folder, "", 0, error))
		return -1;
	if (!found.parts.count)
		return fail(error, "cannot report on %s: there is no trace in that folder", folder);
	others = keep_one_recording(&found, NULL);
	if (others)
		notice("taking the latest recording in %s, and not the %zu trace%s of earlier ones",
		       folder, others, others == 1 ? "" : "s");
	for (size_t i = 0; i < found.parts.count; i++)
		*vector_add(&join->parts) = found.parts.items[i];
	free(found.parts.items);
	return 0;
}

static int take_operands(struct join *join, char **operands, struct error *error)
{
	struct join_part part;

	for (; *operands; operands++) {
		if (is_folder(*operands)) {
			if (take_folder(join, *operands, error))
				return -1;
			continue;
		}
		if (join_part_read(&part, input_path(*operands), error))
			return -1;
		*vector_add(&join->parts) = part;
	}
	for (size_t i = 1; i < join->parts.count; i++)
		if (!is_same_recording(&join->parts.items[0], &join->parts.items[i]))
			return fail(
				error,
				"cannot join %s and %s: they are of different recordings; report on each, or compare them with `katra diff`",
				join->parts.items[0].path, join->parts.items[i].path);
	return 0;
}

static int take_noted(struct traces *traces, const struct latest *latest, struct error *error)
{
	const char *stem = basename(latest->output);
	char *folder = folder_of(latest->output);

	traces->page = access(latest->page, R_OK) ? NULL : xstrdup(latest->page);
	add_if_trace(&traces->join, latest->output);
	keep_one_recording(&traces->join, latest->recording);
	if (!traces->join.parts.count)
		add_folder(&traces->join, folder, stem, path_stem(stem), error);
	keep_one_recording(&traces->join, latest->recording);
	free(folder);
	if (traces->join.parts.count)
		return 0;
	if (traces->page)
		return fail(
			error,
			"the latest recording has no snapshot, but `katra report --open` shows its page, %s",
			traces->page);
	return fail(
		error,
		"the latest recording, to %s, has no snapshot or has been moved; name a trace or a folder",
		latest->output);
}

/* A trace in the current folder may be later than the note: another katra may have made it. */
static int take_latest(struct traces *traces, struct error *error)
{
	struct join here = { 0 };
	struct join_part newest;
	struct latest latest;
	bool noted = latest_get(&latest);

	add_folder(&here, ".", "", 0, error);
	newest = newest_of(&here);
	if (here.parts.count && (!noted || (!is_part_of(&newest, latest.recording) &&
					    newest.summary.realtime_ns > latest.noted_ns))) {
		keep_one_recording(&here, NULL);
		traces->join = here;
		return 0;
	}
	join_free(&here);
	if (!noted)
		usage_error("no trace was given, and you have made no recording yet");
	return take_noted(traces, &latest, error);
}

int traces_find(struct traces *traces, char **operands, struct error *error)
{
	struct join *join = &traces->join;

	if (operands[0] && !operands[1] && !is_folder(operands[0]))
		*vector_add(&traces->paths) = input_path(operands[0]);
	else if (operands[0] ? take_operands(join, operands, error) : take_latest(traces, error))
		return -1;
	for (size_t i = 0; i < join->parts.count; i++)
		*vector_add(&traces->paths) = join->parts.items[i].path;
	traces->name = traces->paths.count > 1 ?
			       xasprintf("%s and %zu more", traces->paths.items[0],
					 traces->paths.count - 1) :
			       xstrdup(traces->paths.items[0]);
	*vector_add(&traces->paths) = NULL;
	traces->paths.count--;
	return 0;
}

static struct ktr_reader *open_part(void *names, const char *path, struct error *error)
{
	return open_with_names(path, names, error);
}

struct ktr_reader *traces_open(struct traces *traces, struct name_options *names,
			       struct error *error)
{
	struct ktr_reader *reader;

	if (traces->paths.count == 1)
		return open_with_names(traces->paths.items[0], names, error);
	traces->join.open = open_part;
	traces->join.context = names;
	reader = join_open(&traces->join);
	traces_check(traces, error);
	return reader;
}

int traces_check(const struct traces *traces, struct error *error)
{
	return traces->join.failed ? fail(error, "%s", traces->join.error.text) : 0;
}

void traces_free(struct traces *traces)
{
	join_free(&traces->join);
	free(traces->paths.items);
	free(traces->name);
	free(traces->page);
}
