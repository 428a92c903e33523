// SPDX-License-Identifier: MIT
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/output/destination.h"

static const char *given_path;
static char final_path[PATH_MAX];
static char draft_path[PATH_MAX + 16];
static volatile sig_atomic_t draft_exists;

static void remove_draft(void)
{
	if (draft_exists)
		unlink(draft_path);
	draft_exists = false;
}

static void die_of(int number)
{
	remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

static void guard_draft(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		if (signal(fatal[i], die_of) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
	}
	signal(SIGXFSZ, SIG_IGN);
	atexit(remove_draft);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *find_input(const struct stat *output, const char *const *inputs)
{
	struct stat input;

	for (; *inputs; inputs++) {
		if (S_ISREG(output->st_mode) && !stat(*inputs, &input) && same_file(&input, output))
			return *inputs;
	}
	return NULL;
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* The draft lies beside the file that a link leads to, as rename() cannot cross file systems. */
static FILE *open_draft(const char *path, const struct stat *old)
{
	const char *slash;
	int fd;

	if (old && (access(path, W_OK) || !realpath(path, final_path)))
		return NULL;
	if (!old)
		snprintf(final_path, sizeof(final_path), "%s", path);
	slash = strrchr(final_path, '/');
	snprintf(draft_path, sizeof(draft_path), "%.*s.katra-XXXXXX",
		 slash ? (int)(slash + 1 - final_path) : 0, final_path);
	guard_draft();
	fd = mkostemp(draft_path, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	draft_exists = true;
	fchmod(fd, old ? old->st_mode & 0777 : default_mode());
	return fdopen(fd, "w");
}

FILE *output_open(const char *path, const char *const *inputs, struct error *error)
{
	bool dash = !strcmp(path, "-");
	struct stat old, standard;
	bool exists = !(dash ? fstat(STDOUT_FILENO, &old) : stat(path, &old));
	const char *input = exists ? find_input(&old, inputs) : NULL;
	FILE *out = NULL;

	given_path = dash ? "the output" : path;
	if (input) {
		error_format(error, "cannot write %s: it is the input %s; choose another name",
			     given_path, input);
		return NULL;
	}
	if (dash || (exists && !fstat(STDOUT_FILENO, &standard) && same_file(&old, &standard)))
		return stdout;
	if (exists && S_ISREG(old.st_mode) && is_trace(path)) {
		error_format(error, "will not replace %s: it is a trace; choose another name",
			     path);
		return NULL;
	}
	if (exists && !S_ISREG(old.st_mode))
		out = fopen(path, "we");
	else if (exists || (errno == ENOENT && *path))
		out = open_draft(path, exists ? &old : NULL);
	if (!out)
		error_format(error, "cannot write %s: %s", path, strerror(errno));
	return out;
}

int output_commit(FILE *out, struct error *error)
{
	int cause = 0;

	if (fflush(out) || ferror(out))
		cause = errno ?: EIO;
	if (out == stdout)
		clearerr(out);
	else if (fclose(out) && !cause)
		cause = errno;
	if (!cause && draft_exists && rename(draft_path, final_path))
		cause = errno;
	if (cause) {
		remove_draft();
		return fail(error, "cannot write %s: %s", given_path, strerror(cause));
	}
	draft_exists = false;
	return 0;
}

void output_discard(FILE *out)
{
	if (out != stdout)
		fclose(out);
	remove_draft();
}
