// SPDX-License-Identifier: MIT
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "code/module.h"

/* Modules are kept to the end. Steam with a game under Proton has about a thousand. */
#define MAX_MODULES 16384

/* Spread over the code. Nearly any change moves what follows it, and with that every call. */
#define HASHED_PIECES 64
#define HASHED_PIECE 4096

#define DELETED " (deleted)"

static size_t path_length(const char *path)
{
	size_t length = strlen(path), kept = excess(length, strlen(DELETED));

	return strcmp(path + kept, DELETED) ? length : kept;
}

static struct module *add_module(struct modules *modules, uint32_t pid, const char *path)
{
	struct module *module;

	if (modules->list.count == MAX_MODULES)
		return NULL;
	module = xcalloc(1, sizeof(*module));
	module->public.path = xstrndup(path, path_length(path));
	module->public.id = module->id;
	module->public.pid = pid;
	module->all = modules;
	module->file.pool = &modules->files;
	module->file.fd = -1;
	module->file.number = ++modules->numbers;
	module->abi = UNWIND_ABIS;
	*vector_add(&modules->list) = module;
	return module;
}

static void drop_index(struct module *module, struct cfi_section *section)
{
	module->all->indexed_fdes -= section->index.count;
	free(section->index.items);
	*section = (struct cfi_section){ section->place };
}

void modules_free(struct modules *modules)
{
	for (size_t i = 0; i < modules->list.count; i++) {
		struct module *module = modules->list.items[i];

		file_close(&module->file);
		drop_index(module, &module->eh_frame);
		drop_index(module, &module->debug_frame);
		free(module->segments.items);
		free(module->section_addresses.items);
		free((char *)module->file.mapping.path);
		free((char *)module->public.path);
		free(module);
	}
	free(modules->list.items);
	file_pool_free(&modules->files);
}

void module_hold(struct module *module)
{
	if (module)
		module->users++;
}

void module_release(struct module *module)
{
	if (!module || --module->users || module->file.pinned)
		return;
	file_close(&module->file);
	drop_index(module, &module->eh_frame);
	drop_index(module, &module->debug_frame);
}

static struct module *unread_module(struct modules *modules, uint32_t pid, const char *path)
{
	size_t length = path_length(path);
	struct module *module;

	for (size_t i = 0; i < modules->list.count; i++) {
		module = modules->list.items[i];
		if (module->public.unread && !strncmp(module->public.path, path, length) &&
		    !module->public.path[length])
			return module;
	}
	module = add_module(modules, pid, path);
	if (module)
		module->public.unread = true;
	return module;
}

static void attach(struct module *module, int fd, uint32_t pid, const struct code_mapping *mapping)
{
	struct code_file *file = &module->file;

	if (file->lost) {
		file->number = ++module->all->numbers;
		drop_index(module, &module->eh_frame);
		drop_index(module, &module->debug_frame);
	}
	free((char *)file->mapping.path);
	file->mapping = *mapping;
	file->mapping.path = xstrdup(mapping->path);
	file->pid = pid;
	module->public.pid = pid;
	file_adopt(file, fd);
}

static void read_headers(struct module *module, enum code_type type)
{
	module->public.type = type;
	if (type == CODE_PE ? pe_read_headers(module) : elf_read_headers(module))
		return;
	module->public.unread = true;
	module->id[0] = '\0';
	module->abi = UNWIND_ABIS;
	file_close(&module->file);
}

static enum code_type type_of(int fd)
{
	char magic[SELFMAG];

	if (pread(fd, magic, sizeof(magic), 0) != sizeof(magic))
		return CODE_JIT;
	if (!memcmp(magic, ELFMAG, SELFMAG))
		return CODE_ELF;
	return memcmp(magic, "MZ", 2) ? CODE_JIT : CODE_PE;
}

/* Takes @fd, unless it gives NULL. */
static struct module *open_module(struct modules *modules, int fd, uint32_t pid,
				  const struct code_mapping *mapping)
{
	enum code_type type = type_of(fd);
	struct module *module;
	struct stat status;

	if (type == CODE_JIT || (type == CODE_ELF && !mapping->executable) || fstat(fd, &status))
		return NULL;
	for (size_t i = 0; i < modules->list.count; i++) {
		module = modules->list.items[i];
		if (file_same(&module->file.status, &status)) {
			attach(module, fd, pid, mapping);
			return module;
		}
	}
	module = add_module(modules, pid, mapping->path);
	if (!module)
		return NULL;
	module->file.status = status;
	attach(module, fd, pid, mapping);
	read_headers(module, type);
	return module;
}

struct module *module_of_file(struct modules *modules, uint32_t pid,
			      const struct code_mapping *mapping)
{
	int fd = modules->files.opener(modules->files.context, pid, mapping);
	struct module *module;

	if (fd < 0) {
		/* Runtimes that keep code from being writable map it twice from a memfd. */
		if (!mapping->executable || !strncmp(mapping->path, "/memfd:", strlen("/memfd:")))
			return NULL;
		return unread_module(modules, pid, mapping->path);
	}
	module = open_module(modules, fd, pid, mapping);
	if (!module)
		close(fd);
	return module;
}

struct module *module_of_descriptor(struct modules *modules, int fd, const char *path)
{
	enum code_type type = type_of(fd);
	struct module *module = NULL;
	struct stat status;

	if (type != CODE_JIT && !fstat(fd, &status))
		module = add_module(modules, 0, path);
	if (!module) {
		close(fd);
		return NULL;
	}
	module->file.status = status;
	module->file.pinned = true;
	file_adopt(&module->file, fd);
	read_headers(module, type);
	return module->public.unread ? NULL : module;
}

struct module *module_of_vdso(struct modules *modules, uint32_t pid,
			      const struct code_mapping *mapping)
{
	struct module **known = &modules->vdso[vdso_is_32_bit(mapping)];
	int fd = *known ? -1 : vdso_copy(pid, mapping);

	if (fd >= 0)
		*known = module_of_descriptor(modules, fd, mapping->path);
	return *known ?: unread_module(modules, pid, mapping->path);
}

struct module *module_of_jit(struct modules *modules, uint32_t pid)
{
	struct module *module = add_module(modules, pid, "[jit]");

	if (module)
		module->public.type = CODE_JIT;
	return module;
}

const struct segment *module_segment(const struct module *module, uint64_t address)
{
	for (size_t i = 0; i < module->segments.count; i++) {
		const struct segment *segment = &module->segments.items[i];

		if (address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

bool module_read(struct module *module, uint64_t address, void *to, size_t size)
{
	const struct segment *segment = module_segment(module, address);

	return segment && size <= segment->size - (address - segment->address) &&
	       file_read(&module->file, segment->offset + (address - segment->address), to, size);
}

bool module_is_named(const struct module *module, const char *name)
{
	return !strcasecmp(basename(module->public.path), name);
}

void module_append_id(struct module *module, const unsigned char *bytes, size_t size)
{
	size_t at = strlen(module->id);

	for (size_t i = 0; i < size && at + 2 < sizeof(module->id); i++, at += 2)
		snprintf(module->id + at, sizeof(module->id) - at, "%02x", bytes[i]);
}

void module_hash_code(struct module *module, const struct segment *code)
{
	uint64_t words[HASHED_PIECE / sizeof(uint64_t)], hash = code->size;
	uint64_t stride = MAX(code->size / HASHED_PIECES, sizeof(words));

	for (uint64_t at = 0; at < code->size; at += stride) {
		memset(words, 0, sizeof(words));
		if (!file_read(&module->file, code->offset + at, words,
			       MIN(sizeof(words), code->size - at)))
			return;
		for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
			hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15ULL;
			hash ^= hash >> 32;
		}
	}
	if (code->size)
		module_append_id(module, (const unsigned char *)&hash, sizeof(hash));
}

int code_module_open(struct code_module *public)
{
	return public->unread || public->type == CODE_JIT ?
		       -1 :
		       file_duplicate(&((struct module *)public)->file);
}
