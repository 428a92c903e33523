// SPDX-License-Identifier: MIT
#include "fuzz.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>

void fuzz_fail(const char *file, int line, const char *claim)
{
	dprintf(STDERR_FILENO, "%s:%d: not so: %s\n", file, line, claim);
	abort();
}

FILE *output_begin(struct output *output)
{
	output->file = open_memstream(&output->text, &output->size);
	CHECK(output->file);
	return output->file;
}

static bool is_harmless(const unsigned char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bool c0 = text[i] < ' ' && text[i] != '\n' && text[i] != '\t';
		bool c1 = text[i] == 0xc2 && text[i + 1] < 0xa0;

		if (c0 || c1 || text[i] == 0x7f)
			return false;
	}
	return true;
}

static bool is_json(const unsigned char *text, size_t size, bool several)
{
	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
	bool valid;

	yajl_config(parser, yajl_allow_multiple_values, several);
	valid = yajl_parse(parser, text, size) == yajl_status_ok &&
		yajl_complete_parse(parser) == yajl_status_ok;
	yajl_free(parser);
	return valid;
}

void output_check(struct output *output, enum output_kind kind)
{
	const unsigned char *text;

	CHECK(!fclose(output->file));
	text = (const unsigned char *)output->text;
	if (kind == OUTPUT_TEXT)
		CHECK(is_harmless(text, output->size));
	else if (kind != OUTPUT_BYTES && output->size)
		CHECK(is_json(text, output->size, kind == OUTPUT_JSON_LINES));
	free(output->text);
}

static int scratch = -1;

int scratch_file(void)
{
	if (scratch < 0)
		scratch = memfd_create("trace", MFD_CLOEXEC);
	CHECK(!ftruncate(scratch, 0) && !lseek(scratch, 0, SEEK_SET));
	return scratch;
}

const char *scratch_path(void)
{
	static char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", scratch);
	return path;
}

void take_bytes(struct byte_range *input, void *to, size_t size)
{
	memset(to, 0, size);
	range_take(input, to, MIN(size, (size_t)(input->end - input->at)));
}

uint64_t take_number(struct byte_range *input, size_t size)
{
	uint64_t number = 0;

	take_bytes(input, &number, size);
	return number;
}

void take_record(struct byte_range *input, union ktr_record *record)
{
	size_t size;

	take_bytes(input, record, sizeof(record->header));
	size = MAX(KATRA_WORD_SIZE(record->header.word), sizeof(record->header));
	take_bytes(input, &record->header + 1, size - sizeof(record->header));
}
