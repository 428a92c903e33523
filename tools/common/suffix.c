// SPDX-License-Identifier: MIT
#include "suffix.h"

#include <string.h>

#include "util/macros.h"

const char *suffix_of(const char *path)
{
	const char *dot = strrchr(basename(path), '.');

	return dot ? dot + 1 : "";
}

bool suffix_names_format(const char *suffix)
{
	/* clang-format off */
	static const char *const known[] = {
		"ktr", "pftrace", "perfetto-trace", "pprof", "etl", "tracy",
		"json", "jsonl", "ndjson", "xml", "yaml", "yml",
		"csv", "tsv", "xls", "xlsx", "xlsm", "ods", "parquet", "sqlite", "db",
		"html", "htm", "pdf", "doc", "docx", "odt", "svg", "png", "jpg", "jpeg",
		"gz", "tgz", "zst", "xz", "bz2", "lz4", "zip", "7z", "rar", "tar",
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strcasecmp(suffix, known[i]))
			return true;
	return false;
}
