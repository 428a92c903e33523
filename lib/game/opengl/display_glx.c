// SPDX-License-Identifier: MIT
/*
 * Display times by GLX_OML_sync_control. Asked to wait for the very first swap, Mesa returns at
 * once with the number and the time of the latest one that it knows to be complete, and says
 * nothing to the X server. No other driver promises that.
 */
#include <dlfcn.h>
#include <string.h>

#include "display.h"
#include "game/display/shown.h"

#define GLX_VENDOR 1

/*
 * Mesa has at most four back buffers, so under vsync it is never this many swaps ahead of the
 * display. After so many, the first is complete and the wait cannot block.
 */
#define SWAPS_AHEAD_MAX 8

typedef int wait_function(void *display, uintptr_t drawable, int64_t target, int64_t *us,
			  int64_t *refreshes, int64_t *swaps);

static wait_function *look_up_wait(void *display)
{
	void *library = dlopen("libGLX.so.0", RTLD_LAZY | RTLD_NOLOAD) ?:
				dlopen("libGL.so.1", RTLD_LAZY | RTLD_NOLOAD);
	const char *(*client_string)(void *, int), *(*extensions_of)(void *, int);
	const char *vendor, *extensions;
	void *(*get)(const char *);

	if (!library)
		return NULL;
	get = libc_dlsym(library, "glXGetProcAddressARB");
	client_string = libc_dlsym(library, "glXGetClientString");
	extensions_of = libc_dlsym(library, "glXQueryExtensionsString");
	if (!get || !client_string || !extensions_of)
		return NULL;
	vendor = client_string(display, GLX_VENDOR);
	extensions = vendor && strstr(vendor, "Mesa") ? extensions_of(display, 0) : NULL;
	return extensions && strstr(extensions, "GLX_OML_sync_control") ? get("glXWaitForSbcOML") :
									  NULL;
}

static wait_function *wait_of(void *display)
{
	static wait_function *wait;
	static bool known;

	if (!load_acquire(&known)) {
		store_release(&wait, look_up_wait(display));
		store_release(&known, true);
	}
	return load_acquire(&wait);
}

/* Mesa may forget a window that is unbound, and then counts its swaps from 1 again. */
void glx_display_bind(struct glx_display *state, uintptr_t context, uint64_t next_frame)
{
	if (context == state->context)
		return;
	state->context = context;
	state->bound = next_frame;
	state->steady = 0;
}

static bool fits(uint64_t base, int64_t swaps, uint64_t frame)
{
	return frame + 1 - (base + swaps) < SWAPS_AHEAD_MAX;
}

/* Returns whether it is clear which frame the driver's count of @swaps ends with. */
static bool settle_base(struct glx_display *state, int64_t swaps, uint64_t frame)
{
	bool kept = fits(state->base, swaps, frame), anew = fits(state->bound, swaps, frame);

	if (kept == anew && state->base != state->bound)
		return false;
	state->base = state->bound = kept ? state->base : state->bound;
	return kept || anew;
}

void glx_display_swapped(struct glx_display *state, const struct call *swap, uint64_t id,
			 uint64_t frame, bool vsync)
{
	void *display = (void *)swap->words[0];
	int64_t us, refreshes, swaps;
	int saved = errno;

	state->steady = vsync ? MIN(state->steady + 1, SWAPS_AHEAD_MAX) : 0;
	if (state->steady < SWAPS_AHEAD_MAX || !recording_opengl() || !timing_display())
		return;
	if (wait_of(display) &&
	    wait_of(display)(display, swap->words[1], 1, &us, &refreshes, &swaps) && us > 0 &&
	    swaps > 0 && settle_base(state, swaps, frame) &&
	    state->base + swaps > state->reported) {
		state->reported = state->base + swaps;
		write_shown(id, &(struct katra_shown_payload){ .frame = state->reported - 1,
							       .shown_ns = us * NS_PER_US,
							       .source = KATRA_SHOWN_BY_GLX });
	}
	errno = saved;
}
