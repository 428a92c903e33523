/* SPDX-License-Identifier: MIT */
/* The registers of one frame, as far as they are known. */
#ifndef KATRA_CODE_CURSOR_H
#define KATRA_CODE_CURSOR_H

#include "code/rules/rule.h"

struct cursor {
	enum unwind_abi abi;
	bool exact; /* the rule is that of the address itself, and not of the call before it */
	bool returning; /* the address follows a call */
	uint64_t known; /* a bit for each of @values */
	uint64_t values[BASE_UNKNOWN + 1];
};

static inline void cursor_set(struct cursor *cursor, unsigned int number, uint64_t value)
{
	cursor->values[number] = value;
	cursor->known |= 1ULL << number;
}

static inline bool cursor_knows(const struct cursor *cursor, unsigned int number)
{
	return cursor->known >> number & 1;
}

#endif
