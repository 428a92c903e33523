// SPDX-License-Identifier: MIT
/* katra snapshot and katra stop: ask something of a recording, and print the file that results. */
#include <stdio.h>

#include "cli.h"
#include "record/control/sessions.h"
#include "util/text.h"

static int ask(session_list *list, const char *name, enum board_request request,
	       struct error *error)
{
	struct live_session *session;
	const char *file;

	if (sessions_find(list, error))
		return -1;
	session = sessions_choose(list, name, error);
	if (!session || session_request(session, request, &file, error))
		return -1;
	if (file) {
		print_text(stdout, file);
		putchar('\n');
	} else {
		notice(request == REQUEST_STOP ? "session %u has ended" :
						 "asked session %u for a snapshot",
		       session->vitals.id);
	}
	return 0;
}

static int run(int argc, char **argv, enum board_request request)
{
	const char *name;
	struct error error;
	session_list list;
	int result;

	next_option(argc, argv, "", (const struct option[]){ {} });
	name = optind < argc ? only_operand(argc, argv, "session") : NULL;
	result = ask(&list, name, request, &error);
	sessions_free(&list);
	return result ? failure(&error) : EXIT_SUCCESS;
}

static int run_snapshot(int argc, char **argv)
{
	return run(argc, argv, REQUEST_SNAPSHOT);
}

static int run_stop(int argc, char **argv)
{
	return run(argc, argv, REQUEST_STOP);
}

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "save a flight recording's last seconds",
	.usage = "[SESSION]",
	.help = "Has a flight recorder (katra record --flight) write what it holds, and prints the\n"
		"file's path once it is whole. Bind it to a hotkey.\n\n" SESSION_HELP,
	.run = run_snapshot,
};

const struct command stop_command = {
	.name = "stop",
	.summary = "end a recording, and leave its program running",
	.usage = "[SESSION]",
	.help = "Ends a recording, and prints the trace's path once it is whole. The program goes on.\n"
		"A flight recording leaves only its page: take a snapshot first.\n\n" SESSION_HELP,
	.run = run_stop,
};
