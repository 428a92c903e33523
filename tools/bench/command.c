// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "bench.h"
#include "../cli.h"
#include "util/json.h"
#include "util/text.h"

static uint64_t parse_number(const char *option, uint64_t most)
{
	uint64_t value;

	if (!parse_u64(optarg, &value) || !value || value > most)
		usage_error("%s takes a number from 1 to %" PRIu64 ", not '%s'", option, most,
			    optarg);
	return value;
}

static void print_json(const struct bench_result *result)
{
	struct json_writer json;

	json_begin_document(&json, stdout, JSON_SPACED);
	json_put_number(&json, "clock_ns", "%.3f", result->costs.clock_ns);
	json_put_number(&json, "emit_ns", "%.3f", result->costs.emit_ns);
	json_put_number(&json, "disabled_ns", "%.3f", result->costs.disabled_ns);
	json_put_number(&json, "drain_ns", "%.3f", result->drain_ns);
	JSON_PUT_MEMBER(&json, result, written);
	JSON_PUT_MEMBER(&json, &result->totals, lost);
	JSON_PUT_MEMBER(&json, &result->totals, bytes);
	json_put_number(&json, "seconds", "%.3f", result->seconds);
	json_put_text(&json, "clock", result->counter ? "counter" : "monotonic");
	json_end_document(&json);
}

static void print_row(const char *what, double ns, const struct bench_result *result)
{
	printf("%-42s %7.2f ns  %5.2f x\n", what, ns, ns / result->costs.clock_ns);
}

static void print_table(const struct bench_result *result)
{
	print_row("a bare read of the CPU's counter", result->costs.clock_ns, result);
	print_row("a 64-byte event, the recorder draining", result->costs.emit_ns, result);
	print_row("an event while nothing is recording", result->costs.disabled_ns, result);
	print_row("the recorder's CPU time for an event", result->drain_ns, result);
	printf("\n%s events in %.1f s, %s lost, %.1f bytes each in a trace\n",
	       format_count(result->written).text, result->seconds,
	       format_count(result->totals.lost).text,
	       (double)result->totals.bytes / (double)MAX(result->totals.events, 1));
	if (!result->counter)
		puts("The kernel does not keep time by the counter here, so each event reads CLOCK_MONOTONIC.");
}

static int run(int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "writers", required_argument, NULL, 'w' },
		{ "count", required_argument, NULL, 'c' },
		{ "rate", required_argument, NULL, 'r' },
		{},
	};
	struct bench_options options = { .writers = 1, .events = 20000000 };
	struct bench_result result;
	struct error error;
	bool json = false;
	int option;

	while ((option = next_option(argc, argv, "", known)) != -1) {
		if (option == 'j')
			json = true;
		else if (option == 'w')
			options.writers = parse_number("--writers", MAX_WRITERS);
		else if (option == 'c')
			options.events = parse_number("--count", 10000000000);
		else
			options.rate = parse_number("--rate", 10000000000);
	}
	if (optind < argc)
		usage_error("'%s' is not expected", argv[optind]);
	if (bench_run(&options, &result, &error))
		return failure(&error);

	(json ? print_json : print_table)(&result);
	if (result.totals.events + result.totals.lost >= result.written && !result.totals.lost)
		return EXIT_SUCCESS;
	notice("not every event arrived, so these costs are too low; try a lower --rate");
	return EXIT_FAILURE;
}

const struct command bench_command = {
	.name = "bench",
	.summary = "measure what an event costs on this machine",
	.usage = "[--json] [--writers N] [--count N] [--rate N]",
	.help = "Writes events through libkatra while the recorder drains and compresses them, and prints\n"
		"each cost in ns and as a multiple of a bare read of the CPU's counter.\n"
		"\n"
		"  --json       one JSON object\n"
		"  --writers N  threads that write, each on a CPU of its own; 1 by default\n"
		"  --count N    events in all; 20 million by default\n"
		"  --rate N     events a second; by default as many as the recorder can follow\n",
	.run = run,
};
