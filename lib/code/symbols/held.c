// SPDX-License-Identifier: MIT
#include "code/symbols/held.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "code/module.h"
#include "code/symbols/perf_map.h"
#include "util/map.h"

/* A process usually may have 1,024 descriptors. Further modules are looked for by their paths. */
#define HELD_MAX 160

struct held_files {
	unsigned int users; /* atomic */
	pthread_mutex_t lock;
	struct map by_id;
};

static uint64_t key_of(const char *id)
{
	return katra_hash(id, strlen(id));
}

struct held_files *held_new(void)
{
	struct held_files *files = xcalloc(1, sizeof(*files));

	pthread_mutex_init(&files->lock, NULL);
	return held_share(files);
}

struct held_files *held_share(struct held_files *files)
{
	if (files)
		__atomic_add_fetch(&files->users, 1, __ATOMIC_RELAXED);
	return files;
}

static void release(void *value)
{
	struct held *held = value;

	if (held->file >= 0)
		close(held->file);
	if (held->folder >= 0)
		close(held->folder);
	free(held);
}

void held_free(struct held_files *files)
{
	if (!files || __atomic_sub_fetch(&files->users, 1, __ATOMIC_ACQ_REL))
		return;
	map_clear(&files->by_id, release);
	free(files);
}

static int open_folder(uint32_t pid, const char *file, bool jit)
{
	const char *path = jit ? PERF_MAP_FOLDER : file;
	char *folder = xasprintf("/proc/%u/root%.*s", pid, (int)(basename(path) - path), path);
	int fd = *path == '/' ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	free(folder);
	return fd;
}

static void hold(struct held_files *files, const char *id, int file, int folder)
{
	struct held *held = xcalloc(1, sizeof(*held));

	*held = (struct held){ file, folder };
	pthread_mutex_lock(&files->lock);
	if (files->by_id.count < HELD_MAX && !map_get(&files->by_id, key_of(id)))
		held = map_put(&files->by_id, key_of(id), held);
	pthread_mutex_unlock(&files->lock);
	if (held)
		release(held);
}

void held_add(struct held_files *files, struct code_module *public)
{
	struct module *module = (struct module *)public;

	if (!files || !module || module->held)
		return;
	module->held = true;
	if (public->type == CODE_JIT)
		perf_map_id(public->pid, module->id);
	if (*module->id && !public->unread)
		hold(files, module->id, code_module_open(public),
		     open_folder(public->pid, public->path, public->type == CODE_JIT));
}

void held_add_seen_by(struct held_files *files, const struct ktr_module *module, uint32_t pid)
{
	bool jit = module->type == KTR_MODULE_JIT;
	int folder = *module->id ? open_folder(pid, module->path, jit) : -1;
	struct stat status;
	bool is_file;

	if (*module->id && !strcmp(module->path, "[vdso]"))
		hold(files, module->id, vdso_copy_of(pid), -1);
	if (folder < 0)
		return;
	/* To open a device could have effects. */
	is_file = !jit && !fstatat(folder, module->name, &status, 0) && S_ISREG(status.st_mode);
	hold(files, module->id,
	     is_file ? openat(folder, module->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1,
	     folder);
}

struct held held_find(struct held_files *files, const struct ktr_module *module)
{
	const struct held *held = NULL;

	if (files) {
		pthread_mutex_lock(&files->lock);
		held = map_get(&files->by_id, key_of(module->id));
		pthread_mutex_unlock(&files->lock);
	}
	return held ? *held : (struct held){ -1, -1 };
}
