// SPDX-License-Identifier: MIT
#include "trace/frame.h"

#include <string.h>

#include "util/macros.h"

#define PROCESSES_MAX 4096

const char *frame_source_name(enum frame_source source)
{
	static const char *const names[] = { "none", "marks", "vulkan", "opengl" };

	return names[source];
}

static void drop(struct frame_splitter *splitter, size_t index, bool superseded)
{
	struct presenter *presenter = &splitter->presenters[index];

	if (splitter->on_drop)
		splitter->on_drop(splitter->context, presenter, superseded);
	if (superseded)
		splitter->presents -= presenter->presents;
	memmove(presenter, presenter + 1, (--splitter->count - index) * sizeof(*presenter));
}

static void supersede_marks(struct frame_splitter *splitter, uint32_t pid)
{
	for (size_t i = splitter->count; i--;)
		if (splitter->presenters[i].pid == pid &&
		    splitter->presenters[i].source == FRAME_SOURCE_MARKS)
			drop(splitter, i, true);
	if (splitter->api_processes.count == PROCESSES_MAX)
		map_clear(&splitter->api_processes, NULL);
	map_put(&splitter->api_processes, pid, splitter);
}

static struct presenter *find_presenter(struct frame_splitter *splitter,
					const struct ktr_event *event, enum frame_source source)
{
	struct presenter *presenters = splitter->presenters;
	bool has_api = map_get(&splitter->api_processes, event->pid);
	size_t stalest = 0;

	if (has_api && source == FRAME_SOURCE_MARKS)
		return NULL;
	if (!has_api && source != FRAME_SOURCE_MARKS)
		supersede_marks(splitter, event->pid);
	for (size_t i = 0; i < splitter->count; i++) {
		if (presenters[i].id == event->resource.id && presenters[i].pid == event->pid &&
		    presenters[i].source == source)
			return &presenters[i];
		if (presenters[i].presented_ns < presenters[stalest].presented_ns)
			stalest = i;
	}
	if (splitter->count == PRESENTERS_MAX)
		drop(splitter, stalest, false);
	presenters[splitter->count] =
		(struct presenter){ event->resource.id, event->pid, source, .number = UINT64_MAX };
	return &presenters[splitter->count++];
}

static void note_present(struct frame_splitter *splitter, const struct ktr_event *event,
			 struct frame_end *end)
{
	const struct katra_present_payload *present = KTR_PAYLOAD(event, PRESENT, present);
	struct presenter *presenter = end->presenter;
	bool numbered = present && (!presenter->open || present->frame > presenter->number);
	uint64_t number = numbered ? present->frame : presenter->number + 1;
	/* Two presents with lost ones between them would look like a hitch. */
	bool may_skip = presenter->presented_ns < splitter->whole_since &&
			(!numbered || number != presenter->number + 1);

	end->start_ns = presenter->presented_ns;
	end->whole = presenter->open && !may_skip && event->time > end->start_ns;
	splitter->skipped += presenter->open && may_skip;
	splitter->presents++;
	presenter->presents++;
	presenter->open = true;
	presenter->number = number;
	presenter->presented_ns = MAX(end->start_ns, event->time);
}

static void note_break(struct frame_splitter *splitter, const struct ktr_event *event)
{
	if (event->kind != KATRA_KIND_CLOCK_EPOCH)
		splitter->paused = event->kind == KATRA_KIND_PAUSE;
	for (size_t i = 0; i < splitter->count; i++) {
		splitter->skipped += splitter->presenters[i].open;
		splitter->presenters[i].open = false;
	}
}

static void note_loss(struct frame_splitter *splitter, const struct ktr_event *event)
{
	const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);

	if (loss && event->origin != KTR_FROM_USER && loss->lane != KATRA_LANE_KERNEL &&
	    loss->reason != KATRA_LOSS_UNTRACKED && loss->reason != KATRA_LOSS_SKIMMED)
		splitter->whole_since =
			MAX(splitter->whole_since, add_capped(event->time, loss->duration_ns));
}

bool frame_splitter_feed(struct frame_splitter *splitter, const struct ktr_event *event,
			 struct frame_end *end)
{
	enum frame_source source = frame_source_of(event);

	if (event->kind == KATRA_KIND_LOST)
		note_loss(splitter, event);
	else if (frame_kind_matters(event->kind) && !frame_source_of_kind(event->kind))
		note_break(splitter, event);
	if (!source || splitter->paused)
		return false;
	end->presenter = find_presenter(splitter, event, source);
	if (end->presenter)
		note_present(splitter, event, end);
	return end->presenter;
}

struct presenter *frame_splitter_last(const struct frame_splitter *splitter)
{
	const struct presenter *last = NULL;

	for (size_t i = 0; i < splitter->count; i++)
		if (!last || splitter->presenters[i].presented_ns >= last->presented_ns)
			last = &splitter->presenters[i];
	if (!last || !last->open || last->presented_ns < splitter->whole_since)
		return NULL;
	return (struct presenter *)last;
}

void frame_splitter_finish(struct frame_splitter *splitter)
{
	while (splitter->count)
		drop(splitter, 0, false);
	map_clear(&splitter->api_processes, NULL);
}
