/* SPDX-License-Identifier: MIT */
/* What the two files of the Perfetto format share. */
#ifndef KATRA_EXPORT_PERFETTO_H
#define KATRA_EXPORT_PERFETTO_H

#include "perfetto.pb-c.h"
#include "util/map.h"
#include "views/export/viewer.h"

/* A protobuf string must be UTF-8. The result lasts until the packet is written. */
char *perfetto_text(struct viewer *viewer, const char *text);
void perfetto_write(struct viewer *viewer, Pf__Packet *packet);

/* The ids under which things were written, so that each is written once. Empty when zeroed. */
struct perfetto_stacks {
	struct map modules, functions, frames, stacks;
	uint64_t last_id;
};

void perfetto_write_sample(struct viewer *viewer, struct perfetto_stacks *stacks,
			   const struct cpu_sample *sample);
void perfetto_forget_stacks(struct perfetto_stacks *stacks);

#endif
