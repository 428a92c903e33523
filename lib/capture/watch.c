// SPDX-License-Identifier: MIT
#include "capture/watch.h"

#include <stdio.h>

#include "trace/reader.h"

/* NULL for the marks of a process that presents through Vulkan too: they are the same frames. */
static struct watched_swapchain *find_swapchain(struct watch *watch, const struct ktr_event *event,
						uint32_t pid)
{
	struct watched_swapchain *found = NULL, *stalest = watch->swapchains;
	bool vulkan = event->kind == KATRA_KIND_VK_PRESENT;

	for (size_t i = 0; i < WATCHED_SWAPCHAINS; i++) {
		struct watched_swapchain *each = &watch->swapchains[i];

		if (each->pid == pid && each->vulkan && !vulkan)
			return NULL;
		if (each->pid == pid && each->vulkan == vulkan && each->id == event->resource.id)
			found = each;
		if (each->presented_ns < stalest->presented_ns)
			stalest = each;
	}
	if (found)
		return found;
	*stalest = (struct watched_swapchain){ event->resource.id, pid, vulkan };
	return stalest;
}

static void see_present(struct watch *watch, const struct ktr_event *event)
{
	const struct katra_present_payload *present = KTR_PAYLOAD(event, PRESENT, present);
	const struct ktr_thread *thread = ktr_writer_thread(watch->writer, event->tid);
	uint32_t pid = thread && thread->pid ? thread->pid : event->tid;
	struct watched_swapchain *swapchain = find_swapchain(watch, event, pid);
	uint64_t start;
	bool whole;

	if (!swapchain)
		return;
	start = swapchain->presented_ns;
	/* Two presents with lost ones between them would look like a hitch. */
	whole = start > watch->break_ns && (start >= watch->loss_end_ns ||
					    (present && present->frame == swapchain->frame + 1));
	if (whole && watch->hitch_ns && event->time >= start + watch->hitch_ns &&
	    !watch->hitch_end_ns) {
		watch->hitch_end_ns = event->time;
		watch->hitch_duration_ns = event->time - start;
	}
	swapchain->presented_ns = MAX(start, event->time);
	swapchain->frame = present ? present->frame : 0;
	if (!thread || !(thread->flags & KATRA_TASK_FOREIGN_NS))
		watch->presenter = pid;
}

static void see(void *context, const struct ktr_event *event)
{
	const struct katra_task_payload *task = KTR_PAYLOAD(event, TASK, task);
	const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);
	struct watch *watch = context;

	switch (event->kind) {
	case KATRA_KIND_PRESENT:
	case KATRA_KIND_VK_PRESENT:
		if (event->phase != KATRA_PHASE_END && !watch->paused)
			see_present(watch, event);
		break;
	case KATRA_KIND_PAUSE:
	case KATRA_KIND_RESUME:
		watch->paused = event->kind == KATRA_KIND_PAUSE;
		watch->break_ns = event->time;
		break;
	case KATRA_KIND_CLOCK_EPOCH:
		watch->break_ns = event->time;
		break;
	case KATRA_KIND_LOST:
		if (loss && event->origin == KTR_FROM_RECORDER)
			watch->loss_end_ns =
				MAX(watch->loss_end_ns, event->time + loss->duration_ns);
		break;
	case KATRA_KIND_TASK_EXIT:
		if (task && task->flags & KATRA_TASK_CRASHED)
			watch->crashed = task->pid;
		break;
	}
}

void watch_start(struct watch *watch, struct drain *drain, uint64_t hitch_ns)
{
	static const uint8_t kinds[] = { KATRA_KIND_PRESENT, KATRA_KIND_VK_PRESENT,
					 KATRA_KIND_PAUSE, KATRA_KIND_RESUME,
					 KATRA_KIND_TASK_EXIT };

	*watch = (struct watch){ .hitch_ns = hitch_ns, .writer = drain->writer };
	drain->observer = see;
	drain->observer_context = watch;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		drain->observed[kinds[i]] = true;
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
