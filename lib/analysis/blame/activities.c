// SPDX-License-Identifier: MIT
#include "analysis/blame/activities.h"

#include <stdio.h>
#include <string.h>

#include "analysis/blame/storage.h"

static int by_length(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	if (a->duration_ns != b->duration_ns)
		return ORDER(b->duration_ns, a->duration_ns);
	return ORDER(a->start_ns, b->start_ns) ?: ORDER(a->tid, b->tid);
}

static int by_thread(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return ORDER(a->tid, b->tid) ?: ORDER(a->start_ns, b->start_ns);
}

static void keep_longest(struct hitch *hitch, size_t most)
{
	vector_sort(&hitch->activities, by_length);
	hitch->activities.count = MIN(hitch->activities.count, most);
}

static void name_file(const struct timeline *timeline, const struct interval *interval,
		      struct activity *activity)
{
	const char *path = interval->fault_start ? text_in(timeline, interval->fault_file) :
						   file_of(timeline, interval);
	size_t room = sizeof(activity->file) - sizeof("...");
	size_t cut = path ? excess(strlen(path), room) : 0;

	if (path)
		snprintf(activity->file, sizeof(activity->file), "%s%.*s", cut ? "..." : "",
			 (int)room, path + cut);
}

/* Without the kernel's word for it, the call tells. */
static bool is_waiting(const struct interval *interval)
{
	const struct scope *call = &interval->call;

	if (interval->state)
		return interval->state == THREAD_BLOCKED;
	return call->kind == KATRA_KIND_SYNC_WAIT || call->kind == KATRA_KIND_SLEEP ||
	       call->role == ROLE_SERVER || call->role == ROLE_GPU ||
	       (call->kind == KATRA_KIND_SLOW_CALL && call->role == ROLE_CALL);
}

static void add_activity(const struct timeline *timeline, const struct interval *interval,
			 uint64_t end, size_t most, struct hitch *hitch)
{
	uint64_t start = MAX(interval->start, hitch->frame.start_ns);
	const char *label = NULL;
	struct activity *activity;

	end = MIN(end, hitch->frame.start_ns + hitch->frame.duration_ns);
	if (start >= end || interval->wait.unborn || interval->copy ||
	    (!interval->state && !interval->call.role && !interval->zone))
		return;
	if (interval->fault_start && interval->state == THREAD_BLOCKED)
		label = "page fault";
	else if (interval->call.role)
		label = scope_name(timeline->dictionary, &interval->call);
	else if (interval->zone)
		label = dictionary_text(timeline->dictionary, interval->zone);
	else if (interval->state == THREAD_BLOCKED)
		label = syscalls[interval->wait.syscall].name;
	if (hitch->activities.count / 2 >= most)
		keep_longest(hitch, most);
	activity = vector_add(&hitch->activities);
	*activity = (struct activity){ start, end - start, interval->tid, interval->state };
	snprintf(activity->label, sizeof(activity->label), "%s", label ?: "");
	name_file(timeline, interval, activity);
	activity->waits = is_waiting(interval);
}

void gather_activities(struct timeline *timeline, const struct walked_frame *frame, size_t most,
		       struct hitch *hitch)
{
	uint64_t first = MAX(frame->first, excess(timeline->next, timeline->size));

	if (!spend(&timeline->budget, timeline->next - first + timeline->threads.size))
		return;
	for (uint64_t i = MAX(first, timeline->first); i < timeline->next; i++) {
		const struct interval *interval = timeline_interval(timeline, i);

		add_activity(timeline, interval, interval->end, most, hitch);
	}
	map_for_each(&timeline->threads, slot) {
		const struct thread *thread = slot->value;

		if (thread->now.start >= timeline->states_since)
			add_activity(timeline, &thread->now, UINT64_MAX, most, hitch);
	}
	keep_longest(hitch, most);
	vector_sort(&hitch->activities, by_thread);
}
