// SPDX-License-Identifier: MIT
#include "code/symbols/finder.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "code/symbols/debuginfod.h"
#include "code/symbols/files.h"
#include "code/symbols/pdb.h"
#include "code/symbols/tool.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define ID_SIZE (KTR_ID_MAX + 1)

static void to_hex(const unsigned char *bytes, ssize_t length, char id[ID_SIZE])
{
	*id = 0;
	for (ssize_t i = 0; i < MIN(length, KTR_ID_MAX / 2); i++)
		snprintf(id + 2 * i, 3, "%02x", bytes[i]);
}

/* Some debug files have no usable program headers, so libelf is asked first. */
static void identify(int fd, char id[ID_SIZE])
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const void *bytes = NULL;
	ssize_t length = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	struct binary binary;

	to_hex(bytes, length, id);
	elf_end(elf);
	if (!*id && is_pdb(fd) && !pdb_id(fd, id))
		*id = 0;
	if (!*id && binary_open(&binary, fd)) {
		snprintf(id, ID_SIZE, "%s", binary.module->id);
		binary_close(&binary);
	}
}

static bool has_id(int fd, const char *wanted)
{
	char id[ID_SIZE];

	identify(fd, id);
	return !strcmp(id, wanted);
}

/* Takes over @fd. */
static void add(struct sources *sources, int fd, int folder)
{
	struct stat status, other;
	bool wanted = sources->count < SOURCES_MAX && !fstat(fd, &status);

	for (size_t i = 0; wanted && i < sources->count; i++)
		wanted = fstat(sources->files[i].fd, &other) || !file_same(&status, &other);
	if (wanted)
		sources->files[sources->count++] = (struct source){ fd, folder };
	else
		close(fd);
}

static void refuse(struct sources *sources, int fd, const char *path, const char *id)
{
	struct job *job = sources->job;
	const char *name = job->module.name;

	if (sources->refusal)
		return;
	if (*id) {
		sources->refusal = xasprintf(
			"%s is not used: it is of another build (%s) than the %s that was recorded (%s)",
			path, id, name, job->module.id);
	} else if (is_pdb(fd) && !tool_installed(LLVM_PDBUTIL)) {
		sources->refusal = xasprintf("%s is not used: that needs %s; install llvm", path,
					     LLVM_PDBUTIL);
		job->unfinished = true;
	} else {
		sources->refusal = xasprintf(
			"%s is not used: it has no id to match with that of %s, or it is damaged",
			path, name);
	}
}

static int folder_of(int base, const char *path)
{
	char *folder = xasprintf("%.*s.", (int)(basename(path) - path), path);
	int fd = openat(base, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	free(folder);
	return fd;
}

static void try_path(struct sources *sources, int folder, const char *path, bool tell)
{
	int fd = open_regular(folder, path, 0);
	char id[ID_SIZE];

	if (fd < 0)
		return;
	identify(fd, id);
	if (!strcmp(id, sources->job->module.id)) {
		add(sources, fd, folder_of(folder, path));
		return;
	}
	if (tell)
		refuse(sources, fd, path, id);
	close(fd);
}

static bool may_look_up(const char *path)
{
	return *path == '/' && !may_automount(path);
}

static int folder_by_path(const struct job *job)
{
	return may_look_up(job->module.path) ? folder_of(AT_FDCWD, job->module.path) : -1;
}

/* A trace from another machine names dozens of these, and none is the same here. */
static bool is_of_system(const char *path)
{
	return !strncmp(path, "/usr/", strlen("/usr/")) || !strncmp(path, "/lib", strlen("/lib"));
}

void find_module(struct sources *sources)
{
	const struct job *job = sources->job;

	if (job->settings.has_file && has_id(JOB_FILE_FD, job->module.id))
		add(sources, JOB_FILE_FD,
		    job->settings.has_folder ? JOB_FOLDER_FD : folder_by_path(job));
	if (!sources->count && job->settings.has_folder)
		try_path(sources, JOB_FOLDER_FD, job->module.name, false);
	if (!sources->count && may_look_up(job->module.path))
		try_path(sources, AT_FDCWD, job->module.path,
			 job->settings.expects_files && !is_of_system(job->module.path));
}

/* NULL if the id could lead elsewhere. Free it. */
static char *system_path(const char *id)
{
	if (strlen(id) <= 2 || id[strspn(id, "0123456789abcdef")])
		return NULL;
	return xasprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);
}

static uint32_t checksum(int fd)
{
	static unsigned char block[1 << 16];
	uint32_t sum = 0;
	ssize_t length;

	for (off_t at = 0; (length = pread(fd, block, sizeof(block), at)) > 0; at += length)
		sum = crc32(sum, block, length);
	return sum;
}

/* What a module says of its debug file or its PDB. */
struct link {
	char name[NAME_MAX + 1];
	bool has_checksum;
	uint32_t checksum;
};

static bool read_elf_link(int fd, struct link *link)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const char *name =
		elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_debuglink(elf, &link->checksum) : NULL;

	if (name)
		snprintf(link->name, sizeof(link->name), "%s", basename(name));
	link->has_checksum = name;
	elf_end(elf);
	return name;
}

static bool read_pe_link(struct module *module, struct link *link)
{
	char text[1024] = "";
	struct segment place = module->debug_link.size ? module->debug_link : module->pdb_path;
	const char *name = text;
	size_t end;

	if (!file_read(&module->file, place.offset, text, MIN(place.size, sizeof(text) - 8)))
		return false;
	end = ALIGN_UP(strlen(text) + 1, sizeof(link->checksum));
	link->has_checksum = module->debug_link.size;
	memcpy(&link->checksum, text + end, sizeof(link->checksum));
	while (strpbrk(name, "/\\"))
		name = strpbrk(name, "/\\") + 1;
	snprintf(link->name, sizeof(link->name), "%.*s", NAME_MAX, name);
	return *name;
}

static bool read_link(int fd, struct link *link)
{
	struct binary binary;
	bool found;

	if (!binary_open(&binary, fd))
		return false;
	found = binary.module->public.type == CODE_PE ? read_pe_link(binary.module, link) :
							read_elf_link(fd, link);
	binary_close(&binary);
	return found;
}

/* A debug file has no code to hash, so without a build id only the checksum can vouch for it. */
static void try_linked(struct sources *sources, int folder, const char *path,
		       const struct link *link)
{
	int fd = link->has_checksum ? open_regular(folder, path, 0) : -1;

	if (fd >= 0 && !has_id(fd, sources->job->module.id) && checksum(fd) == link->checksum) {
		add(sources, fd, -1);
		return;
	}
	if (fd >= 0)
		close(fd);
	try_path(sources, folder, path, true);
}

/* The places where gdb looks, and any of that name that the user offers. */
static void follow_link(struct sources *sources, struct source from)
{
	const struct job *job = sources->job;
	const char *path = job->module.path;
	struct link link;
	char *other;

	if (!read_link(from.fd, &link))
		return;
	if (from.folder >= 0) {
		try_linked(sources, from.folder, link.name, &link);
		other = xasprintf(".debug/%s", link.name);
		try_linked(sources, from.folder, other, &link);
		free(other);
	}
	other = xasprintf(DEBUG_ROOT "%.*s%s", (int)(basename(path) - path), path, link.name);
	if (*path == '/' && !strstr(other, "/../"))
		try_linked(sources, AT_FDCWD, other, &link);
	free(other);
	for (size_t i = 0; link.has_checksum && i < job->catalogue.files.count; i++)
		if (!strcmp(job->catalogue.files.items[i].name, link.name))
			try_linked(sources, AT_FDCWD, job->catalogue.files.items[i].path, &link);
}

void find_debug_files(struct sources *sources)
{
	const struct job *job = sources->job;
	char *installed = system_path(job->module.id);
	const struct ktr_module *offered = job->catalogue.files.items;

	for (size_t i = 0; i < job->catalogue.files.count; i++)
		if (!strcmp(offered[i].id, job->module.id))
			try_path(sources, AT_FDCWD, offered[i].path, true);
	if (installed)
		try_path(sources, AT_FDCWD, installed, false);
	free(installed);
	for (size_t i = 0, count = sources->count; i < count; i++)
		follow_link(sources, sources->files[i]);
	for (size_t i = 0; i < job->catalogue.files.count && !sources->refusal; i++)
		if (offered[i].type == job->module.type &&
		    is_named_after(offered[i].name, &job->module))
			try_path(sources, AT_FDCWD, offered[i].path, true);
}

/* Gives @fd, or closes it and gives -1. */
static int if_id(int fd, const char *id)
{
	if (fd < 0 || has_id(fd, id))
		return fd;
	close(fd);
	return -1;
}

void find_on_server(struct sources *sources)
{
	struct job *job = sources->job;
	int fd = job->module.type == KTR_MODULE_ELF ? debuginfod_fetch(job, job->module.id) : -1;
	char id[ID_SIZE];

	if (fd < 0)
		return;
	identify(fd, id);
	if (!strcmp(id, job->module.id)) {
		add(sources, fd, -1);
		return;
	}
	refuse(sources, fd, "the file from debuginfod", id);
	close(fd);
}

static int open_relative_to(int fd, const char *path)
{
	char link[32], own[PATH_MAX] = "", *joined;
	int found = -1;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (*path != '/' && readlink(link, own, sizeof(own) - 1) < 0)
		return -1;
	joined = xasprintf("%.*s%s", (int)(basename(own) - own), own, path);
	if (may_look_up(joined))
		found = open_regular(AT_FDCWD, joined, 0);
	free(joined);
	return found;
}

/* Such a file has no program headers, so the catalogue knows it only by its name. */
int find_shared_dwarf(struct job *job, int fd, const char *path, const unsigned char *bytes,
		      size_t length)
{
	char id[ID_SIZE], *installed;
	int found;

	to_hex(bytes, (ssize_t)length, id);
	installed = system_path(id);
	found = if_id(open_relative_to(fd, path), id);
	if (found < 0 && installed)
		found = if_id(open_regular(AT_FDCWD, installed, 0), id);
	free(installed);
	for (size_t i = 0; found < 0 && i < job->catalogue.files.count; i++)
		if (!strcmp(job->catalogue.files.items[i].name, basename(path)))
			found = if_id(open_regular(AT_FDCWD, job->catalogue.files.items[i].path, 0),
				      id);
	return found < 0 ? if_id(debuginfod_fetch(job, id), id) : found;
}
