/* SPDX-License-Identifier: MIT */
/* The causes that are the kernel's own waits and limits. */
#ifndef KATRA_ANALYSIS_BLAME_KERNEL_H
#define KATRA_ANALYSIS_BLAME_KERNEL_H

#include "analysis/blame/sentence.h"

/* The recorder's note of a CPU quota that accounts for @growth_ns of this frame, or NULL. */
const struct note *find_throttling(const struct timeline *timeline, const struct route *route,
				   uint64_t growth_ns);

/* Who had written most when the culprit was throttled, or NULL. */
const struct note *find_dirty_writer(const struct timeline *timeline,
				     const struct evidence *evidence);

void say_quota(struct sentence *sentence, const struct evidence *evidence);
void say_dirty_pages(struct sentence *sentence, const struct evidence *evidence);
void say_journal(struct sentence *sentence, const struct evidence *evidence);
void say_rcu(struct sentence *sentence, const struct evidence *evidence);
void say_mmap_lock(struct sentence *sentence, const struct evidence *evidence);
void say_split_lock(struct sentence *sentence, const struct evidence *evidence);

#endif
