// SPDX-License-Identifier: MIT
#include "trace/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/chunk.h"
#include "util/alloc.h"

struct ktr_file {
	int fd;
	int failure; /* an errno */
	char *path;
	uint64_t offset;
	VECTOR(struct ktr_index_entry) index;
};

static void put(struct ktr_file *file, const void *data, size_t size)
{
	const char *at = data;

	while (size && !file->failure) {
		ssize_t done = write(file->fd, at, size);

		if (done < 0) {
			file->failure = errno == EINTR ? 0 : errno;
			continue;
		}
		at += done;
		size -= done;
		file->offset += done;
	}
}

bool ktr_file_append(struct ktr_file *file, const struct ktr_chunk *chunk)
{
	*vector_add(&file->index) = (struct ktr_index_entry){ file->offset, *chunk };
	put(file, chunk, ktr_chunk_bytes(chunk));
	return !file->failure;
}

void ktr_file_sink(void *file, struct ktr_chunk *chunk)
{
	ktr_file_append(file, chunk);
	free(chunk);
}

static void put_chunk(struct ktr_file *file, enum ktr_chunk_type type, void *contents, size_t size)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	if (!zstd)
		out_of_memory();
	ktr_file_sink(file, ktr_chunk_new(zstd, 1, &(struct ktr_chunk){ .type = type },
					  &(struct iovec){ contents, size }, 1));
	ZSTD_freeCCtx(zstd);
}

void ktr_file_describe(struct ktr_file *file, const char *const *properties)
{
	byte_vector text = { 0 };

	for (; properties && *properties; properties++)
		bytes_append(&text, *properties, strlen(*properties) + 1);
	if (text.count)
		put_chunk(file, KTR_CHUNK_PROPERTIES, text.items, text.count);
	free(text.items);
}

struct ktr_file *ktr_file_start(int fd, const char *path, const char *const *properties)
{
	struct ktr_header header = { .version = KTR_VERSION, .size = sizeof(header) };
	struct ktr_file *file = xcalloc(1, sizeof(*file));

	file->fd = fd;
	file->path = xstrdup(path);
	memcpy(header.magic, KTR_MAGIC, sizeof(header.magic));
	put(file, &header, sizeof(header));
	ktr_file_describe(file, properties);
	return file;
}

static void put_index(struct ktr_file *file)
{
	struct ktr_trailer trailer = { file->offset, KTR_END_MAGIC };
	size_t size = file->index.count * sizeof(*file->index.items);

	/* An empty index sends the reader through the chunks' own headers. */
	put_chunk(file, KTR_CHUNK_INDEX, file->index.items, size <= KTR_CHUNK_MAX ? size : 0);
	put(file, &trailer, sizeof(trailer));
}

int ktr_file_finish(struct ktr_file *file, const char *const *properties, struct error *error)
{
	int result = 0, cause;

	ktr_file_describe(file, properties);
	put_index(file);
	if (file->failure)
		result = fail(error, "cannot write %s: %s; %s", file->path, strerror(file->failure),
			      file->offset < sizeof(struct ktr_header) ?
				      "nothing was saved" :
				      "what was written before still opens");
	cause = file->failure;
	free(file->index.items);
	free(file->path);
	free(file);
	errno = cause;
	return result;
}
