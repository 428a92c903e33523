/* SPDX-License-Identifier: MIT */
/* The GPU memory that was allocated in the chunks which a flight recorder has let go of. */
#ifndef KATRA_RECORD_FLIGHT_INVENTORY_H
#define KATRA_RECORD_FLIGHT_INVENTORY_H

#include "analysis/memory/objects.h"
#include "trace/writer.h"

/* Empty when zeroed. */
struct inventory {
	struct ktr_reader *reader;
	struct objects objects;
	uint64_t lost; /* of the programs' events, any of which may have been about an object */
};

bool inventory_needs(unsigned int kind);
/* Takes a digest that has at least those kinds. */
void inventory_add(struct inventory *inventory, const struct ktr_chunk *chunk);

/* Gives @sink chunks that describe it all again, as of the start of @next. */
void inventory_write(const struct inventory *inventory, const struct ktr_chunk *next,
		     ktr_sink *sink, void *context);

void inventory_free(struct inventory *inventory);

#endif
