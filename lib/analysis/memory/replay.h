/* SPDX-License-Identifier: MIT */
/*
 * One process's Vulkan memory, as the layer's events leave it.
 * docs/reference/vulkan.md defines them.
 */
#ifndef KATRA_ANALYSIS_MEMORY_REPLAY_H
#define KATRA_ANALYSIS_MEMORY_REPLAY_H

#include "analysis/memory/model.h"
#include "trace/reader.h"

#define REPLAY_HEAPS 16
#define REPLAY_TYPES 32
#define REPLAY_PLANES 4

struct replay_device {
	uint64_t id;
	char *name;
	struct replay_heap {
		bool known;
		uint64_t size, flags, usage, budget;
	} heaps[REPLAY_HEAPS];
	struct replay_type {
		bool known;
		uint64_t heap, flags;
	} types[REPLAY_TYPES];
	struct map memories; /* also in replay.memories */
};

struct replay_memory {
	uint64_t id;
	uint64_t serial; /* differs when the id was dropped and announced again */
	struct replay_device *device;
	uint64_t size, type, flags;
	uint64_t bound_bytes;
	char *name;
};

struct replay_object {
	uint64_t id;
	uint8_t type; /* enum mem_type */
	uint64_t usage;
	char *name;
	size_t binding_count;
	struct replay_binding {
		uint64_t memory, serial, offset, size;
	} bindings[REPLAY_PLANES];
};

/* Empty when zeroed. */
struct replay {
	struct map devices, memories, objects;
	uint64_t serial;
	uint64_t held_bytes, bound_bytes;
	uint64_t strays; /* bindings to memory that the trace does not have */
};

bool replay_wants(const struct ktr_event *event);
void replay_event(struct replay *replay, struct ktr_reader *reader, const struct ktr_event *event);
void replay_clear(struct replay *replay);

/* NULL once the memory is freed. */
struct replay_memory *replay_memory_of(const struct replay *replay,
				       const struct replay_binding *binding);

/* Adds the heaps, blocks and allocations to @map, which is not yet finished. */
void replay_build(const struct replay *replay, struct mem_map *map);

#endif
