/* SPDX-License-Identifier: MIT */
/* What abi-chaos and its test share. */
#ifndef KATRA_SELFTESTS_CHAOS_H
#define KATRA_SELFTESTS_CHAOS_H

#include "abi.h"

#define NR_IOCTLS 18

enum outcome {
	DID_MAP = NR_IOCTLS,
	DID_NETLINK,
	NR_OUTCOMES
};

/* In a file on its standard input. The counts are atomic. */
struct chaos {
	unsigned int seed;
	unsigned int steps;
	unsigned int successes[NR_OUTCOMES];
	unsigned int undocumented; /* errors that a call should never give */
	uint8_t token[KATRA_TOKEN_SIZE]; /* of the newest session */
	uint32_t session;
};

static inline uint32_t odd_number(unsigned int *seed)
{
	static const uint32_t edges[] = { 0, 8, 255, 504, 4096, 65536, 1U << 31, -4096 };
	uint32_t random = (uint32_t)rand_r(seed) << 16 ^ rand_r(seed);

	return rand_r(seed) % 3 ? edges[random % ARRAY_SIZE(edges)] + random / 8 % 17 - 8 : random;
}

/* With a liking for the start of @memory, where the indices are. */
static inline void scribble(void *memory, size_t size, unsigned int *seed)
{
	volatile uint32_t *words = memory;

	for (int i = 0; i < 16; i++)
		words[rand_r(seed) % (size / 4)] = odd_number(seed);
	words[rand_r(seed) % 4 * 16 + rand_r(seed) % 4] = odd_number(seed);
}

#endif
