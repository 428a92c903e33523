/* SPDX-License-Identifier: MIT */
/*
 * The one rule for what ends a frame. A frame runs from one present of a swapchain to its next. An
 * OpenGL window counts as a swapchain, and so do a program's own frame marks.
 */
#ifndef KATRA_TRACE_FRAME_H
#define KATRA_TRACE_FRAME_H

#include "trace/event.h"
#include "util/map.h"

enum frame_source {
	FRAME_SOURCE_NONE,
	FRAME_SOURCE_MARKS,
	FRAME_SOURCE_VULKAN,
	FRAME_SOURCE_OPENGL,
};

const char *frame_source_name(enum frame_source source);

static inline enum frame_source frame_source_of_kind(unsigned int kind)
{
	switch (kind) {
	case KATRA_KIND_PRESENT:
		return FRAME_SOURCE_MARKS;
	case KATRA_KIND_VK_PRESENT:
		return FRAME_SOURCE_VULKAN;
	case KATRA_KIND_GL_PRESENT:
		return FRAME_SOURCE_OPENGL;
	default:
		return FRAME_SOURCE_NONE;
	}
}

/* FRAME_SOURCE_NONE unless @event is a present. Of a present that is a span, the begin counts. */
static inline enum frame_source frame_source_of(const struct ktr_event *event)
{
	return event->phase == KATRA_PHASE_END ? FRAME_SOURCE_NONE :
						 frame_source_of_kind(event->kind);
}

/* Whether the frame that @present ends may have waited for a refresh. Marks do not tell. */
static inline bool frame_may_refresh(const struct ktr_event *present)
{
	const struct katra_present_payload *payload = KTR_PAYLOAD(present, PRESENT, present);

	return present->kind == KATRA_KIND_PRESENT || !payload ||
	       payload->present_mode == KATRA_PRESENT_VSYNC;
}

/* Whether a frame splitter needs the events of this kind. */
static inline bool frame_kind_matters(unsigned int kind)
{
	return frame_source_of_kind(kind) || kind == KATRA_KIND_PAUSE ||
	       kind == KATRA_KIND_RESUME || kind == KATRA_KIND_CLOCK_EPOCH ||
	       kind == KATRA_KIND_LOST;
}

/* A swapchain, as of its last present. */
struct presenter {
	uint64_t id;
	uint32_t pid;
	enum frame_source source;
	bool open; /* a frame is under way: no pause or change of clock has come since */
	uint64_t presents;
	uint64_t number;
	uint64_t presented_ns;
	void *user; /* the caller's own; NULL at first */
};

#define PRESENTERS_MAX 32

/* Splits a stream of events into frames. It is ready when zeroed. */
struct frame_splitter {
	struct presenter presenters[PRESENTERS_MAX]; /* oldest first */
	size_t count;
	uint64_t presents;
	uint64_t skipped; /* frames across a pause, a change of clock or lost presents */
	bool paused;
	uint64_t whole_since; /* presents may be missing before this time */
	struct map api_processes; /* those that have presented through Vulkan or OpenGL */

	/*
	 * Optional. Tells of a swapchain that is no longer followed: it was the stalest of too
	 * many, the splitter is finishing, or it is @superseded marks.
	 */
	void (*on_drop)(void *context, const struct presenter *presenter, bool superseded);
	void *context;
};

/* What a present meant. */
struct frame_end {
	struct presenter *presenter; /* valid until the next event */
	bool whole; /* it ends a frame, which began at start_ns and has presenter->number */
	uint64_t start_ns;
};

/*
 * Returns whether @event is a present that counts, and then fills in @end. Once a process presents
 * through Vulkan or OpenGL, its marks do not count: they are the same frames.
 */
bool frame_splitter_feed(struct frame_splitter *splitter, const struct ktr_event *event,
			 struct frame_end *end);

/*
 * The swapchain that presented last, if its frame is still under way. Only it can have frozen: a
 * launcher's window, or one that the game has replaced, falls silent while another goes on.
 */
struct presenter *frame_splitter_last(const struct frame_splitter *splitter);

/* Drops every swapchain, and frees all but the counts. */
void frame_splitter_finish(struct frame_splitter *splitter);

#endif
