/* SPDX-License-Identifier: MIT */
/* What a namer is asked, and how it replies. */
#ifndef KATRA_CODE_SYMBOLS_JOB_H
#define KATRA_CODE_SYMBOLS_JOB_H

#include <stdio.h>

#include "code/symbols/catalogue.h"
#include "trace/symbols.h"

/* A namer's descriptors. It reads a job from its input, and writes replies to its output. */
enum {
	JOB_FILE_FD = 3,
	JOB_FOLDER_FD,
	JOB_FDS
};

struct job_settings {
	uint64_t memory;
	bool has_file, has_folder;
	bool tables_only;
	bool debuginfod, expects_files, in_background;
};

struct job {
	struct job_settings settings;
	struct ktr_module module;
	struct catalogue catalogue;
	VECTOR(uint64_t) offsets; /* ascending */

	char **functions; /* for each offset, what a symbol table calls it, or NULL */
	bool unfinished;
	FILE *out;
};

void job_pack(const struct job *job, byte_vector *out);

/* The job's texts point into @in. */
bool job_unpack(struct job *job, struct byte_range in);

/* The place of the first offset that is at least @offset. */
size_t job_first_at(const struct job *job, uint64_t offset);

/* Takes over @function. */
void job_set_function(struct job *job, size_t index, char *function);

/* A reply is its size in 32 bits, one of these in a byte, and the rest. */
enum reply {
	REPLY_NAME, /* offset and count, then function, file and line in turn */
	REPLY_NOTE, /* a text for the user */
	/* The last reply is one of these. */
	REPLY_FINISHED,
	REPLY_UNFINISHED,
	REPLY_MORE, /* there may be debug information beside the tables */
};

#define REPLY_MAX (128U << 10)

void reply_name(struct job *job, size_t index, const struct ktr_location *locations, size_t count);
void reply_note(struct job *job, const char *format, ...) PRINTF_LIKE(2, 3);
void reply_end(struct job *job, enum reply end);

/* Takes the rest of a REPLY_NAME. It never replaces a name that has a line by one without. */
bool take_name(struct ktr_symbols *symbols, struct symbol_module *module, struct byte_range in);

#endif
