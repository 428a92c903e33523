/* SPDX-License-Identifier: MIT */
/* What the files of the Perfetto format share. */
#ifndef KATRA_EXPORT_PERFETTO_H
#define KATRA_EXPORT_PERFETTO_H

#include "perfetto.pb-c.h"
#include "util/map.h"
#include "views/export/backend.h"
#include "views/export/blocks.h"

/* Every packet is on this one. */
#define PERFETTO_SEQUENCE 1

/* The ids under which things were written, so that each is written once. Empty when zeroed. */
struct perfetto_stacks {
	struct map modules, functions, frames, stacks;
	uint64_t last_id;
};

struct perfetto {
	struct viewer base;
	struct perfetto_stacks stacks;
	struct blocks *blocks;
	byte_vector packets; /* the block in hand */
	VECTOR(char *) repaired; /* texts of the packet in hand */
};

static inline struct perfetto *perfetto_of(struct viewer *viewer)
{
	return (struct perfetto *)viewer;
}

/* A protobuf string must be UTF-8. The result lasts until the packet is written. */
char *perfetto_text(struct viewer *viewer, const char *text);
void perfetto_write(struct viewer *viewer, Pf__Packet *packet);

/* Follows each packet that is appended to the block in hand, where it starts at @first_byte. */
void perfetto_end_packet(struct perfetto *perfetto, uint64_t time, size_t first_byte);

void perfetto_write_slice(struct viewer *viewer, const struct track *track,
			  const struct slice *slice);
void perfetto_write_counter(struct viewer *viewer, const struct track *track, const char *name,
			    uint64_t time, int64_t value);

void perfetto_write_sample(struct viewer *viewer, struct perfetto_stacks *stacks,
			   const struct cpu_sample *sample);
void perfetto_forget_stacks(struct perfetto_stacks *stacks);

#endif
