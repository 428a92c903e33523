/* SPDX-License-Identifier: MIT */
#ifndef KATRA_MEMORY_VIEWS_H
#define KATRA_MEMORY_VIEWS_H

#include <stdio.h>

#include "views/export/viewer.h"
#include "analysis/memory/model.h"
#include "util/json.h"

/* @top bounds each ranking. The JSON also says what grew, unless @before is NULL. */
void mem_print_text(FILE *out, const struct mem_map *map, size_t top);
void mem_print_growth(FILE *out, const struct mem_map *map, const struct mem_map *before,
		      size_t top);
void mem_print_json(FILE *out, const struct mem_map *map, const struct mem_map *before, size_t top);

void mem_print_html(FILE *out, const struct mem_map *map);

/* The map as a trace, with offsets for times. */
int mem_print_tracks(FILE *out, const struct mem_map *map, enum viewer_format format,
		     struct error *error);

/* Parts of the JSON, which the page's data has too. Each adds members to the open object. */
void mem_json_origin(struct json_writer *json, const struct mem_map *map);
void mem_json_heap(struct json_writer *json, const struct mem_map *map,
		   const struct mem_heap *heap);

#endif
