// SPDX-License-Identifier: MIT
#include "record/flight/watch.h"

#include <stdio.h>

#include "trace/reader.h"

static void see_frames(struct watch *watch, struct ktr_event event)
{
	const struct ktr_thread *thread = ktr_writer_thread(watch->writer, event.tid);
	struct frame_end end;

	event.pid = thread && thread->pid ? thread->pid : event.tid;
	if (!frame_splitter_feed(&watch->splitter, &event, &end))
		return;
	if (end.whole && watch->hitch_ns && event.time >= end.start_ns + watch->hitch_ns &&
	    !watch->hitch_end_ns) {
		watch->hitch_end_ns = event.time;
		watch->hitch_duration_ns = event.time - end.start_ns;
	}
	if (!thread || !(thread->flags & KATRA_TASK_FOREIGN_NS))
		watch->presenter = event.pid;
}

static void see(void *context, const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);
	struct watch *watch = context;

	if (frame_kind_matters(event->kind))
		see_frames(watch, *event);
	else if (event->kind == KATRA_KIND_TASK_EXIT && task && task->flags & KATRA_TASK_CRASHED)
		watch->crashed = task->pid;
}

void watch_start(struct watch *watch, struct drain *drain, uint64_t hitch_ns)
{
	*watch = (struct watch){ .hitch_ns = hitch_ns, .writer = drain->writer };
	drain->observer = see;
	drain->observer_context = watch;
	for (unsigned int kind = 0; kind < ARRAY_SIZE(drain->observed); kind++)
		drain->observed[kind] = frame_kind_matters(kind) || kind == KATRA_KIND_TASK_EXIT;
}

void watch_finish(struct watch *watch)
{
	frame_splitter_finish(&watch->splitter);
}

bool is_dumping_core(uint32_t pid)
{
	bool dumping = false;
	char text[256];
	FILE *status;

	snprintf(text, sizeof(text), "/proc/%u/status", pid);
	status = pid ? fopen(text, "re") : NULL;
	if (!status)
		return false;
	while (!dumping && fgets(text, sizeof(text), status))
		dumping = !strcmp(text, "CoreDumping:\t1\n");
	fclose(status);
	return dumping;
}
