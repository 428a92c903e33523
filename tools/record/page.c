// SPDX-License-Identifier: MIT
/*
 * The file of a session's page. The page grows in a file without a name, within a size, and is
 * copied to a new name when it is whole. So a recorder that is killed leaves nothing behind.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "commentary.h"
#include "record/output/destination.h"
#include "util/files.h"
#include "util/text.h"

static ssize_t append(void *context, const char *data, size_t size)
{
	struct page_file *page = context;

	errno = ENOSPC;
	if (!page->cause && page->bytes + size <= page->limit &&
	    !write_at(page->fd, data, size, page->bytes))
		page->cause = errno;
	page->bytes += size;
	return (ssize_t)size;
}

FILE *page_open(struct page_file *page, const char *base, uint64_t limit)
{
	char *draft = draft_beside(base);
	FILE *out;

	*page = (struct page_file){ base, open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
				    .limit = limit };
	if (page->fd < 0)
		page->cause = errno;
	else
		unlink(draft);
	free(draft);
	out = fopencookie(page, "w", (cookie_io_functions_t){ .write = append });
	if (!out)
		out_of_memory();
	return out;
}

static char *page_name(const char *base, unsigned int number)
{
	int stem = (int)path_stem(base);

	return number > 1 ? xasprintf("%.*s.%u.html", stem, base, number) :
			    xasprintf("%.*s.html", stem, base);
}

/* Returns 0 or an errno. */
static int copy_to(const struct page_file *page, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), cause = 0;

	if (fd < 0)
		return errno;
	errno = EIO;
	for (off_t done = 0; !cause && (uint64_t)done < page->bytes;)
		if (sendfile(fd, page->fd, &done, page->bytes - done) <= 0)
			cause = errno;
	if (close(fd) && !cause)
		cause = errno;
	if (cause)
		unlink(path);
	return cause;
}

char *page_keep(const struct page_file *page, uint64_t room, struct error *error)
{
	int cause = page->cause ?: EEXIST;

	if (page->bytes > MIN(page->limit, room)) {
		error_format(
			error,
			"the session's page (%s) is left out: it would outgrow its share of --max-size",
			format_bytes(page->bytes).text);
		return NULL;
	}
	for (unsigned int number = 1; cause == EEXIST; number++) {
		char *path = page_name(page->base, number);

		cause = copy_to(page, path);
		if (!cause)
			return path;
		free(path);
	}
	error_format(error, "cannot write the session's page beside %s: %s", page->base,
		     strerror(cause));
	return NULL;
}

void page_close(struct page_file *page)
{
	if (page->fd >= 0)
		close(page->fd);
}
