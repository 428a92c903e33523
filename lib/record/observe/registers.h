/* SPDX-License-Identifier: MIT */
/* How each architecture's registers come from perf and from /proc. */
#ifndef KATRA_RECORD_OBSERVE_REGISTERS_H
#define KATRA_RECORD_OBSERVE_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

#include <katra/stacks.h>

#ifdef __aarch64__
#define SAMPLED_REGISTERS ((1ULL << 33) - 1)
#else
#define SAMPLED_REGISTERS 0xff01ffULL /* ax to ip, and r8 to r15 */
#endif

/*
 * Each sets the record's ABI, its registers and the address of its stack. False for a 32-bit
 * program on arm64, whose stacks katra does not unwind.
 */
bool registers_from_sample(struct katra_stack_record *record, bool narrow, const uint64_t *values);
bool registers_from_entry(struct katra_stack_record *record, bool narrow, uint64_t sp, uint64_t pc);

#endif
