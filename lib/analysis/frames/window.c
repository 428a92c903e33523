// SPDX-License-Identifier: MIT
#include "analysis/frames/window.h"

#include <string.h>

#define SLOTS_MIN 32

struct slot *window_add(struct window *window)
{
	if (window->added - window->oldest == window->size) {
		struct window old = *window;

		window->size = MAX(2 * old.size, SLOTS_MIN);
		window->slots = xcalloc(window->size, sizeof(struct slot));
		for (uint64_t i = old.oldest; i < old.added; i++)
			*window_slot(window, i) = *window_slot(&old, i);
		free(old.slots);
	}
	return memset(window_slot(window, window->added++), 0, sizeof(struct slot));
}

void window_drop(struct window *window, uint64_t index)
{
	for (; window->oldest < index; window->oldest++) {
		struct hitch *early = window_slot(window, window->oldest)->early;

		if (early)
			hitch_free(early);
		free(early);
	}
}

void window_free(struct window *window)
{
	window_drop(window, window->added);
	free(window->slots);
}
