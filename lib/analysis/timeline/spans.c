// SPDX-License-Identifier: MIT
#include "analysis/timeline/spans.h"

#include <string.h>

/* A driver maps GPU memory by an mmap of its device. */
static bool is_part_of(const struct scope *inner, const struct scope *outer)
{
	return outer->role == ROLE_SUBPROCESS ||
	       (inner->role == ROLE_FILE && outer->role == ROLE_SEARCH) ||
	       (inner->kind == KATRA_KIND_MEMORY_MAP && outer->role && outer->role != ROLE_FILE);
}

static void update_scopes(struct thread *thread)
{
	struct interval *now = &thread->now;

	now->owner = (struct scope){ 0 };
	now->call = (struct scope){ 0 };
	now->zone = 0;
	for (unsigned int i = 0; i < thread->depth; i++) {
		const struct scope *scope = &thread->spans[i].scope;

		if (scope->role == ROLE_ZONE)
			now->zone = scope->key;
		if (scope->role >= ROLE_CALL)
			now->call = *scope;
		if (scope->role > ROLE_CALL && !is_part_of(scope, &now->owner))
			now->owner = *scope;
	}
}

static void remove_span(struct thread *thread, unsigned int index)
{
	if (index < --thread->depth)
		memmove(&thread->spans[index], &thread->spans[index + 1],
			(thread->depth - index) * sizeof(thread->spans[0]));
}

/* Gives @key to the finished intervals since @start whose owner has this role and no key. */
static void name_owner(struct timeline *timeline, const struct thread *thread, uint64_t start,
		       enum role role, uint64_t key)
{
	for (struct interval *interval = timeline_interval(timeline, thread->now.prev);
	     interval && interval->start >= start && spend(&timeline->budget, 1);
	     interval = timeline_interval(timeline, interval->prev))
		if (interval->owner.role == role && !interval->owner.key)
			interval->owner.key = key;
}

/* Windows' read has only a handle. The libc call inside it has the file's name. */
static void name_outer_reads(struct timeline *timeline, struct thread *thread, uint64_t file)
{
	for (unsigned int i = 0; i < thread->depth; i++) {
		struct open_span *span = &thread->spans[i];

		if (span->scope.role == ROLE_FILE && !span->scope.key) {
			span->scope.key = file;
			name_owner(timeline, thread, span->start, ROLE_FILE, file);
		}
	}
}

void spans_begin(struct timeline *timeline, const struct ktr_event *event)
{
	struct scope scope = scope_of(&timeline->syscalls, event);
	struct thread *thread;

	if (scope.role == ROLE_NONE)
		return;
	thread = timeline_split(timeline, event);
	if (thread->depth == OPEN_SPANS)
		remove_span(thread, 0);
	if (unlikely(thread->now.owner.role == ROLE_FILE) && scope.role == ROLE_FILE && scope.key)
		name_outer_reads(timeline, thread, scope.key);
	thread->spans[thread->depth++] = (struct open_span){ event->span, event->time, scope };
	if (event->kind == KATRA_KIND_SYNC_WAIT && !thread->now.thread.watched)
		timeline_note_finish(timeline, thread);
	if (event->kind == KATRA_KIND_SYNC_WAIT)
		thread->holder =
			event->resource.domain == KATRA_DOMAIN_THREAD ? event->resource.id : 0;
	if (!thread->now.thread.own_calls && scope_is_own_call(&scope))
		thread->now.thread.own_calls = true;
	update_scopes(thread);
}

static int find_span(const struct thread *thread, const struct ktr_event *event)
{
	int i = (int)thread->depth - 1;

	while (i >= 0 &&
	       (thread->spans[i].id != event->span || thread->spans[i].scope.kind != event->kind))
		i--;
	return i;
}

static inline struct ended_span end_span(struct timeline *timeline, struct thread *thread,
					 int index, uint64_t time)
{
	const struct open_span *span = &thread->spans[index];
	struct ended_span ended = { span->scope, excess(time, span->start) };

	if (ended.duration >= LONG_JOB_NS &&
	    (span->scope.role == ROLE_ZONE || span->scope.role > ROLE_CALL))
		timeline_note_finish(timeline, thread);
	remove_span(thread, index);
	update_scopes(thread);
	return ended;
}

static bool end_elsewhere(struct timeline *timeline, const struct ktr_event *event,
			  struct ended_span *ended)
{
	if (!spend(&timeline->budget, timeline->threads.size))
		return false;
	map_for_each(&timeline->threads, slot) {
		struct thread *thread = slot->value;
		int index = thread->now.pid == event->pid ? find_span(thread, event) : -1;

		if (index >= 0) {
			*ended = end_span(timeline, thread, index, event->time);
			return true;
		}
	}
	return false;
}

/* A compile that ends without a begin has run since before the last gap. */
static void mend_compile(struct timeline *timeline, const struct thread *thread, struct scope scope)
{
	scope.key = 0;
	scope.variant = UINT8_MAX;
	for (struct interval *interval = timeline_interval(timeline, thread->now.prev);
	     interval && interval->end > timeline->spans_since && !interval->spans_mended;
	     interval = timeline_interval(timeline, interval->prev)) {
		interval->spans_mended = true;
		if (!interval->owner.role)
			interval->owner = scope;
	}
}

bool spans_end(struct timeline *timeline, const struct ktr_event *event, struct ended_span *ended)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	int index = find_span(thread, event);

	if (index < 0 && scope_of(&timeline->syscalls, event).role == ROLE_NONE)
		return false;
	if (index < 0 && end_elsewhere(timeline, event, ended))
		return true;
	timeline_split(timeline, event);
	/* Coming upon a loss, that forgets the thread's spans. */
	if (index >= 0 && thread->depth) {
		/* Which command a child ran may be known only once it has ended. */
		if (unlikely(event->payload_type == KATRA_PAYLOAD_CALLS))
			name_owner(timeline, thread, thread->spans[index].start, ROLE_SUBPROCESS,
				   event->payload->as_calls.object);
		*ended = end_span(timeline, thread, index, event->time);
		return true;
	}
	if (event->kind == KATRA_KIND_VK_PIPELINE_CREATE)
		mend_compile(timeline, thread, scope_of(&timeline->syscalls, event));
	return false;
}

uint64_t spans_present(struct timeline *timeline, const struct ktr_event *event)
{
	struct thread *thread = timeline_split(timeline, event);

	/* A call that is open across a present does not hold its thread, or has lost its end. */
	for (unsigned int i = 0; i < thread->depth; i++) {
		struct scope *scope = &thread->spans[i].scope;

		if (scope->role > ROLE_CALL && scope->role != ROLE_PRESENT)
			scope->role = ROLE_QUIET;
	}
	thread->now.thread.own_calls = true;
	timeline->presented = event->time;
	timeline->polled_frames |= thread->now.thread.polled;
	update_scopes(thread);
	return thread->now.prev;
}
