// SPDX-License-Identifier: MIT
#include "code/symbols/perf_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "code/symbols/files.h"
#include "util/clock.h"
#include "util/files.h"

/* In /proc/PID/stat, counting from the one after the name. */
#define START_FIELD 20
/* File times lag behind the clock, and some file systems round them. */
#define SLACK_S 2

/* In the order of the id, each as eight digits. */
enum {
	ID_PID,
	ID_OWN_PID, /* as the process sees it */
	ID_UID,
	ID_STARTED, /* on the wall clock, in seconds */
	ID_FIELDS
};

static bool read_status(uint32_t pid, uint32_t *fields)
{
	char line[512];
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%u/status", pid);
	status = fopen(line, "re");
	if (!status)
		return false;
	while (fgets(line, sizeof(line), status)) {
		const char *last = strrchr(line, '\t');

		if (last && !strncmp(line, "NSpid:", strlen("NSpid:")))
			fields[ID_OWN_PID] = strtoul(last, NULL, 10);
		if (last && !strncmp(line, "Uid:", strlen("Uid:")))
			fields[ID_UID] = strtoul(last, NULL, 10);
	}
	fclose(status);
	return true;
}

static bool read_start(uint32_t pid, uint32_t *started)
{
	char path[32], line[1024];
	const char *at;

	snprintf(path, sizeof(path), "/proc/%u/stat", pid);
	at = read_line(path, line, sizeof(line)) ? strrchr(line, ')') : NULL;
	for (int i = 0; at && i < START_FIELD; i++)
		at = strchr(at + 1, ' ');
	if (at)
		*started = (clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_S +
			   strtoull(at, NULL, 10) / sysconf(_SC_CLK_TCK);
	return at;
}

void perf_map_id(uint32_t pid, char id[PERF_MAP_ID_SIZE])
{
	uint32_t fields[ID_FIELDS] = { pid, pid };

	if (!read_status(pid, fields) || !read_start(pid, &fields[ID_STARTED]))
		return;
	for (size_t i = 0; i < ID_FIELDS; i++)
		snprintf(id + 8 * i, PERF_MAP_ID_SIZE - 8 * i, "%08x", fields[i]);
}

/* Anyone can write to /tmp, and an earlier process of this number may have left its map there. */
static int open_own(int folder, const char *name, const uint32_t *fields)
{
	int fd = open_regular(folder, name, O_NOFOLLOW);
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && status.st_uid == fields[ID_UID] &&
		       status.st_mtime + SLACK_S >= fields[ID_STARTED]))
		return fd;
	close(fd);
	return -1;
}

int perf_map_open(struct job *job)
{
	uint32_t fields[ID_FIELDS];
	char path[64], digits[9] = "";

	if (strlen(job->module.id) != PERF_MAP_ID_SIZE - 1)
		return -1;
	for (size_t i = 0; i < ID_FIELDS; i++)
		fields[i] = strtoul(memcpy(digits, job->module.id + 8 * i, 8), NULL, 16);
	snprintf(path, sizeof(path), PERF_MAP_FOLDER "perf-%u.map", fields[ID_OWN_PID]);
	for (size_t i = 0; i < job->catalogue.files.count; i++)
		if (!strcmp(job->catalogue.files.items[i].name, basename(path)))
			return open_regular(AT_FDCWD, job->catalogue.files.items[i].path, 0);
	if (job->settings.has_folder)
		return open_own(JOB_FOLDER_FD, basename(path), fields);
	return fields[ID_PID] == fields[ID_OWN_PID] ? open_own(AT_FDCWD, path, fields) : -1;
}

static bool take_hex(char **at, uint64_t *value)
{
	if (!isxdigit((unsigned char)**at))
		return false;
	*value = strtoull(*at, at, 16);
	if (!isblank((unsigned char)**at))
		return false;
	*at += strspn(*at, " \t");
	return true;
}

static void take_line(struct job *job, char *line, bool *reused)
{
	uint64_t start, size;

	line[strcspn(line, "\r\n")] = 0;
	if (!take_hex(&line, &start) || !take_hex(&line, &size) || !*line)
		return;
	for (size_t i = job_first_at(job, start);
	     i < job->offsets.count && job->offsets.items[i] - start < size; i++) {
		if (job->functions[i])
			reused[i] |= strcmp(job->functions[i], line) != 0;
		else
			job->functions[i] = xstrdup(line);
	}
}

void perf_map_read(struct job *job, FILE *map)
{
	bool *reused = xcalloc(job->offsets.count, sizeof(*reused));
	char line[KTR_NAME_MAX];

	while (fgets(line, sizeof(line), map)) {
		int next = strchr(line, '\n') ? '\n' : 0;

		while (next != '\n' && next != EOF)
			next = getc_unlocked(map);
		/* A line without its end is still being written. */
		if (next != EOF)
			take_line(job, line, reused);
	}
	/* A map has no times, so where code was replaced it cannot say which was sampled. */
	for (size_t i = 0; i < job->offsets.count; i++)
		if (reused[i])
			job_set_function(job, i, NULL);
	free(reused);
}
