// SPDX-License-Identifier: MIT
#include "code/symbols/keep.h"

#include "code/symbols/naming.h"
#include "trace/chunk.h"
#include "trace/decoder.h"
#include "trace/name_chunks.h"

/* For the chunk that says that names are missing. */
#define PROPERTY_BYTES 256

struct sink {
	struct ktr_file *file;
	uint64_t room;
	bool full;
};

static void append_if_room(void *context, struct ktr_chunk *chunk)
{
	uint64_t bytes = ktr_chunk_bytes(chunk) + KTR_INDEX_BYTES_PER_CHUNK;
	struct sink *sink = context;

	if (bytes <= sink->room) {
		sink->room -= bytes;
		ktr_file_append(sink->file, chunk);
	} else {
		sink->full = true;
	}
	free(chunk);
}

void keep_names(struct ktr_file *file, struct ktr_symbols *addresses, const struct keeping *keeping)
{
	const struct naming naming = {
		.held = keeping->held,
		.in_background = keeping->in_background,
		.time_ns = KEEP_NAMING_NS,
		.memory = KEEP_NAMER_MEMORY,
		.tell = keeping->tell,
	};
	struct sink sink = { file, excess(keeping->room, PROPERTY_BYTES) };
	bool finished = name_addresses(addresses, &naming);

	name_chunks_write(addresses, append_if_room, &sink);
	if (finished && !sink.full)
		return;
	ktr_file_describe(file, (const char *[]){ NAMES_UNFINISHED_PROPERTY, "yes", NULL });
	if (keeping->tell)
		keeping->tell("a report on this machine will look for the missing names");
}

void addresses_of_chunk(struct ktr_symbols *addresses, const struct ktr_chunk *chunk)
{
	size_t size;
	uint8_t *contents = ktr_chunk_contents(chunk, &size);

	if (contents)
		decode_addresses(contents, size, addresses);
	free(contents);
}
