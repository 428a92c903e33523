// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "trace/names.h"

static void print_kind(unsigned int index, const struct ktr_kind *kind, const char *name,
		       const char *suffix)
{
	char number[32];

	snprintf(number, sizeof(number), "%u%s", index, suffix);
	printf("%-6s %-28s %-15s %s\n", number, name, ktr_scope_name(kind->scope), kind->producer);
}

static void print_d3d12_calls(const struct ktr_kind *kind)
{
	for (unsigned int call = 0; ktr_d3d12_call_name(call); call++) {
		char suffix[16];

		snprintf(suffix, sizeof(suffix), ".%u", call);
		print_kind(KATRA_KIND_D3D12, kind, ktr_d3d12_call_name(call), suffix);
	}
}

static int run(int argc, char **argv)
{
	next_option(argc, argv, "", (const struct option[]){ {} });
	if (optind < argc)
		usage_error("'%s' is not expected", argv[optind]);

	for (unsigned int index = 0; index < KATRA_KIND_PAD; index++) {
		const struct ktr_kind *kind = ktr_kind(index);

		if (index == KATRA_KIND_D3D12)
			print_d3d12_calls(kind);
		else if (kind)
			print_kind(index, kind, kind->name, "");
	}
	return EXIT_SUCCESS;
}

const struct command kinds_command = {
	.name = "kinds",
	.summary = "list the kinds of event",
	.usage = "",
	.help = "Prints a line for each event name: its index, name, scope and producer.\n",
	.run = run,
};
