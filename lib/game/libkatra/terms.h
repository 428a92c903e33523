/* SPDX-License-Identifier: MIT */
/* For the shims alone: whether the recording takes sums in the place of single calls. */
#ifndef KATRA_LIBKATRA_TERMS_H
#define KATRA_LIBKATRA_TERMS_H

#include <stdbool.h>
#include <stdint.h>

struct katra_sum_terms {
	uint32_t session;
	uint32_t ticks_per_ms; /* of the session's clock; 0 if every call is wanted */
	bool counter; /* that clock is the CPU's counter */
	bool slots; /* calls are to be marked, as in slot.h */
};

/* Weak, because a game may bring an older libkatra of its own. */
__attribute__((weak, visibility("default"))) void katra_sum_terms(struct katra_sum_terms *terms);

#endif
