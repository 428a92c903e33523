/* SPDX-License-Identifier: MIT */
/* Turns the switches that touch a recorded thread into the unbroken chains that viewers need. */
#ifndef KATRA_EXPORT_CPUS_H
#define KATRA_EXPORT_CPUS_H

#include "views/export/tracks.h"

struct cpus;

struct cpus *cpus_new(struct tracks *tracks);

/* Each returns false, and does nothing, for an event that the scheduler did not write. */
bool cpus_add_switch(struct cpus *cpus, const struct ktr_event *event);
bool cpus_add_wakeup(struct cpus *cpus, const struct ktr_event *event);

/* From @time on, nothing is known of @cpu, or of any if that is KTR_NO_CPU. */
void cpus_forget(struct cpus *cpus, unsigned int cpu, uint64_t time);

/* Frees @cpus. */
void cpus_finish(struct cpus *cpus, uint64_t time);

#endif
