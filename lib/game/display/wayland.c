// SPDX-License-Identifier: MIT
#include "wayland.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol.h"
#include "shown.h"
#include "util/clock.h"

/* A swapchain has only a few images, so only a few frames can await their answer. */
#define QUESTIONS_MAX 32

struct question {
	struct wayland_watch *watch;
	void *feedback; /* NULL if the slot is free */
	uint64_t frame;
};

struct wayland_watch {
	struct libwayland wl;
	void *display, *surface, *queue, *registry;
	void *presentation; /* NULL until the compositor has offered it */
	clockid_t clock;
	uint64_t swapchain;
	char compositor[KATRA_COMM_SIZE];
	struct question questions[QUESTIONS_MAX];
};

/* The game has loaded it, if it is to be used at all. The reference keeps it loaded. */
static void *libwayland(void)
{
	static void *library;

	if (!load_acquire(&library))
		store_release(&library, dlopen("libwayland-client.so.0", RTLD_LAZY | RTLD_NOLOAD));
	return library;
}

/* A program that refers to the interface has its own copy of it, which the library then uses. */
bool wayland_is_display(const void *object)
{
	const void *interface = *(void *const *)object;

	return interface && libwayland() &&
	       (interface == dlsym(libwayland(), "wl_display_interface") ||
		interface == dlsym(RTLD_DEFAULT, "wl_display_interface"));
}

static bool load(struct libwayland *wl)
{
	bool whole = libwayland();

#define LOAD(name, ...) whole = whole && (wl->name = dlsym(libwayland(), "wl_" #name));
	LIBWAYLAND_FUNCTIONS(LOAD)
	LOAD(registry_interface)
#undef LOAD
	return whole;
}

static void forget(struct question *question)
{
	question->watch->wl.proxy_destroy(question->feedback);
	question->feedback = NULL;
}

static void answer(struct question *question, struct katra_shown_payload shown)
{
	const char *name = question->watch->compositor;

	shown.frame = question->frame;
	shown.source = KATRA_SHOWN_BY_WAYLAND;
	if (*name && timing_display())
		shown.compositor = katra_write_string(name, strlen(name));
	write_shown(question->watch->swapchain, &shown);
	forget(question);
}

static void on_presented(void *data, void *feedback, uint32_t seconds_high, uint32_t seconds_low,
			 uint32_t ns, uint32_t refresh_ns, uint32_t sequence_high,
			 uint32_t sequence_low, uint32_t flags)
{
	struct question *question = data;
	uint64_t time = ((uint64_t)seconds_high << 32 | seconds_low) * NS_PER_S + ns;

	if (question->watch->clock != CLOCK_MONOTONIC)
		time += monotonic_ns() - clock_ns(question->watch->clock);
	answer(question,
	       (struct katra_shown_payload){ .shown_ns = time, .refresh_ns = refresh_ns });
}

static void on_discarded(void *question, void *feedback)
{
	answer(question, (struct katra_shown_payload){ .outcome = KATRA_SHOWN_DROPPED });
}

static void on_output(void *question, void *feedback, void *output)
{
}

static void on_clock(void *watch, void *presentation, uint32_t clock)
{
	((struct wayland_watch *)watch)->clock = (clockid_t)clock;
}

static void on_global(void *data, void *registry, uint32_t name, const char *interface,
		      uint32_t version)
{
	static const struct presentation_listener listener = { on_clock };
	struct wayland_watch *watch = data;

	if (watch->presentation || strcmp(interface, presentation_interface.name) != 0)
		return;
	watch->presentation = watch->wl.proxy_marshal_constructor_versioned(
		registry, REGISTRY_BIND, &presentation_interface, 1, name, interface, 1, NULL);
	if (watch->presentation)
		watch->wl.proxy_add_listener(watch->presentation, &listener, watch);
}

static void on_global_remove(void *watch, void *registry, uint32_t name)
{
}

/* From a sandbox with its own process ids, the compositor has none. */
static void name_compositor(struct wayland_watch *watch)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	char path[32];
	int fd;

	if (getsockopt(watch->wl.display_get_fd(watch->display), SOL_SOCKET, SO_PEERCRED, &peer,
		       &size) ||
	    peer.pid <= 1)
		return;
	snprintf(path, sizeof(path), "/proc/%d/comm", peer.pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (read(fd, watch->compositor, sizeof(watch->compositor) - 1) > 0)
		watch->compositor[strcspn(watch->compositor, "\n")] = '\0';
	close(fd);
}

/* Through a wrapper, the registry is on our queue before any other thread can dispatch it. */
static bool open_registry(struct wayland_watch *watch)
{
	static const struct registry_listener listener = { on_global, on_global_remove };
	const struct libwayland *wl = &watch->wl;
	void *wrapper = wl->proxy_create_wrapper(watch->display);

	if (!wrapper)
		return false;
	wl->proxy_set_queue(wrapper, watch->queue);
	watch->registry = wl->proxy_marshal_constructor_versioned(wrapper, DISPLAY_GET_REGISTRY,
								  wl->registry_interface, 1, NULL);
	wl->proxy_wrapper_destroy(wrapper);
	if (watch->registry)
		wl->proxy_add_listener(watch->registry, &listener, watch);
	return watch->registry;
}

struct wayland_watch *wayland_watch_new(void *display, void *surface, uint64_t swapchain)
{
	struct wayland_watch *watch = calloc(1, sizeof(*watch));
	int saved = errno;

	if (!watch || !load(&watch->wl))
		goto free_watch;
	watch->display = display;
	watch->surface = surface;
	watch->swapchain = swapchain;
	watch->clock = CLOCK_MONOTONIC;
	watch->queue = watch->wl.display_create_queue(display);
	if (!watch->queue)
		goto free_watch;
	if (!open_registry(watch))
		goto free_queue;
	name_compositor(watch);
	errno = saved;
	return watch;

free_queue:
	watch->wl.event_queue_destroy(watch->queue);
free_watch:
	free(watch);
	return NULL;
}

void wayland_watch_free(struct wayland_watch *watch)
{
	if (!watch)
		return;
	watch->wl.display_dispatch_queue_pending(watch->display, watch->queue);
	for (size_t i = 0; i < QUESTIONS_MAX; i++)
		if (watch->questions[i].feedback)
			forget(&watch->questions[i]);
	if (watch->presentation) {
		watch->wl.proxy_marshal(watch->presentation, PRESENTATION_DESTROY);
		watch->wl.proxy_destroy(watch->presentation);
	}
	watch->wl.proxy_destroy(watch->registry);
	watch->wl.event_queue_destroy(watch->queue);
	free(watch);
}

void wayland_watch_ask(struct wayland_watch *watch, uint64_t frame)
{
	static const struct feedback_listener listener = { on_output, on_presented, on_discarded };
	struct question *question = watch->questions;

	if (watch->wl.display_dispatch_queue_pending(watch->display, watch->queue) < 0 ||
	    !watch->presentation || !timing_display())
		return;
	while (question->feedback)
		if (++question == watch->questions + QUESTIONS_MAX)
			return;
	*question = (struct question){ .watch = watch, .frame = frame };
	question->feedback = watch->wl.proxy_marshal_constructor_versioned(
		watch->presentation, PRESENTATION_FEEDBACK, &feedback_interface, 1, watch->surface,
		NULL);
	if (question->feedback)
		watch->wl.proxy_add_listener(question->feedback, &listener, question);
}

void wayland_watch_cancel(struct wayland_watch *watch, uint64_t frame)
{
	for (size_t i = 0; i < QUESTIONS_MAX; i++)
		if (watch->questions[i].feedback && watch->questions[i].frame == frame)
			forget(&watch->questions[i]);
}
