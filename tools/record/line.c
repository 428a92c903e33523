// SPDX-License-Identifier: MIT
/* The file of --live. It is replaced whole, so that a reader never sees half of a line. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commentary.h"
#include "util/clock.h"
#include "util/files.h"

static bool may_replace(const char *path, const struct stat *status)
{
	char text[TICKER_BYTES];

	return S_ISREG(status->st_mode) &&
	       (!status->st_size ||
		(read_text(path, text, sizeof(text)) && strlen(text) == (size_t)status->st_size &&
		 is_ticker_line(text)));
}

int line_check(const char *path, const char *trace, struct error *error)
{
	char *folder = folder_of(path);
	struct stat status, other;
	bool exists = !lstat(path, &status);
	int result = 0;

	if ((!exists && errno != ENOENT) || access(folder, W_OK | X_OK))
		result = fail(error, "cannot write %s: %s; give --live another file", path,
			      strerror(errno));
	else if (exists && !stat(trace, &other) && status.st_dev == other.st_dev &&
		 status.st_ino == other.st_ino)
		result = fail(error, "cannot write %s: it is the trace; give --live another file",
			      path);
	else if (exists && !may_replace(path, &status))
		result = fail(
			error,
			"will not replace %s: it is not a file with katra's line; give --live another file",
			path);
	free(folder);
	return result;
}

void line_update(struct line *line)
{
	struct ticker_line now = ticker_line(&line->ticker, monotonic_ns());
	int cause;

	if (!line->path || !strcmp(now.text, line->written.text))
		return;
	line->written = now;
	cause = replace_file(line->path, now.text, strlen(now.text));
	if (cause && cause != line->last_cause)
		notice("cannot write %s: %s; the recording goes on", line->path, strerror(cause));
	line->last_cause = cause;
}
