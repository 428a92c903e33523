// SPDX-License-Identifier: MIT
#include "views/cut/past.h"

#include "analysis/timeline/calls.h"

#define SPANS_MAX 32
#define THREADS_MAX 65536
#define SEARCHED_THREADS_MAX 1024

struct thread {
	uint32_t tid, pid;
	bool app;
	bool off_cpu;
	struct katra_switch_payload left; /* how it left its CPU */
	uint64_t left_ns;
	VECTOR(struct saved) spans;
};

static void remove_span(struct thread *thread, size_t index)
{
	struct saved *at = &thread->spans.items[index];

	saved_free(at);
	memmove(at, at + 1, (--thread->spans.count - index) * sizeof(*at));
}

static void free_thread(void *value)
{
	struct thread *thread = value;

	if (!thread)
		return;
	while (thread->spans.count)
		remove_span(thread, thread->spans.count - 1);
	free(thread->spans.items);
	free(thread);
}

static struct thread *thread_of(struct past *past, const struct ktr_event *event)
{
	struct thread *thread = map_get(&past->threads, event->tid);

	if (!thread) {
		if (past->threads.count == THREADS_MAX)
			map_clear(&past->threads, free_thread);
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = event->tid;
		map_put(&past->threads, event->tid, thread);
	}
	thread->pid = event->pid;
	return thread;
}

static void begin_span(struct past *past, const struct ktr_event *event)
{
	struct thread *thread = thread_of(past, event);

	thread->app = thread->app || begins_own_call(event);
	if (thread->spans.count == SPANS_MAX)
		remove_span(thread, 0);
	*vector_add(&thread->spans) = save_event(past->reader, event);
}

static bool end_own_span(struct thread *thread, const struct ktr_event *event)
{
	for (size_t i = thread->spans.count; i--;) {
		const struct ktr_event *begin = &thread->spans.items[i].event;

		if (begin->span == event->span && begin->kind == event->kind) {
			remove_span(thread, i);
			return true;
		}
	}
	return false;
}

static void end_span(struct past *past, const struct ktr_event *event)
{
	if (end_own_span(thread_of(past, event), event) ||
	    past->threads.count > SEARCHED_THREADS_MAX)
		return;
	map_for_each(&past->threads, slot) {
		struct thread *other = slot->value;

		if (other->pid == event->pid && end_own_span(other, event))
			return;
	}
}

static void end_wait(struct past *past, uint32_t tid)
{
	struct thread *thread = map_get(&past->threads, tid);

	if (thread)
		thread->off_cpu = false;
}

static void note_switch(struct past *past, const struct ktr_event *event,
			const struct katra_switch_payload *change)
{
	struct thread *thread;

	end_wait(past, change->next_tid);
	if (!(change->flags & KATRA_SWITCH_PREV_TARGET))
		return;
	if (change->state == KATRA_STATE_DEAD || change->state == KATRA_STATE_ZOMBIE) {
		free_thread(map_remove(&past->threads, event->tid));
		return;
	}
	thread = thread_of(past, event);
	thread->off_cpu = change->state != KATRA_STATE_UNSEEN;
	thread->left = *change;
	thread->left.next_tid = KATRA_TID_IDLE;
	thread->left.minor_faults = 0;
	thread->left.flags &= ~KATRA_SWITCH_NEXT_TARGET;
	thread->left_ns = event->time;
}

static void note_gap(struct past *past, unsigned int lane, uint64_t end)
{
	if (lane != KATRA_LANE_KERNEL)
		past->spans_since = MAX(past->spans_since, end);
	if (lane != KATRA_LANE_USER)
		past->states_since = MAX(past->states_since, end);
}

static void note_loss(struct past *past, uint64_t time, const struct katra_loss_payload *loss)
{
	if (loss->reason == KATRA_LOSS_UNTRACKED)
		return;
	note_gap(past, loss->lane, time + MIN(loss->duration_ns, UINT64_MAX - time));
	past->lost += loss->lane == KATRA_LANE_KERNEL ? 0 : loss->count;
}

static void note_system_event(struct past *past, const struct ktr_event *event)
{
	const union ktr_payload *payload = event->payload;

	if (event->payload_type == KATRA_PAYLOAD_SWITCH) {
		note_switch(past, event, &payload->as_switch);
	} else if (event->payload_type == KATRA_PAYLOAD_WAKEUP) {
		end_wait(past, payload->as_wakeup.woken_tid);
	} else if (event->payload_type == KATRA_PAYLOAD_LOSS) {
		note_loss(past, event->time, &payload->as_loss);
	} else if (event->kind == KATRA_KIND_TASK_FORK) {
		free_thread(map_remove(&past->threads, event->tid));
	} else if (event->kind == KATRA_KIND_PAUSE || event->kind == KATRA_KIND_RESUME) {
		past->paused = event->kind == KATRA_KIND_PAUSE;
		note_gap(past, KATRA_LANE_ALL, event->time);
	} else if (event->kind == KATRA_KIND_CLOCK_EPOCH) {
		note_gap(past, KATRA_LANE_ALL, event->time);
	}
}

void past_event(struct past *past, const struct ktr_event *event)
{
	if (event->phase == KATRA_PHASE_BEGIN)
		begin_span(past, event);
	else if (event->phase == KATRA_PHASE_END)
		end_span(past, event);
	else if (event->origin != KTR_FROM_USER)
		note_system_event(past, event);
	else if (event->payload_type == KATRA_PAYLOAD_PRESENT)
		thread_of(past, event)->app = true;
	objects_event(&past->objects, past->reader, event);
}

bool past_is_app(const struct past *past, uint32_t tid)
{
	const struct thread *thread = map_get(&past->threads, tid);

	return thread && thread->app;
}

static int by_tid(const void *left, const void *right)
{
	const struct thread *const *a = left, *const *b = right;

	return ORDER((*a)->tid, (*b)->tid);
}

/* Sorted, so that the same cut always gives the same file. The list ends with NULL. */
static struct thread **list_threads(const struct past *past)
{
	struct thread **threads = xcalloc(past->threads.count + 1, sizeof(void *));
	size_t count = 0;

	map_for_each(&past->threads, slot)
		threads[count++] = slot->value;
	qsort(threads, count, sizeof(void *), by_tid);
	return threads;
}

void past_open_spans(struct past *past, saved_visitor *visit, void *context)
{
	struct thread **threads = list_threads(past);

	for (struct thread **at = threads; *at; at++)
		for (size_t i = 0; i < (*at)->spans.count; i++)
			if ((*at)->spans.items[i].event.time >= past->spans_since)
				visit(context, &(*at)->spans.items[i]);
	free(threads);
}

static struct saved statement(uint8_t origin, uint8_t kind, uint8_t payload_type)
{
	return (struct saved){ .event = { .cpu = KTR_NO_CPU,
					  .origin = origin,
					  .kind = kind,
					  .payload_type = payload_type } };
}

static void repeat_loss(struct katra_loss_payload loss, saved_visitor *visit, void *context)
{
	struct saved saved = statement(KTR_FROM_RECORDER, KATRA_KIND_LOST, KATRA_PAYLOAD_LOSS);

	saved.payload.as_loss = loss;
	visit(context, &saved);
}

void past_states(struct past *past, uint64_t time, saved_visitor *visit, void *context)
{
	struct thread **threads = list_threads(past);
	struct saved saved = statement(KTR_FROM_KERNEL, KATRA_KIND_PAUSE, KATRA_PAYLOAD_NONE);

	if (past->paused)
		visit(context, &saved);
	if (past->spans_since > time)
		repeat_loss(
			(struct katra_loss_payload){ 0, past->spans_since - time, KATRA_LANE_USER },
			visit, context);
	if (past->states_since > time)
		repeat_loss((struct katra_loss_payload){ 0, past->states_since - time,
							 KATRA_LANE_KERNEL },
			    visit, context);
	/* The objects may be incomplete; this reason leaves the threads' states alone. */
	if (past->lost && past->objects.processes.count)
		repeat_loss((struct katra_loss_payload){ past->lost, 0, KATRA_LANE_USER,
							 KATRA_LOSS_UNTRACKED },
			    visit, context);
	objects_visit(&past->objects, visit, context);
	objects_free(&past->objects);
	for (struct thread **at = threads; *at; at++) {
		saved = statement(KTR_FROM_KERNEL, KATRA_KIND_CONTEXT_SWITCH, KATRA_PAYLOAD_SWITCH);
		saved.event.tid = (*at)->tid;
		saved.payload.as_switch = (*at)->left;
		if ((*at)->off_cpu && (*at)->left_ns >= past->states_since)
			visit(context, &saved);
	}
	free(threads);
}

void past_free(struct past *past)
{
	map_clear(&past->threads, free_thread);
}
