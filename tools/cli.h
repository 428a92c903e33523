/* SPDX-License-Identifier: MIT */
/* What the subcommands share. Results go to stdout; progress and warnings go to stderr. */
#ifndef KATRA_TOOLS_CLI_H
#define KATRA_TOOLS_CLI_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define EXIT_USAGE 2

#define SESSION_HELP \
	"SESSION is an id or a program's name, from `katra status`. With only one, leave it out.\n"

/* Each subcommand's file defines one, and main.c lists it. */
struct command {
	const char *name;
	const char *summary;
	const char *usage; /* what follows the name */
	const char *help; /* its description and options, for --help */
	int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
};

/* The one that is running. */
extern const struct command *command;

/*
 * getopt_long(), for loops that end on -1. It answers -h and --help, and a wrong option with a
 * message, and in both cases exits. Start @letters with '+' to stop at the first operand.
 */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* The one operand that must be left after the options; else a usage error that names @what. */
const char *only_operand(int argc, char **argv, const char *what);

/* The argument of --from or --to, in ns; else a usage error. */
uint64_t seconds_option(const char *option);

/* Prints the complaint and the usage line, and exits with EXIT_USAGE. */
_Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints "katra: " and the text, made safe for a terminal. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints the error, and returns EXIT_FAILURE. */
int failure(const struct error *error);

/* Parses a subcommand's options when --json is the only one, and says whether it was given. */
bool json_option(int argc, char **argv);

struct ktr_reader;

/* Warns if the trace, as far as it was read, was cut short or damaged. */
void warn_if_partial(const struct ktr_reader *reader, const char *path);

#endif
