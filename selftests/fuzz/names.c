// SPDX-License-Identifier: MIT
/* Reads the input as the tables of a PE file, or else as a perf map. Libraries read the rest. */
#include <unistd.h>

#include "code/symbols/files.h"
#include "code/symbols/pe_names.h"
#include "code/symbols/perf_map.h"
#include "fuzz.h"

#define FIRST_CODE 0x1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t offsets[32];
	char *functions[ARRAY_SIZE(offsets)] = { 0 };
	struct job job = { .offsets = { offsets, ARRAY_SIZE(offsets) }, .functions = functions };
	int fd = scratch_file();
	struct binary binary;
	FILE *map;

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		offsets[i] = FIRST_CODE + 7 * i;
	offsets[0] = 0;
	offsets[ARRAY_SIZE(offsets) - 1] = UINT64_MAX;
	CHECK(write(fd, data, size) == (ssize_t)size);
	if (binary_open(&binary, fd)) {
		pe_read_symbols(&job, binary.module);
		pe_read_exports(&job, binary.module);
		binary_close(&binary);
	} else {
		map = fopen(scratch_path(), "re");
		CHECK(map);
		perf_map_read(&job, map);
		fclose(map);
	}
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		free(functions[i]);
	return 0;
}
