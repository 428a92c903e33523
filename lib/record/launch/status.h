/* SPDX-License-Identifier: MIT */
/* What /proc/PID/status tells of a process's health. */
#ifndef KATRA_RECORD_LAUNCH_STATUS_H
#define KATRA_RECORD_LAUNCH_STATUS_H

#include <stdbool.h>
#include <stdint.h>

/* One that has exited does not, even if its parent has not yet waited for it. */
bool process_lives(uint32_t pid);

/* Writing a core dump can take longer than a flight recorder's whole window. */
bool is_dumping_core(uint32_t pid);

#endif
