// SPDX-License-Identifier: MIT
#include "steam.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../cli.h"
#include "record/launch/launch.h"
#include "record/launch/sudo.h"
#include "util/alloc.h"

/* As they were when katra started. */
static struct {
	char **words;
	char **command;
	VECTOR(char *) environment;
	struct inheritance inheritance;
} guarded;

static bool is_program(const char *word)
{
	struct stat status;

	return word[0] == '/' && !stat(word, &status) && S_ISREG(status.st_mode) &&
	       !access(word, X_OK);
}

/* For options that turn out to be wrong. Steam's %command% starts with a whole path. */
static char **guess_command(char **words)
{
	for (; *words; words++) {
		if (!strcmp(*words, "--"))
			return words[1] ? words + 1 : NULL;
		if (is_program(*words))
			return words;
		if (words[1] && (!strcmp(*words, "-o") || !strcmp(*words, "--output")))
			words++;
	}
	return NULL;
}

/* getopt takes any start of a long option's name. */
static bool kernel_is_required(void)
{
	for (char **word = guarded.words; word < guarded.command; word++)
		if (strlen(*word) > 2 && !strncmp(*word, "--require-kernel", strlen(*word)))
			return true;
	return false;
}

/* One that a failed write has left pending would kill the game. */
static void discard_signal(int signal)
{
	struct sigaction before;

	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_IGN }, &before);
	sigaction(signal, &before, NULL);
}

static void run_anyway(int status, void *unused)
{
	char **game = guarded.command;
	struct error error;

	if (!status || !game || kernel_is_required())
		return;
	notice("Steam started %s, so it will run without being recorded", game[0]);
	discard_signal(SIGPIPE);
	discard_signal(SIGXFSZ);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	environ = guarded.environment.items;
	explain_exec(game[0], exec_command(game, &guarded.inheritance), &error);
	failure(&error);
}

void steam_guard(char **argv)
{
	uid_t user;

	/* Under sudo, a failure could leave the game running as root. */
	if (!getenv("SteamAppId") || sudo_user(&user))
		return;
	guarded.words = argv + 1;
	guarded.command = guess_command(guarded.words);
	for (char **variable = environ; *variable; variable++)
		*vector_add(&guarded.environment) = *variable;
	*vector_add(&guarded.environment) = NULL;
	sigprocmask(SIG_BLOCK, NULL, &guarded.inheritance.mask);
	sigaction(SIGCHLD, NULL, &guarded.inheritance.on_child);
	on_exit(run_anyway, NULL);
}

void steam_guard_command(char **game)
{
	guarded.command = game;
}
