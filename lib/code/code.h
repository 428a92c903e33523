/* SPDX-License-Identifier: MIT */
/* What lies behind space.h, for the unwinder. */
#ifndef KATRA_CODE_CODE_H
#define KATRA_CODE_CODE_H

#include "code/module.h"
#include "util/map.h"

struct region {
	uint64_t start;
	uint64_t end;
	uint64_t bias; /* an address, less its offset in the module */
	struct module *module; /* NULL for JIT code */
};

/* In rising order, and without overlaps. */
typedef VECTOR(struct region) region_vector;

struct space {
	/* They hide the mappings under them, since Wine reads code into anonymous memory. */
	region_vector images;
	region_vector mappings;
	struct module *jit;
};

struct code {
	struct modules modules;
	struct map spaces; /* by pid */
	size_t regions;
	struct map sites; /* what has been worked out for each address */
	struct map rules; /* each different one, by its hash */
};

const struct region *space_find(const struct space *space, uint64_t address);

#endif
