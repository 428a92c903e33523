// SPDX-License-Identifier: MIT
#include "names.h"

#include <string.h>
#include <unistd.h>

#include "code/symbols/catalogue.h"
#include "code/symbols/debuginfod.h"
#include "code/symbols/naming.h"
#include "util/text.h"

/* Whoever asks for names will wait for a download. Others get what a short while gives. */
#define ASKED_NS (1200 * NS_PER_S)
#define UNASKED_NS (30 * NS_PER_S)
#define NAMER_MEMORY (4ULL << 30)

bool take_name_option(struct name_options *options, int option)
{
	if (option == OPTION_SYMBOLS && options->folder_count == SYMBOL_FOLDERS_MAX)
		usage_error("--symbols can be given %d times at most", SYMBOL_FOLDERS_MAX);
	if (option == OPTION_SYMBOLS)
		options->folders[options->folder_count++] = optarg;
	options->debuginfod |= option == OPTION_DEBUGINFOD;
	return option == OPTION_SYMBOLS || option == OPTION_DEBUGINFOD;
}

bool json_and_name_options(int argc, char **argv, struct name_options *options)
{
	static const struct option known[] = { { "json", no_argument, NULL, 'j' },
					       NAME_OPTIONS,
					       {} };
	bool json = false;

	for (int option; (option = next_option(argc, argv, "", known)) != -1;)
		json |= !take_name_option(options, option);
	return json;
}

/* Each snapshot of a session is named apart, and most lack the same things. */
static void tell(const char *text)
{
	static VECTOR(char *) told;

	for (size_t i = 0; i < told.count; i++)
		if (!strcmp(told.items[i], text))
			return;
	*vector_add(&told) = xstrdup(text);
	notice("%s", text);
}

static int add_names(struct ktr_reader *reader, const char *path,
		     const struct name_options *options, struct error *error)
{
	struct ktr_symbols *symbols = ktr_addresses(reader);
	struct catalogue catalogue = { 0 };
	const struct naming naming = {
		.catalogue = &catalogue,
		.debuginfod = options->debuginfod,
		.all_lines = asks_for_names(options),
		.expects_files = !asks_for_names(options),
		.time_ns = asks_for_names(options) ? ASKED_NS : UNASKED_NS,
		.memory = NAMER_MEMORY,
		.tell = tell,
	};
	int result = options->debuginfod ? debuginfod_check(error) : 0;

	for (size_t i = 0; !result && i < options->folder_count; i++)
		result = catalogue_add(&catalogue, options->folders[i], symbols, error);
	if (!result && options->folder_count && !symbols->modules.count)
		notice("%s has no stacks, so --symbols adds nothing", path);
	else if (!result && options->folder_count && !catalogue.files.count)
		notice("--symbols found no program, debug file or PDB; unpack any archive first");
	if (!result && symbols->addresses && isatty(STDERR_FILENO))
		notice("looking for the names of %s addresses",
		       format_count(symbols->addresses).text);
	if (!result)
		name_addresses(symbols, &naming);
	catalogue_free(&catalogue);
	return result;
}

static bool lacks_names(const struct ktr_reader *reader)
{
	return !ktr_summary(reader)->complete || ktr_property(reader, NAMES_UNFINISHED_PROPERTY);
}

struct ktr_reader *read_with_names(const struct input *input, const struct name_options *options,
				   struct error *error)
{
	struct ktr_reader *reader = ktr_open_fd(input->fd, input->path, error);

	if (!reader ||
	    !(asks_for_names(options) || (lacks_names(reader) && !options->only_if_asked)) ||
	    !add_names(reader, input->path, options, error))
		return reader;
	ktr_close(reader);
	return NULL;
}

struct ktr_reader *open_with_names(const char *operand, const struct name_options *options,
				   struct error *error)
{
	struct ktr_reader *reader;
	struct input input;

	if (input_open(&input, operand, INPUT_TRACE, error))
		return NULL;
	reader = read_with_names(&input, options, error);
	input_close(&input);
	return reader;
}
