/* SPDX-License-Identifier: MIT */
/* Writes made-up traces, one at a time. Any failure ends the program. */
#ifndef KATRA_SELFTESTS_FORGE_H
#define KATRA_SELFTESTS_FORGE_H

#include "trace/reader.h"
#include "trace/writer.h"

extern struct ktr_writer *forge;
extern uint64_t forge_time; /* of the next events */
extern uint64_t forge_events;

extern struct ktr_symbols forge_symbols; /* the names that forge_close() writes */

extern const char *forge_missing; /* the sources that the kernel lacked */

void forge_open(const char *path, const char *kernel, const char *arch);
void forge_close(void);

void forge_thread(uint32_t tid, uint32_t pid, uint32_t flags, const char *name);
uint64_t forge_text(const char *text);
void forge_event(struct ktr_event event, union ktr_payload payload);

/* Every thread but 0 is a target. */
void forge_switch(uint16_t cpu, uint32_t prev, uint32_t next, uint8_t state, int16_t syscall);
void forge_wakeup(uint32_t waker, uint32_t woken); /* a waker of 0 is an interrupt */
void forge_present(uint32_t tid, uint64_t swapchain, uint64_t frame);

/* A seeded generator, below @limit. */
extern uint64_t dice_state;
uint64_t dice(uint64_t limit);

#endif
