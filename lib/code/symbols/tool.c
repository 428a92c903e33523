// SPDX-License-Identifier: MIT
#include "code/symbols/tool.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The plain name, or else the highest version. */
static char *find_in(const char *folder, int length, const char *name)
{
	char *plain = xasprintf("%.*s/%s", length, folder, name), *pattern, *found = NULL;
	glob_t versions;

	if (!access(plain, X_OK))
		return plain;
	pattern = xasprintf("%s-[1-9][0-9]", plain);
	if (!glob(pattern, 0, NULL, &versions)) {
		found = xstrdup(versions.gl_pathv[versions.gl_pathc - 1]);
		globfree(&versions);
	}
	free(pattern);
	free(plain);
	return found;
}

static char *find_tool(const char *name)
{
	char *found = NULL;

	for (const char *at = getenv("PATH") ?: "/usr/bin"; *at && !found; at += *at == ':') {
		int length = (int)strcspn(at, ":");

		if (*at == '/')
			found = find_in(at, length, name);
		at += length;
	}
	return found;
}

bool tool_installed(const char *name)
{
	char *path = find_tool(name);
	bool found = path;

	free(path);
	return found;
}

int file_in_memory(const void *bytes, size_t size)
{
	int fd = memfd_create("katra", MFD_CLOEXEC);

	if (fd < 0 || !size || pwrite(fd, bytes, size, 0) == (ssize_t)size)
		return fd;
	close(fd);
	return -1;
}

/* Its environment is empty, since LLVM would ask the servers of DEBUGINFOD_URLS. */
static _Noreturn void become(const struct tool *tool, const char *path, const char *const *argv,
			     int input, int output)
{
	int moved[TOOL_FILES];

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alarm(tool->seconds);
	if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
	    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO) < 0)
		_exit(EXIT_FAILURE);
	for (int i = 0; i < TOOL_FILES; i++)
		moved[i] = fcntl(tool->files[i], F_DUPFD_CLOEXEC, TOOL_FIRST_FD + TOOL_FILES);
	for (int i = 0; i < TOOL_FILES; i++)
		dup2(moved[i], TOOL_FIRST_FD + i);
	execve(path, (char *const *)argv, (char *[]){ NULL });
	_exit(EXIT_FAILURE);
}

bool tool_start(struct tool *tool, const char *const *argv)
{
	char *path = find_tool(argv[0]);
	int fd = path ? file_in_memory(tool->input.items, tool->input.count) : -1, ends[2];

	free(tool->input.items);
	tool->pid = -1;
	if (fd >= 0 && !pipe2(ends, O_CLOEXEC)) {
		tool->pid = fork();
		if (!tool->pid)
			become(tool, path, argv, fd, ends[1]);
		close(ends[1]);
		tool->output = fdopen(ends[0], "r");
		if (!tool->output)
			out_of_memory();
		if (tool->pid < 0)
			fclose(tool->output);
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return tool->pid > 0;
}

char *tool_line(struct tool *tool)
{
	ssize_t length = getline(&tool->line, &tool->room, tool->output);

	if (length <= 0 || tool->line[length - 1] != '\n')
		return NULL;
	tool->line[length - 1] = 0;
	return tool->line;
}

void tool_end(struct tool *tool)
{
	kill(tool->pid, SIGKILL);
	waitpid(tool->pid, NULL, 0);
	fclose(tool->output);
	free(tool->line);
}
