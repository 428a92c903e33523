// SPDX-License-Identifier: MIT
/* katra run: starts a program whose shims wait for `katra record -p`. */
#include <errno.h>
#include <unistd.h>

#include "record/launch/environment.h"
#include "record/session/groups.h"
#include "record/launch/launch.h"
#include "record/launch/sudo.h"
#include "cli.h"
#include "common/steam.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "events", required_argument, NULL, 'e' }, {} };
	uint32_t groups = GROUPS_DEFAULT;
	struct katra_hello hello;
	struct error error;
	int fd;

	steam_guard(argv);
	while (next_option(argc, argv, "+e:", options) != -1)
		if (groups_parse(optarg, &groups, &error))
			usage_error("%s", error.text);
	steam_guard_command(NULL);
	if (optind == argc)
		usage_error("no command was given; put it after --, as in: katra run -- vkcube");
	if (sudo_leave(true, &error))
		return failure(&error);

	/* In a game's launch options, a missing module must not keep the game from starting. */
	fd = device_open(&hello, &error);
	if (fd < 0 || close(fd) || environment_prepare(KATRA_ENV_IDLE "=1", groups, &error))
		notice("%s will run, but cannot be recorded with -p: %s", argv[optind], error.text);
	execvp(argv[optind], argv + optind);
	explain_exec(argv[optind], errno, &error);
	return failure(&error);
}

const struct command run_command = {
	.name = "run",
	.summary = "run a program so that it can be recorded later",
	.usage = "[--events +a,-b] -- COMMAND...",
	.help = "Becomes COMMAND, with katra's shims loaded but idle. Nothing is recorded until you say\n"
		"`katra record -p PID`, which you can do any number of times. Needs the module.\n"
		"\n"
		"  -e, --events LIST   the groups of events that a recording may want, as for katra record\n",
	.run = run,
};
