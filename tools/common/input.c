// SPDX-License-Identifier: MIT
#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/memory/json.h"
#include "../cli.h"
#include "foreign.h"
#include "trace/reader.h"
#include "util/alloc.h"

#define COPY_BYTES 65536

const char *input_path(const char *operand)
{
	return strcmp(operand, "-") != 0 ? operand : "/dev/stdin";
}

void input_check_pair(const char *first, const char *second)
{
	struct stat a, b;

	if (!stat(input_path(first), &a) && !stat(input_path(second), &b) && a.st_dev == b.st_dev &&
	    a.st_ino == b.st_ino && (S_ISFIFO(a.st_mode) || S_ISSOCK(a.st_mode)))
		usage_error("%s is a pipe, so it can be only one of the two inputs",
			    input_path(first));
}

/* /dev/stdin cannot be opened where it is a socket, or another user's pipe as under sudo. */
static int open_operand(const char *operand, struct error *error)
{
	bool standard = !strcmp(input_path(operand), input_path("-"));
	int fd;

	/* That is how main() keeps the place of a closed stream. */
	if (standard && fcntl(STDIN_FILENO, F_GETFL) & O_PATH)
		return fail(error, "cannot read the standard input: it is closed");
	fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			open(operand, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return fd >= 0 ? fd : fail(error, "cannot open %s: %s", operand, strerror(errno));
}

/* Gives less than @size only at the end. The pipe's other users may have made it non-blocking. */
static ssize_t read_fully(int fd, char *to, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t length = read(fd, to + done, size - done);

		if (!length)
			break;
		if (length > 0)
			done += length;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ fd, POLLIN }, 1, -1);
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

static bool write_fully(int fd, const char *from, size_t size)
{
	for (ssize_t length; size; from += length, size -= length) {
		length = write(fd, from, size);
		if (length < 0)
			return false;
	}
	return true;
}

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : P_tmpdir;
}

static int open_nameless(void)
{
	char *path = xasprintf("%s/katra-XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

/* Stops once the copy is larger than @limit. Returns the descriptor that failed, if any. */
static const int *copy_rest(const int *from, const int *to, const struct head *head, uint64_t limit)
{
	static char buffer[COPY_BYTES];
	uint64_t total = head->length;

	if (*to < 0 || !write_fully(*to, head->bytes, head->length))
		return to;
	while (total <= limit) {
		ssize_t length = read_fully(*from, buffer, sizeof(buffer));

		if (length <= 0)
			return length ? from : NULL;
		if (!write_fully(*to, buffer, length))
			return to;
		total += length;
	}
	return NULL;
}

/*
 * A trace can be larger than memory. Anything else is copied only as far as its reader needs in
 * order to read it or to refuse it.
 */
static int replace_with_copy(struct input *input, const struct head *head, enum input_use use,
			     struct error *error)
{
	uint64_t limit = input->is_trace ? UINT64_MAX : use == INPUT_TRACE ? 0 : JSON_MAX_BYTES;
	int copy = input->is_trace ? open_nameless() : memfd_create("katra-input", MFD_CLOEXEC);
	sighandler_t on_limit = signal(SIGXFSZ, SIG_IGN);
	const int *failed = copy_rest(&input->fd, &copy, head, limit);

	if (failed == &copy)
		error_format(error,
			     "cannot keep a copy of %s in %s: %s; give a file instead of a pipe%s",
			     input->path, input->is_trace ? temporary_folder() : "memory",
			     strerror(errno), input->is_trace ? ", or set TMPDIR" : "");
	else if (failed)
		error_format(error, "cannot read %s: %s", input->path, strerror(errno));
	signal(SIGXFSZ, on_limit);
	close(input->fd);
	input->fd = copy;
	return failed ? -1 : 0;
}

static int examine(struct input *input, enum input_use use, struct error *error)
{
	struct stat status;
	struct head head;
	bool in_place;
	ssize_t length;

	if (fstat(input->fd, &status))
		return fail(error, "cannot read %s: %s", input->path, strerror(errno));
	if (isatty(input->fd))
		return fail(error, "cannot read %s: it is a terminal; name a file, or pipe one in",
			    input->path);
	in_place = S_ISREG(status.st_mode) && !lseek(input->fd, 0, SEEK_CUR);
	length = in_place ? pread(input->fd, head.bytes, HEAD_BYTES, 0) :
			    read_fully(input->fd, head.bytes, HEAD_BYTES);
	if (length < 0)
		return fail(error, "cannot read %s: %s%s", input->path, strerror(errno),
			    S_ISDIR(status.st_mode) ? "; name a file in it" : "");
	head.length = length;
	input->is_trace = ktr_has_magic(head.bytes, head.length);
	if (!input->is_trace &&
	    refuse_foreign(&head, input->path, use == INPUT_TRACE_OR_DUMP, error))
		return -1;
	return in_place ? 0 : replace_with_copy(input, &head, use, error);
}

int input_open(struct input *input, const char *operand, enum input_use use, struct error *error)
{
	*input = (struct input){ input_path(operand), open_operand(operand, error) };
	if (input->fd >= 0 && !examine(input, use, error))
		return 0;
	input_close(input);
	return -1;
}

void input_close(struct input *input)
{
	if (input->fd >= 0)
		close(input->fd);
	input->fd = -1;
}
