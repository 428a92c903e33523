/* SPDX-License-Identifier: MIT */
#ifndef KATRA_UTIL_MIX_H
#define KATRA_UTIL_MIX_H

#include <stdint.h>

/* Adds @value to a hash, in which order matters. */
static inline uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = ((hash + 1) * 0x9e3779b97f4a7c15ULL ^ value) * 0xd6e8feb86659fd93ULL;
	return hash ^ hash >> 32;
}

#endif
