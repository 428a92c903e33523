/* SPDX-License-Identifier: MIT */
#ifndef KATRA_SELFTESTS_GAMES_GRAPHICS_H
#define KATRA_SELFTESTS_GAMES_GRAPHICS_H

void graphics_start(void);
/* The next draw has to wait until the driver has linked this shader. */
void graphics_use_new_shader(void);
void graphics_draw(int frame);
void graphics_present(void);
/* Returns once every present has reached the driver. */
void graphics_end(void);

#endif
