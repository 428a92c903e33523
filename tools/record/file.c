// SPDX-License-Identifier: MIT
/* Keeps a recording in one file. */
#include <unistd.h>

#include "code/symbols/keep.h"
#include "record/output/destination.h"
#include "record/drain/properties.h"
#include "record/output/spool.h"
#include "record.h"
#include "util/alloc.h"
#include "util/text.h"

struct kept_file {
	struct destination destination;
	struct ktr_file *file;
	struct spool *spool;
	struct ktr_symbols addresses;
	uint64_t bytes; /* the most that the file can come to with the chunks so far */
	uint64_t end_ns; /* of the last of them */
	bool full;
};

static int open_file(struct recording *recording, struct error *error)
{
	struct kept_file *kept = xcalloc(1, sizeof(*kept));

	if (destination_open(&kept->destination, recording->options->path, error)) {
		free(kept);
		return -1;
	}
	recording->kept = kept;
	return 0;
}

static void undo_file(struct recording *recording)
{
	struct kept_file *kept = recording->kept;

	destination_undo(&kept->destination);
	free(kept);
}

static void start_file(struct recording *recording)
{
	struct kept_file *kept = recording->kept;
	struct destination *destination = &kept->destination;

	if (destination->earlier && recording->options->replace)
		unlink(destination->earlier);
	else if (destination->earlier)
		notice("the earlier %s is now %s", destination->path, destination->earlier);
	kept->bytes = KTR_FILE_OVERHEAD + CENSUS_BYTES + properties_size(recording->properties);
	kept->file = ktr_file_start(destination->fd, destination->path,
				    (const char *const *)recording->properties);
	kept->spool = spool_start(kept->file);
	ktr_writer_collect(recording->recorder.drain.writer, &kept->addresses);
}

/* The recording ends before the first chunk that does not fit, unless that would leave nothing. */
static void keep_chunk(void *context, struct ktr_chunk *chunk)
{
	struct recording *recording = context;
	struct kept_file *kept = recording->kept;
	uint64_t limit = recording->options->max_size;
	uint64_t bytes = kept->bytes + ktr_chunk_bytes(chunk) + KTR_INDEX_BYTES_PER_CHUNK;

	kept->full |= limit && kept->end_ns &&
		      bytes + kept->addresses.addresses * NAME_BYTES_PER_ADDRESS > limit;
	if (!kept->full) {
		kept->bytes = bytes;
		kept->end_ns = chunk->end_ns;
		spool_sink(kept->spool, chunk);
		return;
	}
	recording->recorder.totals.events -= chunk->events;
	recording->recorder.totals.lost -= chunk->lost;
	free(chunk);
}

static bool step_file(struct recording *recording)
{
	const struct kept_file *kept = recording->kept;

	return !kept->full && !spool_failed(kept->spool);
}

static void summarise(struct recording *recording, uint64_t bytes)
{
	const struct record_options *options = recording->options;
	const struct kept_file *kept = recording->kept;
	char *written;

	if (kept->full) {
		notice("%s has reached --max-size, so the recording ends there", options->path);
		recording->recorder.sealed_ns = kept->end_ns;
	}
	if (options->quiet)
		return;
	written = xasprintf("%s (%s)", options->path, format_bytes(bytes).text);
	print_summary(recording, written, options->path);
	free(written);
}

static void tell(const char *text)
{
	notice("%s", text);
}

static void add_names(struct recording *recording)
{
	const struct record_options *options = recording->options;
	struct kept_file *kept = recording->kept;
	const struct keeping keeping = {
		.held = recording->session.held,
		.room = excess(options->max_size ?: UINT64_MAX, kept->bytes),
		.tell = options->quiet ? NULL : tell,
	};

	keep_names(kept->file, &kept->addresses, &keeping);
	symbols_free(&kept->addresses);
}

static int finish_file(struct recording *recording, struct error *error)
{
	struct kept_file *kept = recording->kept;
	char **last = follow_describe(recording, NULL);
	struct error ignored;
	int result;
	off_t size;

	spool_finish(kept->spool);
	add_names(recording);
	result = ktr_file_finish(kept->file, (const char *const *)last, error);
	properties_free(last);
	size = lseek(kept->destination.fd, 0, SEEK_CUR);
	result |= destination_close(&kept->destination, result ? &ignored : error);
	if (!result)
		summarise(recording, size > 0 ? (uint64_t)size : recording->recorder.totals.bytes);
	free(kept);
	return result;
}

const struct keeper file_keeper = {
	.open = open_file,
	.undo = undo_file,
	.start = start_file,
	.sink = keep_chunk,
	.step = step_file,
	.finish = finish_file,
};
