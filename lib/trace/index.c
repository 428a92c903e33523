// SPDX-License-Identifier: MIT
#include "trace/index.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_header(int fd, uint64_t offset, struct ktr_index_entry *entry)
{
	entry->offset = offset;
	return pread(fd, &entry->chunk, sizeof(entry->chunk), (off_t)offset) ==
		       sizeof(entry->chunk) &&
	       ktr_chunk_header_valid(&entry->chunk);
}

static bool ends_by(const struct ktr_index_entry *entry, uint64_t end)
{
	return entry->offset <= end && ktr_chunk_bytes(&entry->chunk) <= end - entry->offset;
}

/* Entries must not overlap, or a small file could have its one chunk read a million times. */
static bool take_entries(struct ktr_index *index, const uint8_t *contents, size_t size,
			 uint64_t start, uint64_t end)
{
	for (; size >= sizeof(struct ktr_index_entry); size -= sizeof(struct ktr_index_entry)) {
		struct ktr_index_entry *entry = vector_add(&index->entries);

		memcpy(entry, contents, sizeof(*entry));
		contents += sizeof(*entry);
		if (!ktr_chunk_header_valid(&entry->chunk) || entry->offset < start ||
		    !ends_by(entry, end)) {
			index->entries.count = 0;
			return false;
		}
		start = entry->offset + ktr_chunk_bytes(&entry->chunk);
	}
	return index->entries.count;
}

static bool read_index(struct ktr_index *index, ZSTD_DCtx *zstd, int fd, uint64_t start,
		       uint64_t end)
{
	struct ktr_index_entry entry;
	struct ktr_trailer trailer;
	uint8_t *contents;
	size_t size;
	bool taken;

	if (end < start + sizeof(trailer) ||
	    pread(fd, &trailer, sizeof(trailer), (off_t)(end - sizeof(trailer))) !=
		    sizeof(trailer) ||
	    trailer.magic != KTR_END_MAGIC)
		return false;
	index->complete = true;
	if (!read_header(fd, trailer.index_offset, &entry) || entry.chunk.type != KTR_CHUNK_INDEX)
		return false;
	contents = ktr_chunk_read(zstd, fd, &entry, &size);
	taken = contents && take_entries(index, contents, size, start, entry.offset);
	free(contents);
	return taken;
}

/* Looks for the next valid header after @offset. */
static bool resynchronise(int fd, uint64_t offset, struct ktr_index_entry *entry)
{
	const ssize_t header_size = sizeof(entry->chunk);
	char window[1 << 14];
	ssize_t length;

	for (offset++; (length = pread(fd, window, sizeof(window), (off_t)offset)) >= header_size;
	     offset += length - header_size + 1) {
		for (ssize_t i = 0; i + header_size <= length; i++) {
			if (window[i] != (char)KTR_CHUNK_MAGIC)
				continue;
			memcpy(&entry->chunk, window + i, header_size);
			entry->offset = offset + i;
			if (ktr_chunk_header_valid(&entry->chunk))
				return true;
		}
	}
	return false;
}

static struct ktr_index_entry gap(uint64_t offset, uint64_t from_ns, uint64_t to_ns)
{
	return (struct ktr_index_entry){
		offset,
		{ .type = KTR_CHUNK_EVENTS,
		  .events = 1,
		  .start_ns = from_ns ?: to_ns,
		  .end_ns = MAX(from_ns, to_ns) },
	};
}

static size_t add(struct ktr_index *index, struct ktr_index_entry entry)
{
	if (index)
		*vector_add(&index->entries) = entry;
	return 1;
}

/* Returns whether the entries are within the limit. With no @index it only counts them. */
static bool scan(struct ktr_index *index, int fd, uint64_t offset, uint64_t end)
{
	struct ktr_index_entry entry;
	uint64_t time = 0;
	size_t count = 0;

	while (count <= KTR_CHUNKS_MAX) {
		if (!read_header(fd, offset, &entry)) {
			if (!resynchronise(fd, offset, &entry))
				break;
			count += add(index, gap(offset, time, entry.chunk.start_ns));
		}
		if (entry.chunk.type == KTR_CHUNK_INDEX || !ends_by(&entry, end))
			break;
		count += add(index, entry);
		time = MAX(time, entry.chunk.end_ns);
		offset = entry.offset + ktr_chunk_bytes(&entry.chunk);
	}
	return count <= KTR_CHUNKS_MAX;
}

bool ktr_index_load(struct ktr_index *index, ZSTD_DCtx *zstd, int fd, uint64_t start, uint64_t end)
{
	/* A header makes at most two entries. */
	bool may_be_too_many = end / sizeof(struct ktr_chunk) * 2 > KTR_CHUNKS_MAX;

	if (read_index(index, zstd, fd, start, end))
		return true;
	/* Counting first means that a refusal takes no memory. */
	return (!may_be_too_many || scan(NULL, fd, start, end)) && scan(index, fd, start, end);
}
