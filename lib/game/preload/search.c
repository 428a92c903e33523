// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "sandbox.h"
#include "search.h"
#include "slow.h"

#define SAMPLE_MAX 128

/*
 * The texts are kept here and sent only with a slice, or each missing name would be in the trace.
 * A signal handler that searches too can garble them, but no length exceeds its array.
 */
static THREAD_LOCAL struct {
	struct burst burst;
	const char *name;
	uint32_t misses, scans; /* in this slice */
	bool scanned; /* in this slice, so that the folder is that of a scan */
	bool has_entry; /* the last call read one from a folder */
	uint16_t folder_length, sample_length;
	char folder[FD_PATH_MAX], sample[SAMPLE_MAX];
} search;

static void clear_slice(void)
{
	search.misses = 0;
	search.scans = 0;
	search.scanned = false;
}

static void join_burst(uint64_t started_ns)
{
	if (!burst_restarts(&search.burst, started_ns))
		return;
	clear_slice();
	search.sample_length = 0;
}

static void add_relative(struct phrase *phrase, const char *path, size_t length)
{
	if (length && path[0] == '.' && (length == 1 || path[1] == '/')) {
		path += MIN(length, 2);
		length -= MIN(length, 2);
	}
	if (length && phrase->length && phrase->text[phrase->length - 1] != '/')
		phrase_add(phrase, "/");
	phrase_add_bytes(phrase, path, length);
}

/* A folder below the working one stays relative until it is written, which saves a syscall. */
static void set_folder(int base, const char *path, size_t length)
{
	struct phrase folder = { search.folder, sizeof(search.folder) };

	while (length > 1 && path[length - 1] == '/')
		length--;
	if (path[0] != '/' && base != AT_FDCWD && !sandboxed())
		fd_add_path(base, &folder);
	add_relative(&folder, path, length);
	search.folder_length = folder.length;
}

static uint64_t folder_key(void)
{
	struct phrase *folder = PHRASE(FD_PATH_MAX);

	if ((!search.folder_length || search.folder[0] != '/') && !sandboxed()) {
		long size = plain_syscall(SYS_getcwd, (long)folder->text, FD_PATH_MAX, 0, 0);

		folder->length = MAX(size - 1, 0);
	}
	add_relative(folder, search.folder, search.folder_length);
	return phrase_key(folder);
}

static NOINLINE void write_slice(void)
{
	int saved = errno;
	struct katra_calls_payload calls = {
		.object = folder_key(),
		.sample = phrase_key(&(struct phrase){ search.sample, 0, search.sample_length }),
		.count = search.misses,
		.scans = MIN(search.scans, UINT16_MAX),
		.purpose = KATRA_CALLS_SEARCH,
	};

	burst_write(&search.burst, search.name, &calls);
	clear_slice();
	errno = saved;
}

static void end_call(uint64_t ended_ns)
{
	if (burst_fills_slice(&search.burst, ended_ns))
		write_slice();
}

/* With these errors the kernel has read the path. A null one is a program's probe for statx(). */
void search_missed(uint64_t started_ns, const char *name, int base, const char *path)
{
	const char *leaf;
	size_t length;

	if (!started_ns || (errno != ENOENT && errno != ENOTDIR) || !path)
		return;
	join_burst(started_ns);
	length = strlen(path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	leaf = memrchr(path, '/', length);
	leaf = leaf ? leaf + 1 : path;
	length = MIN(length - (leaf - path), sizeof(search.sample));
	memcpy(search.sample, leaf, length);
	search.sample_length = length;
	search.misses++;
	if (!search.scanned) {
		search.name = name;
		set_folder(base, path, leaf - path);
	}
	end_call(monotonic_ns());
}

void search_found(uint64_t started_ns)
{
	if (!started_ns || !search.has_entry)
		return;
	search.has_entry = false;
	join_burst(started_ns);
	if (search.burst.slice_ns != started_ns)
		end_call(monotonic_ns());
}

void search_opened(uint64_t started_ns, int base, const char *path)
{
	if (!started_ns)
		return;
	join_burst(started_ns);
	search.name = "readdir";
	search.scans++;
	search.scanned = true;
	set_folder(base, path, strlen(path));
	end_call(monotonic_ns());
}

void search_continued(uint64_t started_ns, bool in_kernel)
{
	if (!started_ns || !search.name)
		return;
	join_burst(started_ns);
	search.scanned = true;
	search.has_entry = true;
	end_call(in_kernel ? monotonic_ns() : started_ns);
}
