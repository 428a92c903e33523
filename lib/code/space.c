// SPDX-License-Identifier: MIT
#include <string.h>

#include "code/code.h"

/* Further code stays unknown. A game has some hundreds of regions, and each takes 32 bytes. */
#define MAX_REGIONS_EACH 16384
#define MAX_REGIONS_IN_ALL 262144

struct code *code_new(code_opener *opener, void *context)
{
	struct code *code = xcalloc(1, sizeof(*code));

	code->modules.files.opener = opener;
	code->modules.files.context = context;
	return code;
}

static void free_space(void *pointer)
{
	struct space *space = pointer;

	free(space->images.items);
	free(space->mappings.items);
	free(space);
}

void code_free(struct code *code)
{
	if (!code)
		return;
	map_clear(&code->spaces, free_space);
	map_clear(&code->sites, NULL);
	map_clear(&code->rules, free);
	modules_free(&code->modules);
	free(code);
}

/* The index of the first region that ends after @address. */
static size_t first_after(const region_vector *regions, uint64_t address)
{
	size_t low = 0, high = regions->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (regions->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct region *region_at(const region_vector *regions, uint64_t address)
{
	size_t at = first_after(regions, address);

	if (at == regions->count || regions->items[at].start > address)
		return NULL;
	return &regions->items[at];
}

const struct region *space_find(const struct space *space, uint64_t address)
{
	return region_at(&space->images, address) ?: region_at(&space->mappings, address);
}

static void insert(struct code *code, region_vector *regions, struct region region)
{
	size_t at = first_after(regions, region.start);

	if (regions->count == MAX_REGIONS_EACH || code->regions == MAX_REGIONS_IN_ALL)
		return;
	vector_reserve(regions, regions->count + 1);
	memmove(&regions->items[at + 1], &regions->items[at],
		(regions->count - at) * sizeof(region));
	regions->items[at] = region;
	regions->count++;
	code->regions++;
	module_hold(region.module);
}

static void drop(struct code *code, region_vector *regions, size_t at)
{
	module_release(regions->items[at].module);
	regions->count--;
	code->regions--;
	memmove(&regions->items[at], &regions->items[at + 1],
		(regions->count - at) * sizeof(*regions->items));
}

static void cut_mappings(struct code *code, region_vector *mappings, uint64_t start, uint64_t end)
{
	size_t at = first_after(mappings, start);

	while (at < mappings->count && mappings->items[at].start < end) {
		struct region *region = &mappings->items[at], rest = *region;

		rest.start = end;
		if (region->start < start) {
			region->end = start;
			at++;
			if (rest.end > end)
				insert(code, mappings, rest);
		} else if (region->end > end) {
			*region = rest;
		} else {
			drop(code, mappings, at);
		}
	}
}

/* An image ends with its header, or when @newcomer is another module. */
static void cut_images(struct code *code, region_vector *images, uint64_t start, uint64_t end,
		       const struct module *newcomer)
{
	size_t at = first_after(images, start);

	while (at < images->count && images->items[at].start < end) {
		const struct region *image = &images->items[at];

		if (image->start >= start ||
		    (newcomer && newcomer != image->module && !newcomer->public.unread))
			drop(code, images, at);
		else
			at++;
	}
}

static void cut(struct code *code, struct space *space, uint64_t start, uint64_t end,
		const struct module *newcomer)
{
	cut_mappings(code, &space->mappings, start, end);
	cut_images(code, &space->images, start, end, newcomer);
}

static void add_image(struct code *code, struct space *space, struct module *module, uint64_t start)
{
	uint64_t end = add_capped(start, module->image_size);

	cut(code, space, start, end, NULL);
	if (region_at(&space->images, start))
		drop(code, &space->images, first_after(&space->images, start));
	insert(code, &space->images, (struct region){ start, end, start, module });
}

/* A compiler at run time makes one page executable after another. */
static void add_jit(struct code *code, struct space *space, uint64_t start, uint64_t end)
{
	struct region *before = region_at(&space->mappings, start - 1);
	struct region *after = region_at(&space->mappings, end);

	if (before && !before->module)
		before->end = end;
	else if (after && !after->module)
		after->start = start;
	else
		insert(code, &space->mappings, (struct region){ start, end });
}

static void add_file(struct code *code, struct space *space, struct module *module,
		     const struct code_mapping *mapping)
{
	struct region region = { mapping->start, mapping->start + mapping->size,
				 mapping->start - mapping->offset, module };

	if (module->public.unread) {
		insert(code, &space->mappings, region);
		return;
	}
	/* Segments may share a page of the file, so the offset alone does not tell which it is. */
	for (size_t i = 0; i < module->segments.count; i++) {
		const struct segment *segment = &module->segments.items[i];

		if (segment->executable && segment->offset + segment->size > mapping->offset &&
		    segment->offset < mapping->offset + mapping->size) {
			region.bias += segment->offset - segment->address;
			insert(code, &space->mappings, region);
			return;
		}
	}
}

static bool has_file(const struct code_mapping *mapping)
{
	const char *path = mapping->path;

	return path && path[0] == '/' && strcmp(path, "//anon") != 0 &&
	       strncmp(path, "/dev/zero", strlen("/dev/zero")) != 0;
}

static bool is_named(const struct code_mapping *mapping, const char *name)
{
	return mapping->path && !strcmp(mapping->path, name);
}

/* A PE file that is mapped whole is being read as data. */
static bool is_image_header(const struct module *module, const struct code_mapping *mapping)
{
	return module && module->public.type == CODE_PE && !module->public.unread &&
	       !mapping->offset && mapping->size <= module->header_span &&
	       mapping->size <= module->image_size;
}

void code_map(struct code *code, uint32_t pid, const struct code_mapping *mapping)
{
	uint64_t start = mapping->start, end = start + mapping->size;
	struct module *module = NULL;
	struct space *space;

	if (end <= start)
		return;
	space = map_get_or_add(&code->spaces, pid, sizeof(*space));
	if (is_named(mapping, "[vdso]"))
		module = module_of_vdso(&code->modules, pid, mapping);
	else if (has_file(mapping) && (mapping->executable || !mapping->offset))
		module = module_of_file(&code->modules, pid, mapping);

	module_hold(module);
	cut(code, space, start, end, module);
	if (is_image_header(module, mapping))
		add_image(code, space, module, start);
	else if (mapping->executable && module)
		add_file(code, space, module, mapping);
	else if (mapping->executable && !is_named(mapping, "[stack]"))
		add_jit(code, space, start, end);
	module_release(module);
}

void code_unmap(struct code *code, uint32_t pid, uint64_t start, uint64_t size)
{
	struct space *space = map_get(&code->spaces, pid);

	if (space && add_capped(start, size) > start)
		cut(code, space, start, add_capped(start, size), NULL);
}

void code_fork(struct code *code, uint32_t parent, uint32_t child)
{
	const struct space *from = map_get(&code->spaces, parent);
	struct space *to;

	if (parent == child)
		return;
	code_forget(code, child);
	if (!from)
		return;
	to = map_get_or_add(&code->spaces, child, sizeof(*to));
	for (size_t i = 0; i < from->images.count; i++)
		insert(code, &to->images, from->images.items[i]);
	for (size_t i = 0; i < from->mappings.count; i++)
		insert(code, &to->mappings, from->mappings.items[i]);
}

void code_forget(struct code *code, uint32_t pid)
{
	struct space *space = map_remove(&code->spaces, pid);

	if (!space)
		return;
	while (space->images.count)
		drop(code, &space->images, space->images.count - 1);
	while (space->mappings.count)
		drop(code, &space->mappings, space->mappings.count - 1);
	free_space(space);
}
