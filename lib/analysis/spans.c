// SPDX-License-Identifier: MIT
/* Keeps each thread's open spans, and copies what they mean into its stints. */
#include <string.h>

#include "analysis/timeline.h"

static void update_scopes(struct thread *thread)
{
	struct stint *now = &thread->now;

	now->owner = (struct scope){ 0 };
	now->call = (struct scope){ 0 };
	now->zone = 0;
	for (unsigned int i = 0; i < thread->depth; i++) {
		const struct scope *scope = &thread->spans[i].scope;

		if (scope->role == ROLE_ZONE)
			now->zone = scope->key;
		if (scope->role >= ROLE_CALL)
			now->call = *scope;
		if (scope->role > ROLE_CALL)
			now->owner = *scope;
	}
}

static void remove_span(struct thread *thread, unsigned int index)
{
	if (index < --thread->depth)
		memmove(&thread->spans[index], &thread->spans[index + 1],
			(thread->depth - index) * sizeof(thread->spans[0]));
}

/* A driver's threads call libc too, but never Vulkan, Direct3D or libkatra. */
static bool is_app_call(const struct scope *scope)
{
	return scope->kind != KATRA_KIND_SYNC_WAIT && scope->kind != KATRA_KIND_SLEEP &&
	       scope->kind != KATRA_KIND_MEMORY_MAP && scope->kind != KATRA_KIND_MEMORY_UNMAP &&
	       scope->kind != KATRA_KIND_DMA_FENCE_WAIT && scope->kind != KATRA_KIND_FILE_CLOSE &&
	       scope->kind != KATRA_KIND_FILE_READ && scope->role != ROLE_QUIET &&
	       scope->role < ROLE_FILE;
}

bool begins_app_call(const struct ktr_event *begin)
{
	static const struct timeline blank;
	struct scope scope = scope_of(&blank, begin);

	return scope.role != ROLE_NONE && is_app_call(&scope);
}

void timeline_begin(struct timeline *timeline, const struct ktr_event *event)
{
	struct scope scope = scope_of(timeline, event);
	struct thread *thread;

	if (scope.role == ROLE_NONE)
		return;
	thread = timeline_split(timeline, event);
	if (thread->depth == OPEN_SPANS)
		remove_span(thread, 0);
	thread->spans[thread->depth++] = (struct open_span){ event->span, event->time, scope };
	if (is_app_call(&scope))
		thread->now.flags |= IS_APP;
	if (scope.kind == KATRA_KIND_SERVER_CALL)
		relay_request(&timeline->relay, event->tid);
	else if (scope.kind == KATRA_KIND_SYNC_WAIT && scope.variant == KATRA_SYNC_EVENT)
		relay_wait_begin(timeline, thread);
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

static void end_span(struct timeline *timeline, struct thread *thread, int index, uint64_t time)
{
	const struct open_span *span = &thread->spans[index];
	uint64_t duration = excess(time, span->start);

	calls_add(timeline, &span->scope, duration);
	if (span->scope.role == ROLE_COMPILE || span->scope.role == ROLE_FILE)
		timeline_note_errand(timeline, thread->now.tid, time, duration);
	remove_span(thread, index);
	update_scopes(thread);
}

static bool end_elsewhere(struct timeline *timeline, const struct ktr_event *event)
{
	if (!spend(&timeline->credit, timeline->threads.size))
		return false;
	map_for_each(&timeline->threads, slot) {
		struct thread *thread = slot->value;
		int index = thread->now.pid == event->pid ? find_span(thread, event) : -1;

		if (index >= 0) {
			end_span(timeline, thread, index, event->time);
			return true;
		}
	}
	return false;
}

/* A compile that ends without a begin has run since before the last gap. */
static void mend_compile(struct timeline *timeline, const struct thread *thread, struct scope scope)
{
	scope.key = 0;
	scope.variant = scope.kind == KATRA_KIND_D3D12 ? scope.variant : UINT8_MAX;
	for (struct stint *stint = timeline_stint(timeline, thread->now.prev);
	     stint && stint->end > timeline->spans_since && !(stint->flags & SPANS_MENDED);
	     stint = timeline_stint(timeline, stint->prev)) {
		stint->flags |= SPANS_MENDED;
		if (!stint->owner.role)
			stint->owner = scope;
	}
}

void timeline_end(struct timeline *timeline, const struct ktr_event *event)
{
	struct thread *thread = timeline_thread(timeline, event->tid);
	int index;

	if (find_span(thread, event) < 0 &&
	    (scope_of(timeline, event).role == ROLE_NONE || end_elsewhere(timeline, event)))
		return;
	timeline_split(timeline, event);
	if (event->kind == KATRA_KIND_SERVER_CALL)
		relay_answer(&timeline->relay, event->tid);
	else if (event->kind == KATRA_KIND_SYNC_WAIT)
		relay_wait_end(timeline, thread, event);
	index = find_span(thread, event);
	if (index >= 0)
		end_span(timeline, thread, index, event->time);
	else if (event->kind == KATRA_KIND_VK_PIPELINE_CREATE)
		mend_compile(timeline, thread, scope_of(timeline, event));
}

uint64_t timeline_present(struct timeline *timeline, const struct ktr_event *event)
{
	struct thread *thread = timeline_split(timeline, event);

	/* A call that is open across a present does not hold its thread, or has lost its end. */
	for (unsigned int i = 0; i < thread->depth; i++) {
		struct scope *scope = &thread->spans[i].scope;

		if (scope->role > ROLE_CALL && scope->role != ROLE_PRESENT)
			scope->role = ROLE_QUIET;
	}
	thread->now.flags |= IS_APP;
	thread->timeout = 0;
	update_scopes(thread);
	return thread->now.prev;
}

/* A pipeline gets its debug name just after it was made, so only the last few are kept. */
void timeline_note_pipeline(struct timeline *timeline, const struct ktr_event *event)
{
	const struct katra_vulkan_payload *made = KTR_PAYLOAD(event, VULKAN, vulkan);
	const struct katra_named_payload *name = KTR_PAYLOAD(event, NAMED, named);

	if (event->resource.domain != KATRA_DOMAIN_PIPELINE)
		return;
	if (made)
		timeline->pipelines[timeline->pipeline_count++ % RECENT] =
			(struct pipeline){ event->resource.id, made->b,	   0,
					   event->time,	       event->pid, event->tid };
	for (int i = 0; name && i < RECENT; i++)
		if (timeline->pipelines[i].id == event->resource.id &&
		    timeline->pipelines[i].pid == event->pid)
			timeline->pipelines[i].name = name->key;
}

/* Pipelines can share a hash, so it is the first that the thread made from then on. */
const char *timeline_pipeline_name(const struct timeline *timeline, const struct stint *compile)
{
	const struct pipeline *oldest = &timeline->pipelines[timeline->pipeline_count % RECENT];

	if (oldest->time > compile->start)
		return NULL;
	for (unsigned int i = 0; i < RECENT; i++) {
		const struct pipeline *made =
			&timeline->pipelines[(timeline->pipeline_count + i) % RECENT];

		if (made->tid == compile->tid && made->time > compile->start)
			return made->name && made->hash == compile->owner.key ?
				       ktr_string(timeline->reader, made->name) :
				       NULL;
	}
	return NULL;
}
