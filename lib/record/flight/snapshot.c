// SPDX-License-Identifier: MIT
#include "record/flight/snapshot.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/output/destination.h"
#include "trace/file.h"
#include "util/files.h"

static char *numbered(const char *base, unsigned long number)
{
	char infix[32];

	snprintf(infix, sizeof(infix), "-%03lu", number);
	return path_with_infix(base, infix);
}

int snapshot_check(const char *base, struct error *error)
{
	char *folder = folder_of(base), *first = numbered(base, 1);
	int result = 0;

	if (access(folder, W_OK | X_OK) || (access(first, F_OK) && errno != ENOENT))
		result = fail(error, "cannot write %s: %s; choose another file with -o", first,
			      strerror(errno));
	free(first);
	free(folder);
	return result;
}

/* So that the newest has the highest number, whichever of the others have been deleted. */
static unsigned long highest_number(const char *base, const char *folder)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;
	unsigned long highest = 0;

	if (!listing)
		return 0;
	while ((entry = readdir(listing))) {
		const char *dash = strrchr(entry->d_name, '-');
		unsigned long number = dash ? strtoul(dash + 1, NULL, 10) : 0;
		char *name;

		if (number <= highest || number >= INT32_MAX)
			continue;
		name = numbered(basename(base), number);
		if (!strcmp(name, entry->d_name))
			highest = number;
		free(name);
	}
	closedir(listing);
	return highest;
}

/* These two return 0 or an errno. */
static int give_name(struct snapshot *snapshot, const char *folder, const char *draft)
{
	for (unsigned long number = highest_number(snapshot->base, folder) + 1;; number++) {
		char *path = numbered(snapshot->base, number);
		int cause;

		if (move_to_new_name(draft, path)) {
			snapshot->path = path;
			return 0;
		}
		cause = errno;
		free(path);
		if (cause != EEXIST)
			return cause;
	}
}

static int write_chunks(struct snapshot *snapshot, int fd)
{
	struct ktr_file *file = ktr_file_start(fd, snapshot->base, snapshot->properties);
	char frame[sizeof("18446744073709551615")];
	const char *const last[] = { "trigger", snapshot->trigger,
				     snapshot->trigger_frame_ns ? "trigger_frame_ns" : NULL, frame,
				     NULL };
	struct ktr_symbols addresses = { 0 };
	int cause = 0;

	snprintf(frame, sizeof(frame), "%llu", (unsigned long long)snapshot->trigger_frame_ns);
	for (size_t i = 0; i < snapshot->excerpt.chunks.count; i++) {
		ktr_file_append(file, snapshot->excerpt.chunks.items[i]->chunk);
		addresses_of_chunk(&addresses, snapshot->excerpt.chunks.items[i]->chunk);
	}
	keep_names(file, &addresses, &snapshot->names);
	symbols_free(&addresses);
	if (ktr_file_finish(file, last, &snapshot->error))
		cause = errno;
	snapshot->bytes = lseek(fd, 0, SEEK_CUR);
	return close(fd) && !cause ? errno : cause;
}

static void *write_snapshot(void *context)
{
	struct snapshot *snapshot = context;
	char *folder = folder_of(snapshot->base);
	char *draft = draft_beside(snapshot->base);
	int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int cause = fd < 0 ? errno : write_chunks(snapshot, fd);

	cause = cause ?: give_name(snapshot, folder, draft);
	if (cause && fd >= 0)
		unlink(draft);
	if (cause)
		error_format(
			&snapshot->error,
			"cannot write a snapshot in %s: %s; the recording goes on, so mend that and ask again",
			folder, strerror(cause));
	free(draft);
	free(folder);
	store_release(&snapshot->done, true);
	return NULL;
}

void snapshot_start(struct snapshot *snapshot)
{
	snapshot->threaded = !pthread_create(&snapshot->thread, NULL, write_snapshot, snapshot);
	if (!snapshot->threaded)
		write_snapshot(snapshot);
}

bool snapshot_done(const struct snapshot *snapshot)
{
	return load_acquire(&snapshot->done);
}

void snapshot_wait(struct snapshot *snapshot)
{
	if (snapshot->threaded)
		pthread_join(snapshot->thread, NULL);
	snapshot->threaded = false;
}

void snapshot_free(struct snapshot *snapshot)
{
	excerpt_free(&snapshot->excerpt);
	free(snapshot->path);
	*snapshot = (struct snapshot){ 0 };
}
