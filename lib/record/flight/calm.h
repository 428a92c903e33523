/* SPDX-License-Identifier: MIT */
/*
 * Which stretches of a recording are far from every frame that needs explaining. The recorder's
 * main thread finds that out, and the thread that writes the session's page asks.
 */
#ifndef KATRA_RECORD_FLIGHT_CALM_H
#define KATRA_RECORD_FLIGHT_CALM_H

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

/* An explanation needs 15 normal frames on either side. This has them, unless they are slow. */
#define CALM_MARGIN_NS NS_PER_S
#define CALM_FRAME_MOST_NS (50 * NS_PER_MS)

#define CALM_SLOTS 1024

/* Ready when zeroed. All atomic. */
struct calm {
	uint64_t judged_ns; /* no earlier frame will be found wanting */
	uint64_t restless[CALM_SLOTS]; /* the numbers of the latest slots of time that are not calm
					*/
};

void calm_disturb(struct calm *calm, uint64_t start_ns, uint64_t end_ns);

static inline void calm_set_judged(struct calm *calm, uint64_t time)
{
	store_release(&calm->judged_ns, time);
}

/* Whether calm_holds() can tell yet. */
static inline bool calm_is_known(const struct calm *calm, uint64_t end_ns)
{
	return load_acquire(&calm->judged_ns) >= end_ns + CALM_MARGIN_NS;
}

bool calm_holds(const struct calm *calm, uint64_t start_ns, uint64_t end_ns);

#endif
