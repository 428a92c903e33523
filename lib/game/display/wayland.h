/* SPDX-License-Identifier: MIT */
/*
 * Asks a Wayland compositor when it showed each frame of a surface, by the presentation-time
 * protocol. It uses the game's connection with a queue of its own, and never reads, flushes or
 * waits: the driver's next present carries its requests, and brings in the answers.
 *
 * One thread at a time may use a watch, and only while the game's connection is open.
 */
#ifndef KATRA_DISPLAY_WAYLAND_H
#define KATRA_DISPLAY_WAYLAND_H

#include <stdbool.h>
#include <stdint.h>

struct wayland_watch;

/* Whether @object, whose first word is readable, is a wl_display. */
bool wayland_is_display(const void *object);

/* NULL if it cannot be done. The events get @swapchain as their resource. */
struct wayland_watch *wayland_watch_new(void *display, void *surface, uint64_t swapchain);
void wayland_watch_free(struct wayland_watch *watch);

/* Before a present: writes the answers that have come, and asks about @frame. */
void wayland_watch_ask(struct wayland_watch *watch, uint64_t frame);

/* After a present that failed. Its question would get the next frame's answer. */
void wayland_watch_cancel(struct wayland_watch *watch, uint64_t frame);

#endif
