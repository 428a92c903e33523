/* SPDX-License-Identifier: MIT */
/* What all views call the parts of a map. */
#ifndef KATRA_ANALYSIS_MEMORY_LABELS_H
#define KATRA_ANALYSIS_MEMORY_LABELS_H

#include "analysis/memory/model.h"

/* Returned by value, like struct short_text. What does not fit is cut. */
struct mem_label {
	char text[512];
};

const char *mem_type_name(enum mem_type type); /* IMAGE_OPTIMAL */
enum mem_type mem_type_of(const char *name); /* MEM_UNKNOWN for NULL and for a new name */

struct mem_label mem_usage_label(enum mem_api api, const struct mem_range *range); /* SAMPLED ... */
struct mem_label mem_pool_label(const struct mem_pool *pool); /* Type 0, pool 1 */
struct mem_label mem_block_label(const struct mem_cursor *at); /* Type 0, pool 1, block 2 */
struct mem_label mem_origin_label(const struct mem_map *map); /* VMA 3 dump, Radeon */

#endif
