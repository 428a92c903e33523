// SPDX-License-Identifier: MIT
#include "record/observe/procfs.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "util/files.h"
#include "util/text.h"

#define PATH_SIZE 64
#define PF_KTHREAD 0x200000

/* The fields of `stat`, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_THREADS = 20,
	STAT_CPU = 39
};

/* No file is kept open, so that no number of threads can use up the descriptors. */
static bool read_of(struct thread_id id, const char *file, char *text, size_t size)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%u/task/%u/%s", id.pid, id.tid, file);
	return read_text(path, text, size);
}

bool proc_times(struct thread_id id, struct times *times)
{
	char text[80], *at = text;

	if (!read_of(id, "schedstat", text, sizeof(text)))
		return false;
	times->run_ns = strtoull(at, &at, 10);
	times->queued_ns = strtoull(at, &at, 10);
	times->turns = strtoull(at, &at, 10);
	return true;
}

static uint8_t state_of(char letter)
{
	static const char letters[] = "RSDTtXZPI"; /* in the order of enum katra_task_state */
	const char *found = letter ? strchr(letters, letter) : NULL;

	return found ? found - letters : KATRA_STATE_SLEEPING;
}

bool proc_standing(struct thread_id id, struct standing *standing)
{
	char text[1024], *name, *at;
	uint64_t fields[STAT_CPU + 1];

	if (!read_of(id, "stat", text, sizeof(text)))
		return false;
	name = strchr(text, '(');
	at = strrchr(text, ')');
	if (!name || !at || at < name || strlen(at) < sizeof(") S"))
		return false;
	*standing = (struct standing){ .state = state_of(at[2]) };
	snprintf(standing->name, sizeof(standing->name), "%.*s", (int)(at - name - 1), name + 1);
	at += strlen(") S");
	for (int field = STAT_STATE + 1; field <= STAT_CPU; field++)
		fields[field] = strtoull(at, &at, 10);
	standing->kernel = fields[STAT_FLAGS] & PF_KTHREAD;
	standing->minor_faults = fields[STAT_MINOR_FAULTS];
	standing->threads = fields[STAT_THREADS];
	standing->cpu = fields[STAT_CPU];
	return true;
}

/* The line is "running", or the number, any arguments, sp and pc. */
bool proc_entry_point(struct thread_id id, struct entry_point *entry)
{
	char text[256], *at;

	if (!read_of(id, "syscall", text, sizeof(text)))
		return false;
	*entry = (struct entry_point){ strtoll(text, &at, 10) };
	while (*at == ' ') {
		entry->sp = entry->pc;
		entry->pc = strtoull(at + 1, &at, 16);
	}
	return entry->sp;
}

bool proc_site(struct thread_id id, char *site, size_t size)
{
	return read_of(id, "wchan", site, size) && strcmp(site, "0") != 0;
}

bool proc_inner_id(struct thread_id id, uint32_t *inner)
{
	char path[PATH_SIZE], ids[256];
	uint64_t last;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/status", id.pid, id.tid);
	if (!read_field(path, "NSpid:", ids, sizeof(ids)) || !strrchr(ids, '\t') ||
	    !parse_u64(strrchr(ids, '\t') + 1, &last))
		return false;
	*inner = last;
	return true;
}

bool proc_is_foreign(uint32_t pid, bool *foreign)
{
	struct stat own, its;
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%u/ns/pid", pid);
	if (stat(path, &its) || stat("/proc/self/ns/pid", &own))
		return false;
	*foreign = its.st_ino != own.st_ino;
	return true;
}

bool proc_disk_bytes(uint32_t pid, uint64_t *bytes)
{
	static const char *const names[] = { "\nread_bytes:", "\nwrite_bytes:" };
	char path[PATH_SIZE], text[512];

	snprintf(path, sizeof(path), "/proc/%u/io", pid);
	if (!read_text(path, text, sizeof(text)))
		return false;
	*bytes = 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strstr(text, names[i]))
			*bytes += strtoull(strstr(text, names[i]) + strlen(names[i]), NULL, 10);
	return true;
}

bool proc_list(uint32_t pid, id_vector *ids)
{
	char path[PATH_SIZE] = "/proc";
	uint64_t id;
	DIR *folder;

	if (pid)
		snprintf(path, sizeof(path), "/proc/%u/task", pid);
	ids->count = 0;
	folder = opendir(path);
	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (parse_u64(entry->d_name, &id))
			*vector_add(ids) = id;
	closedir(folder);
	return true;
}
