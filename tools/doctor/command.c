// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include "../cli.h"
#include "doctor.h"
#include "launchers.h"
#include "util/json.h"
#include "util/text.h"

static const char *const verdicts[] = {
	[VERDICT_OK] = "ok",
	[VERDICT_NOTE] = "note",
	[VERDICT_PROBLEM] = "problem",
};

static void print_finding(const struct finding *finding)
{
	printf("%-9s%-14s", verdicts[finding->verdict], finding->check);
	print_text(stdout, finding->text);
	if (finding->fix) {
		printf("\n%23s$ ", "");
		print_text(stdout, finding->fix);
	}
	putchar('\n');
}

static void print_json(const finding_vector *findings, size_t problems)
{
	struct json_writer json;

	json_begin_document(&json, stdout, JSON_SPACED);
	json_put_uint(&json, "problems", problems);
	json_begin_array(&json, "checks");
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		json_break_line(&json);
		json_begin_object(&json, NULL);
		json_put_text(&json, "name", finding->check);
		json_put_text(&json, "status", verdicts[finding->verdict]);
		json_put_text(&json, "text", finding->text);
		json_put_text(&json, "fix", finding->fix);
		json_end_object(&json);
	}
	json_break_line(&json);
	json_end_array(&json);
	launchers_put_json(&json);
	json_end_document(&json);
}

static int run(int argc, char **argv)
{
	bool json = json_option(argc, argv);
	finding_vector findings = {};
	size_t problems = 0;

	if (optind < argc)
		usage_error("'%s' is not expected", argv[optind]);
	doctor_examine(&findings);
	for (size_t i = 0; i < findings.count; i++) {
		problems += findings.items[i].verdict == VERDICT_PROBLEM;
		if (!json)
			print_finding(&findings.items[i]);
	}
	if (json)
		print_json(&findings, problems);
	else
		launchers_print();
	findings_free(&findings);
	return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check this machine, and say how to mend it",
	.usage = "[--json]",
	.help = "Checks the module and its version, the kernel's headers, Secure Boot, permissions, the\n"
		"source of kernel data, the clocksource, rseq, the Vulkan layer, the preload and the\n"
		"32-bit shims, and gives the command that mends each. It changes nothing, and exits with\n"
		"1 if it finds a problem.\n"
		"It ends with the lines to paste into Steam, Lutris and Heroic.\n"
		"\n"
		"  --json  the same as one JSON object\n",
	.run = run,
};
