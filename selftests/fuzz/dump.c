// SPDX-License-Identifier: MIT
/* Reads the input as a dump of VMA or D3D12MA, and makes every view of it. */
#include "fuzz.h"
#include "analysis/memory/sources.h"
#include "views/memory/views.h"

#define TOP 10

static void print_tracks(const struct mem_map *map, enum viewer_format format,
			 enum output_kind kind)
{
	struct output output;
	struct error error;
	int failed = mem_print_tracks(output_begin(&output), map, format, &error);

	output_check(&output, failed ? OUTPUT_BYTES : kind);
}

static void print_views(const struct mem_map *map)
{
	struct output output;

	mem_print_text(output_begin(&output), map, TOP);
	mem_print_growth(output.file, map, map, TOP);
	output_check(&output, OUTPUT_TEXT);
	mem_print_json(output_begin(&output), map, map, TOP);
	output_check(&output, OUTPUT_JSON);
	mem_print_html(output_begin(&output), map);
	output_check(&output, OUTPUT_BYTES);
	print_tracks(map, VIEWER_PERFETTO, OUTPUT_BYTES);
	print_tracks(map, VIEWER_JSON, OUTPUT_JSON);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct error error = { "" };
	struct mem_map *map;

	CHECK(file);
	map = mem_read_dump(file, "dump", &error);
	fclose(file);
	CHECK(map || error.text[0]);
	if (map)
		print_views(map);
	mem_free(map);
	return 0;
}
