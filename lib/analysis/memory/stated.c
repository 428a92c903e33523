// SPDX-License-Identifier: MIT
#include "analysis/memory/stated.h"

#include <inttypes.h>

bool has_counts(const struct json *stats)
{
	return json_get(stats, "AllocationCount") || json_get(stats, "Allocations");
}

struct mem_sums stated_sums(const struct json *stats)
{
	struct mem_sums sums = {
		.blocks = json_number(stats, "BlockCount") ?: json_number(stats, "Blocks"),
		.allocations =
			json_number(stats, "AllocationCount") ?: json_number(stats, "Allocations"),
		.free_ranges = json_number(stats, "UnusedRangeCount") ?:
				       json_number(stats, "UnusedRanges"),
		.used_bytes =
			json_number(stats, "AllocationBytes") ?: json_number(stats, "UsedBytes"),
		.unused_bytes = json_number(stats, "UnusedBytes"),
		.largest_free_bytes =
			json_number(stats, "UnusedRangeSizeMax") ?:
				json_number(json_get(stats, "UnusedRangeSize"), "Max"),
	};
	uint64_t held = json_number(stats, "BlockBytes") ?: json_number(stats, "TotalBytes");

	if (json_get(stats, "TotalBytes"))
		sums.used_bytes = held - MIN(held, sums.unused_bytes);
	else if (held > sums.used_bytes)
		sums.unused_bytes = held - sums.used_bytes;
	/* The writers give the largest only where there are several. */
	if (sums.free_ranges == 1)
		sums.largest_free_bytes = sums.unused_bytes;
	sums.allocation_bytes = sums.used_bytes;
	return sums;
}

static void compare(struct mem_map *map, const char *what, uint64_t found, uint64_t stated)
{
	if (found != stated)
		mem_warn(map,
			 "%s disagrees with its own totals: it lists %" PRIu64
			 " %s, but states %" PRIu64 "; katra shows what it lists",
			 map->path, found, what, stated);
}

void check_stated(struct mem_map *map, const struct json *total)
{
	struct mem_sums stated = stated_sums(total);
	const struct mem_sums *found = &map->sums;

	if (!has_counts(total))
		return;
	compare(map, "allocations", found->allocations, stated.allocations);
	if (!json_get(total, "TotalBytes"))
		compare(map, "blocks and dedicated allocations", found->blocks + found->dedicated,
			stated.blocks);
	/* No allocator writes overlaps, so a dump with them may count shared bytes either way. */
	if (found->aliased && found->allocation_bytes == stated.used_bytes)
		return;
	compare(map, "used bytes", found->used_bytes, stated.used_bytes);
	compare(map, "unused bytes", found->unused_bytes, stated.unused_bytes);
	compare(map, "free ranges", found->free_ranges, stated.free_ranges);
}
