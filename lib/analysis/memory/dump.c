// SPDX-License-Identifier: MIT
/*
 * Reads each generation of VMA's and D3D12MA's dumps.
 * docs/developers/memory.md lists their shapes.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/memory/json.h"
#include "analysis/memory/labels.h"
#include "analysis/memory/sources.h"
#include "analysis/memory/stated.h"

/* Vulkan allows 16 heaps and 32 types. The limit keeps the look-ups below cheap. */
#define MAX_MEMORY_TYPES 256

struct memory_type {
	const char *name;
	const char *flags;
	struct mem_heap *heap;
	struct mem_pool *default_pool;
	const struct json *committed; /* the list of its dedicated allocations that was read last */
};

struct reader {
	struct json_document document;
	struct mem_map *map;
	struct error *error;
	struct memory_type types[MAX_MEMORY_TYPES];
	size_t type_count;
	struct mem_heap *implied_heap;
	const struct json *total;
	bool pointers_in_user_data; /* VMA 2 has one field for a name or a pointer */
	uint64_t untiled_blocks;
};

#define complain(reader, value, ...) \
	json_fail(&(reader)->document, value, (reader)->error, __VA_ARGS__)

static int need_number(struct reader *reader, const struct json *object, const char *key,
		       uint64_t *number)
{
	const struct json *value = json_get(object, key);

	if (!value)
		return complain(reader, object, "this entry has no \"%s\"", key);
	if (value->type != JSON_NUMBER)
		return complain(reader, value, "\"%s\" is not a whole number from 0 to 2^64 - 1",
				key);
	*number = value->number;
	return 0;
}

static int need_container(struct reader *reader, const struct json *value)
{
	if (value && value->type != JSON_OBJECT && value->type != JSON_ARRAY)
		return complain(reader, value, "an object or a list should stand here");
	return 0;
}

static const char *label_of(struct reader *reader, const struct json *value)
{
	if (value && value->type == JSON_NUMBER)
		return mem_format(reader->map, "%#" PRIx64, value->number);
	return value && value->type == JSON_STRING ? mem_text(reader->map, value->text) : NULL;
}

/* Flags that the writer has no name for come as one number among the names. */
static const char *read_flags(struct reader *reader, const struct json *owner)
{
	const struct json *flags = json_get(owner, "Flags");
	char text[512] = "";
	size_t length = 0;

	json_object_foreach(flags, flag) {
		const char *label = label_of(reader, flag);

		if (label && length + strlen(label) + 2 <= sizeof(text))
			length += sprintf(text + length, "%s%s", length ? " " : "", label);
	}
	return mem_text(reader->map, text) ?: "";
}

/* %p: 8 or 16 digits on Windows, after 0x elsewhere. */
static bool looks_like_pointer(const char *text)
{
	size_t length = strlen(text);

	if (!strncmp(text, "0x", 2))
		return length > 2 && strspn(text + 2, "0123456789abcdef") == length - 2;
	return (length == 8 || length == 16) && strspn(text, "0123456789ABCDEF") == length;
}

static int read_range(struct reader *reader, const struct json *entry, struct mem_range *range)
{
	const char *user_text = json_text(entry, "UserData");

	*range = (struct mem_range){
		.type = mem_type_of(json_text(entry, "Type")),
		.usage = json_number(entry, "Usage") ?: json_number(entry, "Flags"),
		.name = mem_text(reader->map, json_text(entry, "Name")),
		.data = label_of(reader, json_get(entry, "CustomData")),
	};
	if (user_text && !range->name &&
	    !(reader->pointers_in_user_data && looks_like_pointer(user_text)))
		range->name = mem_text(reader->map, user_text);
	else if (!range->data)
		range->data = label_of(reader, json_get(entry, "UserData"));
	return need_number(reader, entry, "Size", &range->size);
}

static int read_block(struct reader *reader, struct mem_pool *pool, const struct json *object,
		      const char *id)
{
	const struct json *entries = json_get(object, "Suballocations");
	uint64_t size = 0, listed = 0;
	struct mem_block *block;

	if (need_number(reader, object, "TotalBytes", &size) || need_container(reader, entries))
		return -1;
	block = mem_add_block(pool, id, size);
	json_object_foreach(entries, entry) {
		struct mem_range range;

		if (read_range(reader, entry, &range) ||
		    need_number(reader, entry, "Offset", &range.offset))
			return -1;
		if (!mem_add_range(block, &range) && range.type != MEM_FREE)
			return complain(reader, entry,
					"%" PRIu64 " bytes at offset %" PRIu64
					" do not fit in a block of %" PRIu64,
					range.size, range.offset, size);
		listed += range.size;
	}
	reader->untiled_blocks += listed != size;
	return 0;
}

/* An object by id, or before VMA 2.1 a list. */
static int read_blocks(struct reader *reader, struct mem_pool *pool, const struct json *blocks)
{
	size_t index = 0;

	json_object_foreach(blocks, block) {
		const char *id =
			mem_text(reader->map, block->key) ?: mem_format(reader->map, "%zu", index);

		if (read_block(reader, pool, block, id))
			return -1;
		index++;
	}
	return need_container(reader, blocks);
}

static int read_dedicated(struct reader *reader, struct mem_pool *pool, const struct json *list)
{
	json_object_foreach(list, entry) {
		struct mem_range range;

		if (read_range(reader, entry, &range))
			return -1;
		if (range.type == MEM_FREE)
			return complain(reader, entry, "a dedicated allocation cannot be free");
		mem_add_dedicated(pool, &range);
	}
	return need_container(reader, list);
}

static struct memory_type *add_type(struct reader *reader, const struct json *at,
				    struct mem_heap *heap, const char *name)
{
	if (reader->type_count == MAX_MEMORY_TYPES) {
		complain(reader, at, "there are more than %d memory types, which is the limit",
			 MAX_MEMORY_TYPES);
		return NULL;
	}
	reader->types[reader->type_count] = (struct memory_type){
		.name = mem_format(reader->map, "%s", name), .flags = "", .heap = heap
	};
	return &reader->types[reader->type_count++];
}

/*
 * "DEFAULT - Buffers" is of the type DEFAULT. Both of D3D12's heaps have a type CUSTOM, and there
 * the pool's flags tell which is meant.
 */
static struct memory_type *find_type(struct reader *reader, const struct json *pool,
				     const char *key)
{
	const char *suffix = strstr(key, " - ");
	const char *name = mem_format(reader->map, "%.*s",
				      (int)(suffix ? (size_t)(suffix - key) : strlen(key)), key);
	const char *wanted = strstr(read_flags(reader, pool), "MEMORY_POOL_L1") ? "L1" : "L0";
	struct memory_type *found = NULL;

	for (struct memory_type *type = reader->types; type < reader->types + reader->type_count;
	     type++) {
		if (type->name == name && (!found || !strcmp(type->heap->name, wanted)))
			found = type;
	}
	if (found)
		return found;
	if (!reader->implied_heap) {
		reader->implied_heap = mem_add_heap(reader->map, "No heap");
		reader->implied_heap->implied = true;
	}
	return add_type(reader, pool, reader->implied_heap, name);
}

static struct mem_pool *default_pool(struct memory_type *type)
{
	if (!type->default_pool) {
		type->default_pool = mem_add_pool(type->heap, type->name, NULL);
		type->default_pool->flags = type->flags;
	}
	return type->default_pool;
}

static int read_default_pool(struct reader *reader, const struct json *object)
{
	const struct json *committed = json_get(object, "DedicatedAllocations");
	struct memory_type *type = find_type(reader, object, object->key);
	bool tier_1 = strstr(object->key, " - ");
	struct mem_pool *pool;

	if (!type || need_container(reader, object))
		return -1;
	pool = tier_1 ? mem_add_pool(type->heap, mem_text(reader->map, object->key), NULL) :
			default_pool(type);
	if (!*pool->flags)
		pool->flags = read_flags(reader, object);
	if (read_blocks(reader, pool, json_get(object, "Blocks")))
		return -1;
	/* On Resource Heap Tier 1, D3D12MA repeats a type's list under each of its three pools. */
	if (tier_1 && json_equal(committed, type->committed))
		return 0;
	type->committed = committed;
	return read_dedicated(reader, default_pool(type), committed);
}

static int read_custom_pool(struct reader *reader, const struct json *object, const char *type_name,
			    size_t index)
{
	struct memory_type *type = find_type(reader, object, type_name);
	const char *name = mem_text(reader->map, json_text(object, "Name") ?: object->key);
	struct mem_pool *pool;

	if (!type || need_container(reader, object))
		return -1;
	pool = mem_add_pool(type->heap, type->name, name ?: mem_format(reader->map, "%zu", index));
	pool->flags = *type->flags ? type->flags : read_flags(reader, object);
	return read_blocks(reader, pool, json_get(object, "Blocks")) ?:
								       read_dedicated(reader, pool,
				      json_get(object, "DedicatedAllocations") ?:
											      json_get(object, "CommittedAllocations"));
}

/* @type_name is NULL for VMA 2, whose pools each name their type. */
static int read_pool_list(struct reader *reader, const struct json *pools, const char *type_name)
{
	size_t index = 0;

	json_object_foreach(pools, pool) {
		const char *name = type_name ?:
					       mem_format(reader->map, "Type %" PRIu64,
							  json_number(pool, "MemoryTypeIndex"));

		if (read_custom_pool(reader, pool, name, index++))
			return -1;
	}
	return need_container(reader, pools);
}

static int read_pools_of_type(struct reader *reader, const struct json *pools)
{
	return read_pool_list(reader, pools, pools->key);
}

static int read_dedicated_of_type(struct reader *reader, const struct json *list)
{
	struct memory_type *type = find_type(reader, list, list->key);

	return type ? read_dedicated(reader, default_pool(type), list) : -1;
}

static int read_each(struct reader *reader, const struct json *parent, const char *key,
		     int (*read)(struct reader *reader, const struct json *member))
{
	const struct json *members = json_get(parent, key);

	json_object_foreach(members, member) {
		if (read(reader, member))
			return -1;
	}
	return need_container(reader, members);
}

static void read_budget(struct mem_heap *heap, const struct json *budget)
{
	heap->budget = json_number(budget, "BudgetBytes") ?: json_number(budget, "Budget");
	heap->usage = json_number(budget, "UsageBytes") ?: json_number(budget, "Usage");
}

static int read_heap(struct reader *reader, const struct json *object)
{
	const struct json *listed = json_get(object, "MemoryPools");
	struct mem_heap *heap;

	if (need_container(reader, object))
		return -1;
	heap = mem_add_heap(reader->map, mem_format(reader->map, "%s", object->key));
	heap->flags = read_flags(reader, object);
	heap->size = json_number(object, "Size");
	read_budget(heap, json_get(object, "Budget"));
	if (reader->map->summary)
		heap->sums = stated_sums(json_get(object, "Stats"));
	json_object_foreach(listed ?: object, member) {
		struct memory_type *type;

		if (!listed && strncmp(member->key, "Type ", 5) != 0)
			continue;
		type = add_type(reader, member, heap, member->key);
		if (!type)
			return -1;
		type->flags = read_flags(reader, member);
	}
	return 0;
}

static int read_current(struct reader *reader, const struct json *root)
{
	const struct json *general = json_get(root, "General");
	struct mem_map *map = reader->map;

	map->api = strstr(json_text(general, "API") ?: "", "Direct3D") ? MEM_D3D12 : MEM_VULKAN;
	map->source = map->api == MEM_D3D12 ? "D3D12MA dump" : "VMA 3 dump";
	map->gpu = mem_text(map, json_text(general, "GPU"));
	map->summary = !json_get(root, "DefaultPools") && !json_get(root, "CustomPools");
	return read_each(reader, root, "MemoryInfo", read_heap)			  ?:
		       read_each(reader, root, "DefaultPools", read_default_pool) ?:
		       read_each(reader, root, "CustomPools", read_pools_of_type);
}

static int read_vma2(struct reader *reader, const struct json *root)
{
	reader->map->source = "VMA 2 dump";
	reader->map->summary = !json_get(root, "DefaultPools") && !json_get(root, "Pools") &&
			       !json_get(root, "DedicatedAllocations");
	reader->pointers_in_user_data = true;
	json_object_foreach(root, member) {
		if (!strncmp(member->key, "Heap ", 5) && read_heap(reader, member))
			return -1;
	}
	return read_each(reader, root, "DefaultPools", read_default_pool)		       ?:
		       read_each(reader, root, "DedicatedAllocations", read_dedicated_of_type) ?:
		       read_pool_list(reader, json_get(root, "Pools"), NULL);
}

static int read_early_d3d12(struct reader *reader, const struct json *root)
{
	static const char *const types[] = { "DEFAULT", "UPLOAD", "READBACK", "CUSTOM" };
	const struct json *details = json_get(root, "DetailedMap");
	struct mem_heap *heaps[] = { mem_add_heap(reader->map, "GPU"),
				     mem_add_heap(reader->map, "CPU") };

	reader->map->source = "early D3D12MA dump";
	reader->map->api = MEM_D3D12;
	reader->map->summary = !details;
	for (size_t i = 0; i < ARRAY_SIZE(heaps); i++) {
		const struct json *budget = json_get(json_get(root, "Budget"), heaps[i]->name);

		read_budget(heaps[i], budget);
		if (!details)
			heaps[i]->sums = stated_sums(budget);
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		add_type(reader, root, heaps[i > 0], types[i]);
	return read_each(reader, details, "DefaultPools", read_default_pool)			  ?:
		       read_each(reader, details, "CommittedAllocations", read_dedicated_of_type) ?:
		       read_each(reader, details, "Pools", read_pools_of_type);
}

static int read_virtual(struct reader *reader, const struct json *block)
{
	struct mem_heap *heap = mem_add_heap(reader->map, "Virtual block");

	heap->implied = true;
	reader->map->source = "virtual block dump";
	reader->map->summary = !block;
	if (block)
		return read_block(reader, mem_add_pool(heap, "virtual", NULL), block, "0");
	heap->sums = stated_sums(reader->total);
	return 0;
}

static int read_root(struct reader *reader, const struct json *root)
{
	reader->total = json_get(root, "Total");
	if (json_get(root, "MemoryInfo") ||
	    (json_get(root, "General") && has_counts(reader->total)))
		return read_current(reader, root);
	if (json_get(root, "DetailedMap") ||
	    (json_get(root, "Budget") && has_counts(reader->total)))
		return read_early_d3d12(reader, root);
	if (json_get(root, "Heap 0") || has_counts(reader->total))
		return read_vma2(reader, root);
	reader->total = json_get(root, "Stats");
	if (has_counts(reader->total))
		return read_virtual(reader, json_get(root, "Details"));
	reader->total = root;
	if (json_get(root, "Suballocations"))
		return read_virtual(reader, root);
	return complain(
		reader, root,
		"this JSON is no dump of VMA or D3D12MA, as it has no \"Total\", \"Stats\" or "
		"\"Suballocations\"; give what vmaBuildStatsString() or BuildStatsString() wrote");
}

static int read_dump(struct reader *reader, FILE *file, const char *path)
{
	if (json_read(&reader->document, file, path, reader->error) ||
	    read_root(reader, reader->document.values.items) ||
	    mem_finish(reader->map, reader->error))
		return -1;
	if (reader->map->summary)
		reader->map->sums = stated_sums(reader->total);
	else
		check_stated(reader->map, reader->total);
	if (reader->document.escaped_texts)
		mem_warn(reader->map,
			 "%s: names that are not UTF-8 (%zu) are shown with their bytes as \\xNN; "
			 "if you know their code page, convert the file, as with "
			 "`iconv -f CP1251 -t UTF-8`",
			 path, reader->document.escaped_texts);
	if (reader->untiled_blocks && !reader->map->sums.aliased)
		mem_warn(reader->map,
			 "%s: in %" PRIu64 " of its blocks the entries do not add up to the size; "
			 "what no allocation covers counts as free",
			 path, reader->untiled_blocks);
	return 0;
}

struct mem_map *mem_read_dump(FILE *file, const char *path, struct error *error)
{
	struct reader reader = { .map = mem_new(path), .error = error };

	if (read_dump(&reader, file, path)) {
		mem_free(reader.map);
		reader.map = NULL;
	}
	json_free(&reader.document);
	return reader.map;
}
