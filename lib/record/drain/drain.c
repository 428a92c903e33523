// SPDX-License-Identifier: MIT
#include "record/drain/drain.h"

#include <stdlib.h>
#include <unistd.h>

#include "trace/context.h"
#include "util/alloc.h"
#include "util/clock.h"

/*
 * A record can appear a little after its timestamp. One that takes longer than this is kept, with
 * the time of the record before it. That is still a moment at which its thread was writing it.
 */
#define MARGIN_NS NS_PER_MS

/* How far ahead of the recorder's clock another CPU's may seem to be, in ticks. */
#define SKEW_TICKS (1U << 24)

/*
 * For how long records wait for a stack: opening a game's libraries on a busy disk takes seconds.
 * Fills are in 1024ths of a lane. At the first the unwinder is woken, and at the second overtaken.
 */
#define HOLD_NS (5 * NS_PER_S)
#define URGENT_FILL 16
#define HOLD_FILL 128
#define OVERTAKE_FILL 512 /* the observer's events are worth more than a stack */
#define LAST_HOLD_NS (10 * NS_PER_S)
#define HOLD_POLL_US 500

/* An observer that is further behind is resting, and has not seen that records have come. */
#define OBSERVER_LAG_NS (30 * NS_PER_MS)

#define SUSPEND_NS (10 * NS_PER_MS)
#define PUBLISH_BYTES (256U << 10)

/* In this order, a delay between the two reads cannot pass for a suspend. */
static uint64_t time_suspended(void)
{
	uint64_t boot = clock_ns(CLOCK_BOOTTIME);

	return boot - monotonic_ns();
}

static void add_lanes(struct drain *drain, const struct ring *ring, enum ktr_origin origin)
{
	for (uint32_t i = 0; i < ring->nr_lanes; i++) {
		drain->lanes[drain->nr_lanes++] = (struct lane){
			.size = ring->lanes[i].size,
			.source = KTR_SOURCE(i < ring->nr_cpus ? i : KTR_NO_CPU, origin),
			.data = ring->base + ring->lanes[i].data_offset,
			.shared_head = ring_head(ring, i),
			.shared_tail = ring_tail(ring, i),
		};
	}
}

void drain_init(struct drain *drain, struct session *session, struct ktr_writer *writer)
{
	size_t count = session->user.nr_lanes + session->kernel_ring.nr_lanes;
	struct katra_clock_pair pair;
	uint64_t first = time_suspended(), second = time_suspended();

	*drain = (struct drain){
		.session = session,
		.writer = writer,
		.lanes = xcalloc(count, sizeof(*drain->lanes)),
		.heap = xcalloc(count, sizeof(struct lane *)),
		.stacks = stacks_new(session, writer),
		.suspended_ns = MAX((int64_t)first, (int64_t)second),
	};
	drain->observed[KATRA_KIND_TASK_NAME] = session->observer;
	drain->observed[KATRA_KIND_PAUSE] = session->observer;
	drain->observed[KATRA_KIND_RESUME] = session->observer;
	add_lanes(drain, &session->kernel_ring, KTR_FROM_KERNEL);
	add_lanes(drain, &session->user, KTR_FROM_USER);
	session->ops->read_clock(session, &pair);
	timebase_reset(&drain->timebase, &pair);
}

void drain_free(struct drain *drain)
{
	stacks_free(drain->stacks);
	free(drain->lanes);
	free(drain->heap);
}

static struct ktr_event own_event(const struct drain *drain, enum katra_kind kind)
{
	return (struct ktr_event){
		.time = drain_time(drain),
		.cpu = KTR_NO_CPU,
		.origin = KTR_FROM_RECORDER,
		.kind = kind,
	};
}

static void write_own(struct drain *drain, const struct ktr_event *event)
{
	ktr_write_event(drain->writer, event);
	if (drain->listener)
		drain->listener(drain->listener_context, event);
}

void drain_note(struct drain *drain, enum katra_kind kind)
{
	struct ktr_event event = own_event(drain, kind);

	write_own(drain, &event);
}

void drain_note_of(struct drain *drain, enum katra_kind kind, uint32_t tid,
		   const union ktr_payload *payload)
{
	struct ktr_event event = own_event(drain, kind);

	event.tid = tid;
	event.payload_type = KATRA_PAYLOAD_RAW;
	event.payload = payload;
	write_own(drain, &event);
}

void drain_note_with(struct drain *drain, enum katra_kind kind, enum katra_payload_type type,
		     const union ktr_payload *payload)
{
	struct ktr_event event = own_event(drain, kind);

	event.payload_type = type;
	event.payload = payload;
	write_own(drain, &event);
}

void drain_note_named(struct drain *drain, enum katra_kind kind, uint32_t tid, const char *name,
		      int64_t value)
{
	union ktr_payload payload = { .as_named = { katra_hash(name, strlen(name)), value } };
	struct ktr_event event = own_event(drain, kind);

	ktr_write_string(drain->writer, payload.as_named.key, name);
	event.tid = tid;
	event.payload_type = KATRA_PAYLOAD_NAMED;
	event.payload = &payload;
	write_own(drain, &event);
}

void drain_note_loss(struct drain *drain, uint32_t source, enum katra_loss_reason reason,
		     uint64_t count, uint64_t until_ns)
{
	struct ktr_event event = own_event(drain, KATRA_KIND_LOST);
	union ktr_payload payload = { .as_loss = {
					      .count = count,
					      .duration_ns = MAX(until_ns, event.time) - event.time,
					      .lane = source >> 16 == KTR_FROM_KERNEL ?
							      KATRA_LANE_KERNEL :
							      KATRA_LANE_USER,
					      .reason = reason,
				      } };

	if (!count)
		return;
	drain->loss_reasons |= 1U << reason;
	event.cpu = (uint16_t)source;
	event.payload_type = KATRA_PAYLOAD_LOSS;
	event.payload = &payload;
	write_own(drain, &event);
}

/* A kind of its own: a lost event makes its interval unknown, and a lost stack does not. */
static void note_lost_stacks(struct drain *drain, enum katra_loss_reason reason, uint64_t count,
			     uint64_t until_ns)
{
	struct ktr_event event = own_event(drain, KATRA_KIND_STACKS_LOST);
	union ktr_payload payload = { .as_loss = { count, excess(until_ns, event.time),
						   KATRA_LANE_STACK, reason } };

	if (!count)
		return;
	drain->stacks_lost += count;
	event.payload_type = KATRA_PAYLOAD_LOSS;
	event.payload = &payload;
	write_own(drain, &event);
}

static void collect_stacks(struct drain *drain, bool urgent)
{
	struct stacks_news news;

	if (!drain->stacks)
		return;
	news = stacks_collect(drain->stacks, session_now(drain->session) + SKEW_TICKS, urgent);
	drain->stack_fill = news.fill;
	drain->busy |= stacks_next(drain->stacks) != UINT64_MAX;
	if (news.dropped)
		note_lost_stacks(drain, KATRA_LOSS_FULL, news.dropped, monotonic_ns());
}

/* Losses go in before the records of the interval that they touch. */
static void refresh_lanes(struct drain *drain)
{
	drain->fill = 0;
	drain->busy = false;
	for (size_t i = 0; i < drain->nr_lanes; i++) {
		struct lane *lane = &drain->lanes[i];
		uint64_t dropped = lane_refresh(lane);

		if (dropped)
			drain_note_loss(drain, lane->source,
					lane->size ? KATRA_LOSS_FULL : KATRA_LOSS_OFFLINE, dropped,
					monotonic_ns());
		drain->busy |= lane->head != lane->tail;
		if (lane->size)
			drain->fill =
				MAX(drain->fill, 1024ULL * (lane->head - lane->tail) / lane->size);
	}
}

static void note_damage(struct drain *drain, struct lane *lane)
{
	if (lane->damaged)
		drain_note_loss(drain, lane->source, KATRA_LOSS_DAMAGED, lane->damaged,
				monotonic_ns());
	lane->damaged = 0;
}

static void publish_tails(struct drain *drain)
{
	for (size_t i = 0; i < drain->nr_lanes; i++)
		lane_publish(&drain->lanes[i]);
}

static inline void sift_down(struct lane **heap, size_t count, size_t at)
{
	struct lane *lane = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
		if (lane->time <= heap[child]->time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = lane;
}

static size_t build_heap(struct drain *drain, uint64_t latest)
{
	size_t count = 0;

	for (size_t i = 0; i < drain->nr_lanes; i++) {
		if (lane_peek(&drain->lanes[i], latest))
			drain->heap[count++] = &drain->lanes[i];
		note_damage(drain, &drain->lanes[i]);
	}
	for (size_t i = count / 2; i--;)
		sift_down(drain->heap, count, i);
	return count;
}

/* Without the module, only the programs' own events tell who takes part, and when they pause. */
static void inform_observer(struct drain *drain, const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);

	if (event->kind == KATRA_KIND_PAUSE || event->kind == KATRA_KIND_RESUME)
		drain->paused = event->kind == KATRA_KIND_PAUSE;
	else if (event->kind == KATRA_KIND_TASK_NAME && task)
		drain->session->observer_ops->meet(drain->session->observer, task->pid,
						   task->flags & KATRA_TASK_FOREIGN_NS);
}

static void observe(struct drain *drain, const struct ktr_entry *entry)
{
	struct ktr_event event = ktr_entry_event(entry);

	if (drain->session->observer && event.origin == KTR_FROM_USER)
		inform_observer(drain, &event);
	if (drain->listener)
		drain->listener(drain->listener_context, &event);
}

/* The observer does not know exactly when a pause begins, so its events are left out here. */
static bool is_muted(const struct drain *drain, const struct lane *lane)
{
	return unlikely(drain->paused) && lane->source >> 16 == KTR_FROM_KERNEL &&
	       KATRA_WORD_PAYLOAD(lane->word) != KATRA_PAYLOAD_STRING;
}

/* A thread that starts during a pause still needs its name afterwards. */
static void take_muted(struct drain *drain, struct lane *lane)
{
	struct ktr_entry entry = { .source = lane->source };
	struct ktr_thread thread;
	struct ktr_event event;

	lane_take(lane, &entry.record);
	event = ktr_entry_event(&entry);
	if (event.payload_type != KATRA_PAYLOAD_TASK)
		return;
	thread = ktr_thread_of(event.tid, &event.payload->as_task);
	ktr_write_thread(drain->writer, &thread);
}

static void write_entry(struct drain *drain, struct ktr_entry *entry, uint64_t limit_ns)
{
	struct katra_record *header = &entry->record.header;

	header->time = MIN(timebase_ns(&drain->timebase, header->time), limit_ns);
	drain->kinds[KATRA_WORD_KIND(header->word)]++;
	ktr_write_batch(drain->writer, entry, 1);
}

/* Takes the record that lane_peek() found. */
static NOINLINE void take_one(struct drain *drain, struct lane *lane, uint64_t limit_ns)
{
	struct ktr_entry entry; /* too large to clear for each record */

	if (is_muted(drain, lane)) {
		take_muted(drain, lane);
		return;
	}
	entry.source = lane->source;
	lane_take(lane, &entry.record);
	write_entry(drain, &entry, limit_ns);
	if (drain->observed[KATRA_WORD_KIND(lane->word)])
		observe(drain, &entry);
}

/* Takes the stacks before @time, adds those given up to *@late, and returns the next one's time. */
static NOINLINE uint64_t take_stacks(struct drain *drain, uint64_t time, uint64_t limit_ns,
				     uint64_t *late)
{
	struct ktr_entry entry;
	uint64_t next;

	while ((next = stacks_next(drain->stacks)) < time)
		if (unlikely(drain->paused))
			stacks_skip(drain->stacks);
		else if (stacks_take(drain->stacks, &entry))
			write_entry(drain, &entry, limit_ns);
		else
			++*late;
	return next;
}

/* Takes the records up to @watermark. None gets a time after @limit_ns. */
static void merge(struct drain *drain, uint64_t watermark, uint64_t latest, uint64_t limit_ns)
{
	struct ktr_run run = { .clock = drain->timebase.line,
			       .stops = drain->observed,
			       .kinds = drain->kinds };
	uint64_t next_stack = stacks_next(drain->stacks), late = 0;
	size_t count = build_heap(drain, latest), unpublished = 0;
	struct lane **heap = drain->heap;

	watermark = MIN(watermark, latest);
	while (count && heap[0]->time <= watermark) {
		struct lane *lane = heap[0];
		size_t taken = 0;

		if (unlikely(next_stack < lane->time))
			next_stack = take_stacks(drain, lane->time, limit_ns, &late);
		run.until = MIN(watermark, next_stack);
		for (size_t child = 1; child < MIN(count, 3); child++)
			run.until = MIN(run.until, heap[child]->time);
		lane_offer(lane, &run);
		if (likely(!drain->paused && limit_ns == UINT64_MAX))
			taken = ktr_write_run(drain->writer, &run);
		lane->tail += taken;
		if (unlikely(!taken))
			take_one(drain, lane, limit_ns);
		if (!lane_peek(lane, latest))
			heap[0] = heap[--count];
		if (count > 1)
			sift_down(heap, count, 0);
		if (unlikely(lane->damaged))
			note_damage(drain, lane);
		unpublished += taken ?: KATRA_RECORD_MAX;
		if (unlikely(unpublished >= PUBLISH_BYTES)) {
			publish_tails(drain);
			unpublished = 0;
		}
	}
	take_stacks(drain, watermark, limit_ns, &late);
	publish_tails(drain);
	note_lost_stacks(drain, KATRA_LOSS_LATE, late, 0);
}

/* Waits up to @most_ns for the stacks so far. While a lane is filling, its records come first. */
static void await_stacks(struct drain *drain, uint64_t most_ns, bool lanes_grow)
{
	uint64_t deadline = monotonic_ns() + most_ns;

	while (stacks_pending(drain->stacks) != UINT64_MAX && monotonic_ns() < deadline &&
	       !(lanes_grow && drain->fill >= HOLD_FILL)) {
		usleep(HOLD_POLL_US);
		refresh_lanes(drain);
	}
}

void drain_await_stacks(struct drain *drain)
{
	collect_stacks(drain, true);
	await_stacks(drain, LAST_HOLD_NS, false);
}

static uint64_t held_back(const struct drain *drain, uint64_t watermark)
{
	uint64_t pending = stacks_pending(drain->stacks);

	if (pending >= watermark || drain->fill >= HOLD_FILL)
		return watermark;
	return MAX(pending, timebase_watermark(&drain->timebase, HOLD_NS));
}

/* The observer writes some milliseconds late. Once it is overtaken, the threads' states are stale.
 */
static uint64_t held_for_observer(struct drain *drain, uint64_t watermark, uint64_t complete)
{
	union ktr_payload payload = { .as_loss = { .lane = KATRA_LANE_KERNEL,
						   .reason = KATRA_LOSS_LATE } };
	struct ktr_event gap = own_event(drain, KATRA_KIND_LOST);

	if (complete != drain->complete) {
		drain->complete = complete;
		drain->moved_ns = drain->timebase.last.monotonic_ns;
	}
	if (complete >= watermark)
		return watermark;
	if (drain->fill >= URGENT_FILL ||
	    (drain->busy && complete < timebase_watermark(&drain->timebase, OBSERVER_LAG_NS)))
		drain->session->observer_ops->hurry(drain->session->observer);
	if (drain->fill < OVERTAKE_FILL &&
	    drain->timebase.last.monotonic_ns < drain->moved_ns + HOLD_NS)
		return MAX(complete, drain->timebase.line.anchor);
	payload.as_loss.duration_ns = timebase_ns(&drain->timebase, watermark) - gap.time;
	gap.payload_type = KATRA_PAYLOAD_LOSS;
	gap.payload = &payload;
	write_own(drain, &gap);
	return watermark;
}

static bool was_suspended(struct drain *drain)
{
	uint64_t suspended = time_suspended();

	if ((int64_t)(suspended - drain->suspended_ns) < (int64_t)SUSPEND_NS)
		return false;
	drain->suspended_ns = suspended;
	return true;
}

void drain_pass(struct drain *drain, bool all)
{
	struct timebase *timebase = &drain->timebase;
	struct katra_clock_pair pair;
	struct observer *observer = drain->session->observer;
	uint64_t watermark, latest, complete;

	if (observer && all)
		drain->session->observer_ops->catch_up(observer, false);
	complete = observer ? drain->session->observer_ops->complete_until(observer) : UINT64_MAX;
	/* The clock is read before the heads, so whatever is earlier than it has been committed. */
	drain->session->ops->read_clock(drain->session, &pair);
	counter_fence();
	refresh_lanes(drain);
	collect_stacks(drain, all || drain->fill >= URGENT_FILL);
	if (all)
		await_stacks(drain, HOLD_NS, true);
	latest = session_now(drain->session) + SKEW_TICKS;

	if (was_suspended(drain) || !timebase_update(timebase, &pair)) {
		/* Records from either side of the break look alike: all end the epoch. */
		merge(drain, UINT64_MAX, UINT64_MAX, pair.monotonic_ns);
		timebase_reset(timebase, &pair);
		drain_note(drain, KATRA_KIND_CLOCK_EPOCH);
		return;
	}
	watermark = timebase_watermark(timebase, all ? 0 : MARGIN_NS);
	if (!all)
		watermark = held_for_observer(drain, held_back(drain, watermark), complete);
	merge(drain, all ? latest : watermark, latest, UINT64_MAX);
	timebase_advance(timebase, watermark);
}
