/* SPDX-License-Identifier: MIT */
/*
 * The part of libwayland's ABI, and of the presentation-time protocol, that wayland.c needs. Code
 * that runs inside a game links to libc alone, and so does without their headers.
 */
#ifndef KATRA_DISPLAY_PROTOCOL_H
#define KATRA_DISPLAY_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>

struct wayland_interface;

struct wayland_message {
	const char *name, *signature;
	const struct wayland_interface *const *types; /* one for each argument */
};

struct wayland_interface {
	const char *name;
	int version;
	int request_count;
	const struct wayland_message *requests;
	int event_count;
	const struct wayland_message *events;
};

/* X(name without "wl_", result, parameters...) */
#define LIBWAYLAND_FUNCTIONS(X)                                          \
	X(display_create_queue, void *, void *)                          \
	X(display_dispatch_queue_pending, int, void *, void *)           \
	X(display_get_fd, int, void *)                                   \
	X(event_queue_destroy, void, void *)                             \
	X(proxy_add_listener, int, void *, const void *, void *)         \
	X(proxy_create_wrapper, void *, void *)                          \
	X(proxy_destroy, void, void *)                                   \
	X(proxy_marshal, void, void *, uint32_t, ...)                    \
	X(proxy_marshal_constructor_versioned, void *, void *, uint32_t, \
	  const struct wayland_interface *, uint32_t, ...)               \
	X(proxy_set_queue, void, void *, void *)                         \
	X(proxy_wrapper_destroy, void, void *)

struct libwayland {
#define MEMBER(name, result, ...) result (*name)(__VA_ARGS__);
	LIBWAYLAND_FUNCTIONS(MEMBER)
#undef MEMBER
	const struct wayland_interface *registry_interface;
};

enum {
	DISPLAY_GET_REGISTRY = 1,
	REGISTRY_BIND = 0,
	PRESENTATION_DESTROY = 0,
	PRESENTATION_FEEDBACK = 1,
};

struct registry_listener {
	void (*global)(void *, void *, uint32_t, const char *, uint32_t);
	void (*global_remove)(void *, void *, uint32_t);
};

struct presentation_listener {
	void (*clock_id)(void *, void *, uint32_t);
};

struct feedback_listener {
	void (*sync_output)(void *, void *, void *);
	void (*presented)(void *, void *, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
			  uint32_t, uint32_t);
	void (*discarded)(void *, void *);
};

/* libwayland checks an argument's type only where it is given one. */
static const struct wayland_interface *const untyped[7];

static const struct wayland_message presentation_requests[] = {
	{ "destroy", "", untyped },
	{ "feedback", "on", untyped },
};

static const struct wayland_message presentation_events[] = {
	{ "clock_id", "u", untyped },
};

static const struct wayland_message feedback_events[] = {
	{ "sync_output", "o", untyped },
	{ "presented", "uuuuuuu", untyped },
	{ "discarded", "", untyped },
};

static const struct wayland_interface presentation_interface = {
	"wp_presentation", 1, 2, presentation_requests, 1, presentation_events,
};

static const struct wayland_interface feedback_interface = {
	"wp_presentation_feedback", 1, 0, NULL, 3, feedback_events,
};

#endif
