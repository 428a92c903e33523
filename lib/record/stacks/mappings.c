// SPDX-License-Identifier: MIT
#include "record/stacks/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <katra/ioctl.h>
#include <katra/stacks.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

/* The module makes a list within microseconds, if its worker gets a CPU. */
#define RETRY_US 200

/* A process is forgotten at the look after the one that finds it gone: its stacks are done then. */
#define REAP_NS (2 * NS_PER_S)

/* A compiler at run time changes the code all the time. Reading /proc gets this share of a CPU. */
#define READ_SHARE 50
#define READ_BURST_NS (30 * NS_PER_S) /* it can be saved up, for a game's start */

#define DELETED " (deleted)"

struct process {
	struct katra_mapping *known; /* in order of address */
	size_t count;
	bool gone;

	/* Without the module. */
	uint32_t serial;
	uint64_t rested_ns;
};

struct mappings {
	int fd;
	struct code *code;
	struct map processes;
	uint32_t serial; /* of the last list applied */
	bool holding; /* the module still holds that list's files */
	uint64_t reaped_ns;
	const struct code_mapping *adding; /* NULL between mappings */
	char link[32]; /* in /proc, to its file */
	struct katra_mapping list[KATRA_MAPPINGS_MAX];
};

/* Opening the link is where the kernel decides whether this user may read the file. */
static int open_file(void *context, uint32_t pid, const struct code_mapping *mapping)
{
	const struct mappings *mappings = context;

	/* A file that lib/code had closed, to stay within its limit. */
	if (!mappings->adding || mappings->adding->device != mapping->device ||
	    mappings->adding->inode != mapping->inode)
		return code_open_by_path(NULL, pid, mapping);
	return open(mappings->link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

struct mappings *mappings_new(int fd)
{
	struct mappings *mappings = xcalloc(1, sizeof(*mappings));

	mappings->fd = fd;
	mappings->code = code_new(open_file, mappings);
	return mappings;
}

static void free_process(void *value)
{
	struct process *process = value;

	free(process->known);
	free(process);
}

void mappings_free(struct mappings *mappings)
{
	map_clear(&mappings->processes, free_process);
	code_free(mappings->code);
	free(mappings);
}

static bool read_path(const char *link, char path[PATH_MAX])
{
	ssize_t length = readlink(link, path, PATH_MAX - 1), suffix = sizeof(DELETED) - 1;

	if (length <= 0)
		return false;
	if (length > suffix && !memcmp(path + length - suffix, DELETED, suffix))
		length -= suffix;
	path[length] = 0;
	return true;
}

static void add_mapping(struct mappings *mappings, uint32_t pid, uint32_t index)
{
	const struct katra_mapping *from = &mappings->list[index];
	struct katra_open_mapping request = { sizeof(request), index };
	struct code_mapping mapping = {
		.start = from->start,
		.size = from->size,
		.offset = from->offset,
		.path = from->flags & KATRA_MAPPING_VDSO ? "[vdso]" : NULL,
		.device = from->device,
		.inode = from->inode,
		.executable = from->flags & KATRA_MAPPING_EXECUTABLE,
	};
	char path[PATH_MAX];
	int fd;

	if (!(from->flags & KATRA_MAPPING_FILE)) {
		code_map(mappings->code, pid, &mapping);
		return;
	}
	fd = ioctl(mappings->fd, KATRA_IOC_OPEN_MAPPING, &request);
	/* So that it differs from the next list's, and is tried again. */
	if (fd < 0 && errno != ENOENT)
		mappings->list[index].version++;
	if (fd < 0)
		return;
	snprintf(mappings->link, sizeof(mappings->link), "/proc/self/fd/%d", fd);
	mapping.path = path;
	mappings->adding = &mapping;
	if (read_path(mappings->link, path))
		code_map(mappings->code, pid, &mapping);
	mappings->adding = NULL;
	close(fd);
}

/* Whether @list has @mapping. *@at only moves on, so ask in order of address. */
static bool has(const struct katra_mapping *list, size_t count, size_t *at,
		const struct katra_mapping *mapping)
{
	while (*at < count && list[*at].start < mapping->start)
		++*at;
	return *at < count && !memcmp(&list[*at], mapping, sizeof(*mapping));
}

static void apply(struct mappings *mappings, uint32_t pid, size_t count)
{
	struct process *process = map_get_or_add(&mappings->processes, pid, sizeof(*process));
	const struct katra_mapping *list = mappings->list;

	for (size_t i = 0, at = 0; i < process->count; i++)
		if (!has(list, count, &at, &process->known[i]))
			code_unmap(mappings->code, pid, process->known[i].start,
				   process->known[i].size);
	for (size_t i = 0, at = 0; i < count; i++)
		if (!has(process->known, process->count, &at, &list[i]))
			add_mapping(mappings, pid, i);
	free(process->known);
	*process = (struct process){ xmemdup(list, count, sizeof(*list)), count };
}

/* Returns 0 or an errno. */
static int take_list(struct mappings *mappings)
{
	struct katra_mappings request = {
		.size = sizeof(request),
		.count = ARRAY_SIZE(mappings->list),
		.mappings = (uintptr_t)mappings->list,
	};

	mappings->holding = !ioctl(mappings->fd, KATRA_IOC_MAPPINGS, &request);
	if (!mappings->holding)
		return errno;
	mappings->serial = request.serial;
	if (request.pid)
		apply(mappings, request.pid, request.count);
	return 0;
}

static void read_from_proc(struct mappings *mappings, uint32_t pid, uint32_t serial)
{
	struct process *process = map_get_or_add(&mappings->processes, pid, sizeof(*process));
	uint64_t cost_ns;

	if (process->serial == serial || monotonic_ns() + READ_BURST_NS < process->rested_ns)
		return;
	process->serial = serial;
	cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	code_read_maps(mappings->code, pid);
	cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
	process->rested_ns = MAX(process->rested_ns, monotonic_ns()) + cost_ns * READ_SHARE;
}

struct code *mappings_as_of(struct mappings *mappings, uint32_t pid, uint32_t serial)
{
	if (mappings->fd < 0) {
		read_from_proc(mappings, pid, serial);
		return mappings->code;
	}
	while ((int32_t)(serial - mappings->serial) > 0) {
		int cause = take_list(mappings);

		if (cause == EAGAIN)
			usleep(RETRY_US);
		else if (cause)
			break;
	}
	return mappings->code;
}

static void reap(struct mappings *mappings)
{
	VECTOR(uint32_t) gone = { 0 };

	map_for_each(&mappings->processes, slot) {
		struct process *process = slot->value;

		if (process->gone)
			*vector_add(&gone) = slot->key;
		process->gone = kill((pid_t)slot->key, 0) && errno == ESRCH;
	}
	for (size_t i = 0; i < gone.count; i++) {
		code_forget(mappings->code, gone.items[i]);
		free_process(map_remove(&mappings->processes, gone.items[i]));
	}
	free(gone.items);
}

void mappings_tidy(struct mappings *mappings)
{
	struct katra_open_mapping release = { sizeof(release), KATRA_MAPPING_RELEASE };
	uint64_t now = monotonic_ns();

	if (mappings->holding)
		ioctl(mappings->fd, KATRA_IOC_OPEN_MAPPING, &release);
	mappings->holding = false;
	if (now - mappings->reaped_ns >= REAP_NS) {
		mappings->reaped_ns = now;
		reap(mappings);
	}
}
