/* SPDX-License-Identifier: MIT */
/*
 * Streams the events of a .ktr file in time order, holding one chunk at a time.
 *
 * A file that was cut short gives its whole chunks. A damaged chunk gives one `lost` event in
 * place of its own. A `lost` event stands at the start of the interval that it describes.
 */
#ifndef KATRA_TRACE_READER_H
#define KATRA_TRACE_READER_H

#include <stddef.h>

#include "trace/census.h"
#include "trace/dictionary.h"
#include "trace/event.h"
#include "util/error.h"

struct ktr_reader;

/* What the chunks' headers say, known as soon as the file is open. */
struct ktr_summary {
	uint32_t version;
	bool complete; /* its writer finished it */
	uint64_t bytes;
	uint64_t chunks;
	uint64_t events;
	uint64_t lost;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t realtime_ns; /* the wall clock at start_ns */
	uint64_t skimmed_ns; /* of a stream: the time of which only digests were read */
	uint64_t damaged_chunks; /* grows as they are met */
	struct census census;
};

/* Whether a file that starts with these bytes is meant as a trace. */
bool ktr_has_magic(const void *start, size_t length);

struct ktr_reader *ktr_open(const char *path, struct error *error);
/* The same for a regular file that is open. @fd stays the caller's, and @path is for messages. */
struct ktr_reader *ktr_open_fd(int fd, const char *path, struct error *error);
void ktr_close(struct ktr_reader *reader);

/* A reader of no file. ktr_next() gives the events of each chunk that it is then handed. */
struct ktr_chunk;
struct ktr_reader *ktr_open_empty(void);
void ktr_load_chunk(struct ktr_reader *reader, const struct ktr_chunk *chunk);

/* A file's chunk of events, by number, for the caller to free. NULL after the last. */
struct ktr_chunk *ktr_copy_chunk(const struct ktr_reader *reader, size_t number);

/* A stream's next chunk of events, which must last until the one after it is asked for. */
struct ktr_delivery {
	const struct ktr_chunk *chunk;
	const struct ktr_chunk *digest; /* if set, only this is read, after a `lost` event */
	bool after_gap; /* time is missing before it, for which the reader gives a `lost` event */
	bool overlaps; /* its events up to the time that the reader has reached are left out */
	uint64_t missed; /* the events in that gap, if they are known */
};

/* Fills in @delivery, which is zeroed, or returns false at the end. It may wait. */
typedef bool ktr_supplier(void *context, struct ktr_reader *reader, struct ktr_delivery *delivery);

/*
 * A reader whose chunks come from @supplier, which is asked for the first one at once. It cannot
 * seek, and its summary grows from @known, which may be NULL.
 */
struct ktr_reader *ktr_open_stream(const char *const *properties, const struct ktr_summary *known,
				   ktr_supplier *supplier, void *context);

const struct ktr_summary *ktr_summary(const struct ktr_reader *reader);

/*
 * A property of the recording, or NULL; docs/reference/format.md lists them. Among them are
 * "command", "kernel" ("yes" with the module's events), "kernel_release", "cpus" and "groups".
 */
const char *ktr_property(const struct ktr_reader *reader, const char *name);
enum source ktr_source(const struct ktr_reader *reader);

/* All properties: name and value in turn, then NULL. */
const char *const *ktr_properties(const struct ktr_reader *reader);

/* The next event, valid until the next call; NULL at the end. */
const struct ktr_event *ktr_next(struct ktr_reader *reader);

/* Goes to the start of the first chunk that reaches @time, so earlier events may come first. */
void ktr_seek(struct ktr_reader *reader, uint64_t time);

/*
 * The `begin` of each span that was open where reading starts, with its own earlier time.
 * ktr_next() does not give these. Call it right after ktr_open() or ktr_seek(), with @index
 * counting up from 0, until it returns NULL.
 */
const struct ktr_event *ktr_open_span(struct ktr_reader *reader, size_t index);

/*
 * Each gives NULL for what the trace lacks. Every chunk brings the texts and threads that its
 * events mention. A thread stays until ktr_close(); a text until 32 MiB of others were needed
 * after it, so copy one that must outlast the chunk for certain.
 */
const char *ktr_string(struct ktr_reader *reader, uint64_t key);
const struct ktr_thread *ktr_thread(const struct ktr_reader *reader, uint32_t tid);

/*
 * Looks through the whole file for the addresses in its stacks, and gives the reader's own table,
 * which now has them all. Names may be added to it until the first stack is asked for.
 */
struct ktr_symbols *ktr_addresses(struct ktr_reader *reader);

/* All of these and the properties, for code that is fed events and knows no file. */
struct dictionary *ktr_dictionary(struct ktr_reader *reader);

#endif
