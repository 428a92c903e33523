/* SPDX-License-Identifier: MIT */
/* What the libFuzzer targets share. Each fails by aborting. */
#ifndef KATRA_SELFTESTS_FUZZ_H
#define KATRA_SELFTESTS_FUZZ_H

#include <stdio.h>

#include "trace/decoder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *claim);
#define CHECK(claim) ((claim) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #claim))

/* What a view may print, whatever its input. */
enum output_kind {
	OUTPUT_BYTES,
	OUTPUT_TEXT, /* nothing that a terminal would obey */
	OUTPUT_JSON,
	OUTPUT_JSON_LINES,
};

struct output {
	FILE *file;
	char *text;
	size_t size;
};

FILE *output_begin(struct output *output);
void output_check(struct output *output, enum output_kind kind);

/* The one file of this process, in memory and emptied. */
int scratch_file(void);
const char *scratch_path(void);

/* Past the input's end, these read zeros. */
void take_bytes(struct byte_range *input, void *to, size_t size);
uint64_t take_number(struct byte_range *input, size_t size);
void take_record(struct byte_range *input, union ktr_record *record);

/* An input of the trace target is a byte that picks the command, one of these, and the data. */
enum form {
	FORM_FILE,
	FORM_CONTENTS, /* for each chunk: struct chunk_outline, then its uncompressed contents */
	FORM_RECORDS, /* for each: bytes of origin and CPU, the record with its time's advance */
	FORMS
};

#define FORM_NO_KERNEL 0x40
#define FORM_ARM64 0x80

struct chunk_outline {
	uint16_t type;
	uint16_t size;
	uint32_t events;
	uint64_t start_ns;
	uint64_t end_ns;
};

#endif
