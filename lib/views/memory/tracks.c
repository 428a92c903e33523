// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "analysis/memory/labels.h"
#include "views/memory/views.h"
#include "util/text.h"

static const char *const colours[MEM_TYPES] = {
	[MEM_FREE] = "white",
	[MEM_UNKNOWN] = "grey",
	[MEM_BUFFER] = "rail_response",
	[MEM_IMAGE_UNKNOWN] = "yellow",
	[MEM_IMAGE_LINEAR] = "rail_load",
	[MEM_IMAGE_OPTIMAL] = "rail_idle",
	[MEM_TEXTURE1D] = "yellow",
	[MEM_TEXTURE2D] = "rail_idle",
	[MEM_TEXTURE3D] = "rail_load",
};

/* The viewers show a length as a time, so the size is part of the name. */
static char *name_of(const struct mem_range *range)
{
	struct short_text size = format_bytes(range->size);

	if (range->type == MEM_FREE)
		return xasprintf("[free] %s", size.text);
	if (range->name)
		return xasprintf("%s (%s)", range->name, size.text);
	return xasprintf("unnamed %s (%s)", mem_type_name(range->type), size.text);
}

static void write_range(struct viewer *viewer, const struct track *track, const struct mem_map *map,
			const struct mem_block *block, const struct mem_range *range)
{
	struct mem_label usage = mem_usage_label(map->api, range);
	struct arguments arguments = {};
	char *name = name_of(range);

	add_text(&arguments, "name", range->name);
	add_number(&arguments, "size", ARGUMENT_UNSIGNED, range->size);
	if (!block->dedicated)
		add_number(&arguments, "offset", ARGUMENT_UNSIGNED, range->offset);
	add_text(&arguments, "type", mem_type_name(range->type));
	add_text(&arguments, "usage", usage.text);
	add_text(&arguments, "data", range->data);
	if (range->row)
		add_number(&arguments, "aliased", ARGUMENT_UNSIGNED, 1);
	viewer_slice(viewer, track,
		     &(struct slice){
			     .start = range->offset,
			     .duration = range->size,
			     .name = name,
			     .category = mem_type_name(range->type),
			     .colour = colours[range->type],
			     .arguments = &arguments,
		     });
	free(name);
}

static void write_block(struct viewer *viewer, const struct track *heap, const struct mem_map *map,
			const struct mem_cursor *at)
{
	const struct mem_block *block = at->block;
	struct track *rows = xcalloc(block->rows, sizeof(*rows));

	for (uint32_t row = 0; row < block->rows; row++) {
		char *name = xasprintf("%s (%s)", mem_block_label(at).text,
				       row ? "aliased" : format_bytes(block->size).text);

		rows[row].kind = TRACK_SLICES;
		viewer_add_track(viewer, &rows[row], heap, name);
		free(name);
	}
	for (size_t i = 0; i < block->ranges.count; i++)
		write_range(viewer, &rows[block->ranges.items[i].row], map, block,
			    &block->ranges.items[i]);
	free(rows);
}

static int check_drawable(const struct mem_map *map, struct error *error)
{
	struct mem_cursor at = {};

	if (map->summary)
		return fail(
			error,
			"cannot draw %s: it is a summary without blocks; write the dump with the detailed map",
			map->path);
	while (mem_next_block(map, &at)) {
		if (at.block->size > INT64_MAX / NS_PER_US)
			return fail(
				error,
				"cannot draw %s: a block of %s is longer than the viewers' axis; use --html",
				map->path, format_bytes(at.block->size).text);
	}
	return 0;
}

int mem_print_tracks(FILE *out, const struct mem_map *map, enum viewer_format format,
		     struct error *error)
{
	const struct mem_heap *heap = NULL;
	struct track group = { .kind = TRACK_GROUP };
	struct mem_cursor at = {};
	struct viewer *viewer;

	if (check_drawable(map, error))
		return -1;
	viewer = viewer_new(out, &(struct viewer_options){ format, VIEWER_BYTES });
	while (mem_next_block(map, &at)) {
		if (at.heap != heap) {
			char *name = xasprintf("%s%s%s (1 %s = 1 MB)", at.heap->name,
					       *at.heap->flags ? ", " : "", at.heap->flags,
					       format == VIEWER_JSON ? "s" : "ms");

			heap = at.heap;
			viewer_add_track(viewer, &group, NULL, name);
			free(name);
		}
		write_block(viewer, &group, map, &at);
	}
	return viewer_finish(viewer, error);
}
