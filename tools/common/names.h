/* SPDX-License-Identifier: MIT */
/* The options of every command that reads stacks. */
#ifndef KATRA_TOOLS_NAMES_H
#define KATRA_TOOLS_NAMES_H

#include "../cli.h"
#include "input.h"
#include "trace/reader.h"

#define SYMBOL_FOLDERS_MAX 64

struct name_options {
	const char *folders[SYMBOL_FOLDERS_MAX];
	size_t folder_count;
	bool debuginfod;
	bool only_if_asked; /* do not finish by itself what the recorder left undone */
};

enum {
	OPTION_SYMBOLS = 0x100,
	OPTION_DEBUGINFOD,
};

/* clang-format off */
#define NAME_OPTIONS \
	{ "symbols", required_argument, NULL, OPTION_SYMBOLS }, \
	{ "debuginfod", no_argument, NULL, OPTION_DEBUGINFOD }
/* clang-format on */

#define NAME_HELP                                                                         \
	"\n"                                                                              \
	"  --symbols DIR  add names from the programs, debug files and PDBs under DIR;\n" \
	"                 it may be given more than once\n"                               \
	"  --debuginfod   also ask the servers in DEBUGINFOD_URLS\n"

/* Returns false if it is another option. */
bool take_name_option(struct name_options *options, int option);

/* As json_option(), for a command that has these options too. */
bool json_and_name_options(int argc, char **argv, struct name_options *options);

static inline bool asks_for_names(const struct name_options *options)
{
	return options->folder_count || options->debuginfod;
}

/* Starts reading, and adds the names that were asked for or that the recorder did not get to. */
struct ktr_reader *read_with_names(const struct input *input, const struct name_options *options,
				   struct error *error);

/* The same with input_open(), for a trace that is read once. */
struct ktr_reader *open_with_names(const char *operand, const struct name_options *options,
				   struct error *error);

#endif
