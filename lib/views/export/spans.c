// SPDX-License-Identifier: MIT
/*
 * A slice can be written only when its end and its effects are known, so events wait in a window
 * and leave it in the order in which they began. One that nests in its thread's stack goes on the
 * thread's track, and any other on a lane beside it. A span that is still open when it leaves
 * holds its place in the stack, and is written when it ends.
 */
#include "views/export/spans.h"

#include <stdlib.h>
#include <string.h>

#include "views/export/describe.h"
#include "trace/names.h"

#define WINDOW 65536
#define MAX_OPEN 65536
#define MAX_DEPTH 256 /* Perfetto drops what is deeper than 512 */
#define OPEN UINT64_MAX

/* The window outgrows the CPU's caches, so an item is fetched this many before it leaves. */
#define FETCH_AHEAD 16
#define CACHE_LINE 64

struct kept_event {
	struct ktr_event event;
	union ktr_payload payload;
};

struct item {
	uint64_t end_time; /* or OPEN */
	uint64_t serial;
	const char *note;
	bool instant;
	bool in_window;
	bool has_end;
	VECTOR(uint64_t) flows_out;
	uint64_t flows_in[2];
	size_t flows_in_count;
	struct kept_event begin, end;
};

struct level {
	uint64_t start, end;
	const struct item *unwritten; /* while the end is OPEN */
};

struct thread {
	const struct track *track;
	uint64_t last_start;
	VECTOR(struct level) stack;
};

struct spans {
	struct tracks *tracks;
	struct item *window[WINDOW];
	uint64_t serial;
	uint64_t flows;
	struct map open; /* by pair_key() */
	struct map causes; /* by span_key(), until they are written */
	struct map threads; /* by track */
	struct map known_threads; /* the same, by pid and tid, which spares finding the track */
	VECTOR(struct item *) spare;
};

static uint64_t span_key(const struct ktr_event *event, uint64_t span)
{
	return span ^ ktr_process(event) * 0x9e3779b97f4a7c15ULL;
}

/* Without an id, a begin and an end pair by thread and kind. */
static uint64_t pair_key(const struct ktr_event *event)
{
	return span_key(event, event->span ?: ~((uint64_t)event->tid << 8 | event->kind));
}

static void keep(struct kept_event *kept, const struct ktr_event *event)
{
	kept->event = *event;
	kept->event.payload = &kept->payload;
	if (event->payload_type)
		kept->payload = *event->payload;
}

static struct thread *thread_of(struct spans *spans, const struct item *item)
{
	const struct ktr_event *event = &item->begin.event;
	uint64_t key = (uint64_t)ktr_process(event) << 32 | event->tid;
	struct thread *thread = map_get(&spans->known_threads, key);
	const struct track *track;

	if (thread)
		return thread;
	track = tracks_thread(spans->tracks, ktr_process(event), event->tid);
	thread = map_get_or_add(&spans->threads, track->id, sizeof(*thread));
	thread->track = track;
	map_put(&spans->known_threads, key, thread);
	return thread;
}

static void free_thread(void *thread)
{
	free(((struct thread *)thread)->stack.items);
	free(thread);
}

static void write_beside(struct spans *spans, const struct ktr_event *event,
			 const struct slice *slice)
{
	char thread[KATRA_COMM_SIZE + 1], name[64];

	tracks_thread_name(spans->tracks, event->tid, thread);
	snprintf(name, sizeof(name), "%s %u (overlapping)", thread, event->tid);
	tracks_add_slice(spans->tracks, tracks_process(spans->tracks, ktr_process(event)), name,
			 slice);
}

/* @track is NULL for a slice that does not nest. */
static void write_slice(struct spans *spans, const struct item *item, const struct track *track)
{
	const struct ktr_event *event = &item->begin.event;
	struct arguments arguments;
	const struct slice slice = {
		.start = event->time,
		.duration = item->end_time - event->time,
		.instant = item->instant,
		.name = describe_name(spans->tracks->reader, event),
		.category = ktr_event_name(event->kind, event->call),
		.arguments = &arguments,
		.flows_out = item->flows_out.items,
		.flows_out_count = item->flows_out.count,
		.flows_in = item->flows_in,
		.flows_in_count = item->flows_in_count,
	};

	arguments.count = 0;
	describe_arguments(&arguments, spans->tracks->reader, event,
			   item->has_end ? &item->end.event : NULL);
	add_text(&arguments, "note", item->note);
	if (track)
		viewer_slice(spans->tracks->viewer, track, &slice);
	else
		write_beside(spans, event, &slice);
}

/* Frees @item. */
static void write_item(struct spans *spans, struct item *item, const struct track *track)
{
	const struct ktr_event *event = &item->begin.event;
	uint64_t key = span_key(event, event->span);

	if (viewer_shows(spans->tracks->viewer, event->time, item->end_time - event->time))
		write_slice(spans, item, track);
	if (map_get(&spans->causes, key) == item)
		map_remove(&spans->causes, key);
	free(item->flows_out.items);
	*vector_add(&spans->spare) = item;
}

static bool ends_elsewhere(const struct item *item)
{
	return item->has_end && item->end.event.tid != item->begin.event.tid;
}

static bool push(struct thread *thread, const struct item *item)
{
	struct level level = { item->begin.event.time, item->end_time,
			       item->end_time == OPEN ? item : NULL };
	const struct level *top;

	if (level.start < thread->last_start || ends_elsewhere(item))
		return false;
	thread->last_start = level.start;
	while (thread->stack.count &&
	       thread->stack.items[thread->stack.count - 1].end <= level.start)
		thread->stack.count--;
	top = thread->stack.count ? &thread->stack.items[thread->stack.count - 1] : NULL;
	/* Of two that start together, the viewers take the one written first for the outer. */
	if (top && (level.end > top->end || (top->unwritten && top->start == level.start)))
		return false;
	if (thread->stack.count == MAX_DEPTH)
		return false;
	*vector_add(&thread->stack) = level;
	return true;
}

static void leave_window(struct spans *spans, struct item *item)
{
	struct thread *thread = thread_of(spans, item);
	bool nests = item->instant || push(thread, item);

	item->in_window = false;
	if (item->end_time != OPEN)
		write_item(spans, item, nests ? thread->track : NULL);
}

/* For a span that left the window open: whether it still nests, now that it has ended. */
static bool close_level(struct thread *thread, const struct item *item)
{
	struct level *levels = thread->stack.items;
	size_t at = 0, count = thread->stack.count;

	while (at < count && levels[at].unwritten != item)
		at++;
	if (at == count)
		return false;
	if (ends_elsewhere(item) || (at + 1 < count && levels[at + 1].unwritten)) {
		memmove(&levels[at], &levels[at + 1],
			(--thread->stack.count - at) * sizeof(*levels));
		return false;
	}
	levels[at].end = item->end_time;
	levels[at].unwritten = NULL;
	return true;
}

/* @end is NULL for a span that is cut off at @time. */
static void close_item(struct spans *spans, struct item *item, const struct ktr_event *end,
		       uint64_t time)
{
	map_remove(&spans->open, pair_key(&item->begin.event));
	item->end_time = MAX(time, item->begin.event.time);
	item->has_end = end;
	if (end)
		keep(&item->end, end);
	else
		item->note = "its end was not recorded";
	if (!item->in_window) {
		struct thread *thread = thread_of(spans, item);

		write_item(spans, item, close_level(thread, item) ? thread->track : NULL);
	}
}

size_t spans_link_causes(struct spans *spans, const struct ktr_event *event, uint64_t time,
			 uint64_t flows[2])
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(event->causes); i++) {
		struct item *cause = event->causes[i] ? map_get(&spans->causes,
								span_key(event, event->causes[i])) :
							NULL;

		/* One that is open may be written after its effect, and a tie loses the flow. */
		if (cause && cause->begin.event.time + (cause->end_time == OPEN) <= time)
			*vector_add(&cause->flows_out) = flows[count++] = ++spans->flows;
	}
	return count;
}

static struct item *new_item(struct spans *spans)
{
	struct item *item;

	if (!spans->spare.count)
		return xcalloc(1, sizeof(*item));
	item = spans->spare.items[--spans->spare.count];
	memset(item, 0, offsetof(struct item, begin));
	return item;
}

/*
 * First an item, and when that has had time to come, its place among the causes. Unless this is
 * inlined, gcc finds that it has no effect, and drops the call.
 */
static ALWAYS_INLINE void fetch_ahead(const struct spans *spans)
{
	const struct item *far = spans->window[(spans->serial + FETCH_AHEAD) % WINDOW];
	const struct item *near = spans->window[(spans->serial + FETCH_AHEAD / 2) % WINDOW];

	for (size_t at = 0; far && at < sizeof(*far); at += CACHE_LINE)
		__builtin_prefetch((const char *)far + at);
	if (near)
		map_prefetch(&spans->causes, span_key(&near->begin.event, near->begin.event.span));
}

static struct item *add_item(struct spans *spans, const struct ktr_event *event, bool instant)
{
	struct item **slot = &spans->window[spans->serial % WINDOW];
	struct item *item = new_item(spans);
	uint64_t key = span_key(event, event->span);
	const struct item *namesake;

	fetch_ahead(spans);
	keep(&item->begin, event);
	item->begin.event.time = ktr_begin_time(event);
	item->instant = instant;
	item->end_time = instant ? event->time : OPEN;
	item->serial = spans->serial++;
	item->in_window = true;
	item->flows_in_count = spans_link_causes(spans, event, event->time, item->flows_in);
	map_prefetch(&spans->causes, key);
	if (*slot)
		leave_window(spans, *slot);
	*slot = item;
	/* An instant may carry the id of the span that it belongs to. */
	namesake = map_get(&spans->causes, key);
	if (event->span && (!instant || !namesake || namesake->instant))
		map_put(&spans->causes, key, item);
	return item;
}

static void add_begin(struct spans *spans, const struct ktr_event *event)
{
	struct item *earlier = map_get(&spans->open, pair_key(event));

	if (earlier)
		close_item(spans, earlier, NULL, event->time);
	if (spans->open.count < MAX_OPEN)
		map_put(&spans->open, pair_key(event), add_item(spans, event, false));
	else
		add_item(spans, event, true)->note =
			"the begin of a span, while too many were open";
}

static void add_end(struct spans *spans, const struct ktr_event *event)
{
	struct item *item = map_get(&spans->open, pair_key(event));

	if (!item) {
		add_item(spans, event, true)->note =
			"the end of a span whose begin was not recorded";
		return;
	}
	/* A flow reaches a slice at its start, which is too early for what made it end. */
	if (event->causes[0] && event->causes[0] != item->begin.event.causes[0])
		add_item(spans, event, true)->note = "the end of a span";
	close_item(spans, item, event, event->time);
}

struct spans *spans_new(struct tracks *tracks)
{
	struct spans *spans = xcalloc(1, sizeof(*spans));

	spans->tracks = tracks;
	return spans;
}

void spans_add(struct spans *spans, const struct ktr_event *event)
{
	if (event->phase == KATRA_PHASE_BEGIN)
		add_begin(spans, event);
	else if (event->phase == KATRA_PHASE_END)
		add_end(spans, event);
	else
		add_item(spans, event, true);
}

static int latest_first(const void *left, const void *right)
{
	return ORDER((*(struct item *const *)right)->serial, (*(struct item *const *)left)->serial);
}

void spans_finish(struct spans *spans, uint64_t time)
{
	VECTOR(struct item *) open = {};

	for (uint64_t serial = spans->serial; serial < spans->serial + WINDOW; serial++) {
		if (spans->window[serial % WINDOW])
			leave_window(spans, spans->window[serial % WINDOW]);
	}
	map_for_each(&spans->open, slot)
		*vector_add(&open) = slot->value;
	vector_sort(&open, latest_first);
	for (size_t i = 0; i < open.count; i++)
		close_item(spans, open.items[i], NULL, time);
	free(open.items);
	for (size_t i = 0; i < spans->spare.count; i++)
		free(spans->spare.items[i]);
	free(spans->spare.items);
	map_clear(&spans->known_threads, NULL);
	map_clear(&spans->open, NULL);
	map_clear(&spans->causes, NULL);
	map_clear(&spans->threads, free_thread);
	free(spans);
}
