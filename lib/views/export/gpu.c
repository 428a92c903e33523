// SPDX-License-Identifier: MIT
#include "views/export/gpu.h"

#include <inttypes.h>

#include "views/export/describe.h"

#define RINGS_MAX 4096

static void add_slice(struct tracks *tracks, const struct ktr_event *event, const char *group,
		      const char *lanes, struct slice slice)
{
	struct arguments arguments = {};

	describe_arguments(&arguments, tracks->reader, event, NULL);
	if (event->tid != KATRA_TID_IDLE && event->tid != KATRA_TID_OTHER)
		add_number(&arguments, "tid", ARGUMENT_UNSIGNED, event->tid);
	slice.category = describe_name(tracks->reader, event);
	slice.arguments = &arguments;
	tracks_add_slice(tracks, tracks_group(tracks, group), lanes, &slice);
}

static size_t device_number(struct gpu_tracks *gpu, uint32_t id)
{
	size_t *number;

	if (gpu->devices.count == RINGS_MAX)
		return RINGS_MAX;
	number = map_get_or_add(&gpu->devices, id, sizeof(*number));
	*number = *number ?: gpu->devices.count;
	return *number;
}

/* The slice is the job's time at the head of its ring. Its arguments tell how long it waited. */
static void add_job(struct gpu_tracks *gpu, struct tracks *tracks, const struct ktr_event *event)
{
	const struct katra_job_payload *job = &event->payload->as_job;
	char name[KATRA_COMM_SIZE + 8] = "unknown", lanes[64];
	uint64_t *ring_free, start;

	if (gpu->rings.count == RINGS_MAX)
		map_clear(&gpu->rings, free);
	ring_free = map_get_or_add(&gpu->rings, job->ring_id, sizeof(*ring_free));
	start = MAX(excess(event->time, job->on_ring_ns), *ring_free);
	*ring_free = event->time;
	if (event->tid == KATRA_TID_OTHER)
		snprintf(name, sizeof(name), "another user");
	else if (event->tid != KATRA_TID_IDLE)
		tracks_thread_name(tracks,
				   ktr_thread(tracks->reader, event->pid) ? event->pid : event->tid,
				   name);
	snprintf(lanes, sizeof(lanes), "GPU %zu %.32s", device_number(gpu, job->device_id),
		 ktr_string(tracks->reader, job->ring) ?: "ring");
	add_slice(tracks, event, "GPU", lanes,
		  (struct slice){ .start = start, .duration = event->time - start, .name = name });
}

static void add_move(struct tracks *tracks, const struct ktr_event *event)
{
	const struct katra_raw_move *move = &event->payload->raw.move;
	const char *name = move->from == move->to	 ? "within video memory" :
			   move->to == KATRA_PLACE_VIDEO ? "into video memory" :
							   "out of video memory";

	add_slice(tracks, event, "GPU", "Buffers moved",
		  (struct slice){ .start = event->time, .instant = true, .name = name });
}

static void add_vblank(struct tracks *tracks, const struct ktr_event *event)
{
	const struct katra_raw_vblank *vblank = &event->payload->raw.vblank;
	uint64_t time = event->time - vblank->age_ns;
	char lanes[48];

	if (MAX(time, event->time) - MIN(time, event->time) > NS_PER_S)
		time = event->time;
	snprintf(lanes, sizeof(lanes), "CRTC %llu", vblank->crtc);
	add_slice(tracks, event, "Display", lanes,
		  (struct slice){ .start = MAX(time, ktr_summary(tracks->reader)->start_ns),
				  .instant = true,
				  .name = "vblank" });
}

static void add_client(struct tracks *tracks, const struct ktr_event *event)
{
	const struct katra_client_payload *client = &event->payload->as_client;
	const char *program = ktr_string(tracks->reader, client->program) ?: "process";
	const struct track *group = tracks_group(tracks, "GPU");
	char name[64];

	snprintf(name, sizeof(name), "%.15s %u video memory", program, client->pid);
	tracks_add_value(tracks, group, name, UNIT_BYTES, event->time, client->video_kib * 1024LL);
	if (!client->period_ns)
		return;
	snprintf(name, sizeof(name), "%.15s %u busy", program, client->pid);
	tracks_add_value(
		tracks, group, name, UNIT_PERCENT,
		MAX(excess(event->time, client->period_ns), ktr_summary(tracks->reader)->start_ns),
		(int64_t)MIN(100.0 * (double)client->busy_ns / (double)client->period_ns, 100));
}

bool export_gpu_event(struct gpu_tracks *gpu, struct tracks *tracks, const struct ktr_event *event)
{
	if (event->origin == KTR_FROM_USER)
		return false;
	if (event->kind == KATRA_KIND_GPU_JOB && event->payload_type == KATRA_PAYLOAD_JOB)
		add_job(gpu, tracks, event);
	else if (event->kind == KATRA_KIND_GPU_MOVE && event->payload_type == KATRA_PAYLOAD_RAW)
		add_move(tracks, event);
	else if (event->kind == KATRA_KIND_VBLANK && event->payload_type == KATRA_PAYLOAD_RAW)
		add_vblank(tracks, event);
	else if (event->kind == KATRA_KIND_GPU_CLIENT &&
		 event->payload_type == KATRA_PAYLOAD_CLIENT)
		add_client(tracks, event);
	else
		return false;
	return true;
}

void gpu_tracks_free(struct gpu_tracks *gpu)
{
	map_clear(&gpu->rings, free);
	map_clear(&gpu->devices, free);
}

void export_display(struct tracks *tracks, const struct frame *frame, const char *name)
{
	uint64_t presented = frame->start_ns + frame->duration_ns;
	bool dropped = frame->fate == FRAME_DROPPED;
	char text[48];

	if (frame->fate == FRAME_UNSEEN)
		return;
	snprintf(text, sizeof(text), "Frame %" PRIu64 " %s", frame->number,
		 dropped ? "dropped" : "until shown");
	tracks_add_slice(tracks, tracks_process(tracks, frame->pid), name,
			 &(struct slice){ .start = presented,
					  .duration = excess(frame->shown_ns, presented),
					  .instant = dropped,
					  .name = text,
					  .category = "display",
					  .colour = frame->still_ns ? "bad" : "good" });
}
