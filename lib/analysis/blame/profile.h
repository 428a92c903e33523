/* SPDX-License-Identifier: MIT */
/* The time that normal frames spend with each cause, thread and object. */
#ifndef KATRA_ANALYSIS_BLAME_PROFILE_H
#define KATRA_ANALYSIS_BLAME_PROFILE_H

#include "analysis/blame/inquiry.h"

/* It is empty when zeroed. */
struct profile {
	struct map sums;
	size_t count;
	uint64_t heads[NORMAL_WALKS]; /* tell which frames those are */
};

/* Makes the inquiry's profile that of its walkable frames. With none, it stays as it is. */
void profile_update(const struct inquiry *inquiry);

/* Each is the mean over the frames. */
uint64_t profile_of_thread(const struct profile *profile, enum cause cause, uint32_t tid);
uint64_t profile_of_object(const struct profile *profile, enum cause cause, uint32_t tid,
			   uint64_t object);

void profile_free(struct profile *profile);

#endif
