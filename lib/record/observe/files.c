// SPDX-License-Identifier: MIT
#include "record/observe/files.h"

#include <stdbool.h>

/* A big game has a few thousand. Past this the oldest is forgotten. */
#define FILES_MAX 8192

static void append(struct mapped_files *files, struct mapped_file file, const char *path)
{
	file.path = path ? xstrdup(path) : NULL;
	*vector_add(&files->list) = file;
}

void mapped_files_add(struct mapped_files *files, uint64_t start, uint64_t size, uint64_t offset,
		      const char *path)
{
	uint64_t end = add_capped(start, size);
	bool hides = false;
	size_t kept = 0;

	for (size_t i = 0; i < files->list.count; i++) {
		struct mapped_file *old = &files->list.items[i];

		if ((old->start >= start && old->end <= end) ||
		    (!i && files->list.count == FILES_MAX)) {
			free(old->path);
			continue;
		}
		hides |= old->path && old->start < end && old->end > start;
		if (kept++ != i)
			files->list.items[kept - 1] = *old;
	}
	files->list.count = kept;
	if (path || hides)
		append(files, (struct mapped_file){ start, end, offset }, path);
}

void mapped_files_copy(struct mapped_files *to, const struct mapped_files *from)
{
	mapped_files_clear(to);
	for (size_t i = 0; i < from->list.count; i++)
		append(to, from->list.items[i], from->list.items[i].path);
}

void mapped_files_clear(struct mapped_files *files)
{
	for (size_t i = 0; i < files->list.count; i++)
		free(files->list.items[i].path);
	free(files->list.items);
	*files = (struct mapped_files){ 0 };
}

const struct mapped_file *mapped_files_find(const struct mapped_files *files, uint64_t address)
{
	for (size_t i = files->list.count; i--;) {
		const struct mapped_file *file = &files->list.items[i];

		if (address >= file->start && address < file->end)
			return file->path ? file : NULL;
	}
	return NULL;
}
