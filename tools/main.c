// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "code/symbols/naming.h"

/* In the order of the help text. X(name) stands for name_command. */
/* clang-format off */
#define COMMANDS(X) \
	X(record) \
	X(run) \
	X(status) \
	X(watch) \
	X(snapshot) \
	X(stop) \
	X(report) \
	X(diff) \
	X(cut) \
	X(export) \
	X(mem) \
	X(doctor) \
	X(info) \
	X(dump) \
	X(kinds) \
	X(bench)
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
COMMANDS(DECLARE)

#define ADDRESS(name) &name##_command,
static const struct command *const commands[] = { COMMANDS(ADDRESS) };

static void print_overview(FILE *out)
{
	fputs("usage: katra COMMAND [OPTIONS]\n\n"
	      "katra tells why a frame was late. Start with: katra record -- ./game\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nkatra COMMAND --help describes one.\n", out);
}

static int run(const char *name, int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i]->name)) {
			command = commands[i];
			return command->run(argc, argv);
		}
	}
	notice("'%s' is not a command; katra --help lists them", name);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	if (argc == 2 && (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version"))) {
		puts("katra " KATRA_VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(program_invocation_short_name, "katra-record"))
		return run("record", argc, argv);
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
	    strcmp(argv[1], "help") != 0)
		return run(argv[1], argc - 1, argv + 1);
	if (argc > 2)
		return run(argv[2], 2, (char *[]){ argv[2], "--help", NULL });
	print_overview(stdout);
	return EXIT_SUCCESS;
}

/*
 * A file that took the number of a closed stream would get that stream's text. These descriptors
 * can be neither read nor written, and a program that katra starts finds the numbers free again.
 */
static void reserve_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
			exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	int status;

	if (argc == 1 && !strcmp(argv[0], NAMER_PROGRAM))
		return namer_main();
	reserve_closed_streams();
	setvbuf(stderr, NULL, _IOLBF, 0);
	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout)) {
		notice("cannot write the output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
