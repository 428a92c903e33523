// SPDX-License-Identifier: MIT
#include "browser.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/files.h"

#define OPENER "xdg-open"

int show_in_browser(const char *path, struct error *error)
{
	/* A relative one could pass for an option or an address. */
	char *whole = absolute_path(path);
	int status = 0, result = 0;
	pid_t pid;
	int cause =
		posix_spawnp(&pid, OPENER, NULL, NULL, (char *[]){ OPENER, whole, NULL }, environ);

	if (!cause)
		waitpid(pid, &status, 0);
	if (cause || status)
		result = fail(error, "cannot show the page: " OPENER ": %s; open %s in a browser",
			      cause ? strerror(cause) : "it failed", whole);
	free(whole);
	return result;
}
