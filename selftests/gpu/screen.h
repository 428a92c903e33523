/* SPDX-License-Identifier: MIT */
/*
 * The screen of card.c, for one swapchain at a time. Every 10 ms it shows the latest frame, and
 * ends the program if present ids or waits are misused.
 *
 *	CARD_STALLS	frames, parted by spaces, from whose present on it stands still for 200 ms
 *	CARD_TRUTH	a file that gets each frame's id, refresh and whether it was replaced
 */
#ifndef KATRA_SELFTESTS_GPU_SCREEN_H
#define KATRA_SELFTESTS_GPU_SCREEN_H

#include <stdbool.h>
#include <stdint.h>

void screen_present(uint64_t id);

/* Returns false if @timeout_ns ran out. */
bool screen_wait(uint64_t id, uint64_t timeout_ns);

/* The swapchain is retired or destroyed. */
void screen_close(void);

#endif
