// SPDX-License-Identifier: MIT
#include "analysis/gpu/log.h"

#include <stdio.h>

#include "analysis/gpu/rings.h"

#define RINGS_MAX 4096

/* A driver queues its copy right after it has told of the move. */
#define COPY_FOLLOWS_NS (20 * NS_PER_MS)

/* The item that an event belongs to is among this many of the latest. */
#define LOOK_BACK 16

/* Enough for a spell, whose every frame is compared with six others. */
#define BUDGET_PER_EVENT 256

bool gpu_log_wants(unsigned int kind)
{
	return (kind >= KATRA_KIND_GPU_JOB && kind <= KATRA_KIND_VK_SUBMIT_LABEL) ||
	       kind == KATRA_KIND_VK_QUEUE_SUBMIT || kind == KATRA_KIND_VK_GPU_WORK ||
	       heaps_want(kind);
}

static bool is_reported(const struct gpu_log *log, const struct ktr_event *event)
{
	return analysis_covers(log->options, event->time, 1);
}

static bool follows_move(const struct gpu_log *log, const struct gpu_job *job)
{
	const struct gpu_move *move;
	uint64_t budget = LOOK_BACK;

	for_each_recent_before(&log->moves, move, job->queued, &budget)
		if (move->tid == job->tid)
			return job->queued - move->time <= COPY_FOLLOWS_NS;
	return false;
}

static void add_job(struct gpu_log *log, const struct ktr_event *event,
		    const struct katra_job_payload *payload)
{
	enum ring_class class =
		ring_class_of(dictionary_text(log->timeline->dictionary, payload->ring));
	struct gpu_job *job = recent_add(&log->jobs, sizeof(*job), event->time);
	uint64_t *ring_free;

	if (log->rings.count == RINGS_MAX)
		map_clear(&log->rings, free);
	ring_free = map_get_or_add(&log->rings, payload->ring_id, sizeof(*ring_free));
	*job = (struct gpu_job){
		.time = event->time,
		.queued = excess(event->time, MAX(payload->latency_ns, payload->on_ring_ns)),
		.started = MAX(excess(event->time, payload->on_ring_ns), *ring_free),
		.ring_name = payload->ring,
		.ring = payload->ring_id,
		.device = payload->device_id,
		.tid = event->tid,
		.pid = event->tid == KATRA_TID_IDLE || event->tid == KATRA_TID_OTHER ?
			       event->tid :
			       ktr_process(event),
		.draws = class == RING_DRAWS,
	};
	job->moves = class == RING_COPIES && follows_move(log, job);
	*ring_free = event->time;
}

static void add_move(struct gpu_log *log, const struct ktr_event *event,
		     const struct katra_raw_move *payload)
{
	struct gpu_move *move = recent_add(&log->moves, sizeof(*move), event->time);

	move->tid = event->tid;
	move->evicts = payload->from == KATRA_PLACE_VIDEO && payload->to == KATRA_PLACE_SYSTEM;
	log->use->moves += is_reported(log, event);
	log->use->evictions += move->evicts && is_reported(log, event);
}

static void add_batch(struct gpu_log *log, const struct ktr_event *event,
		      const struct katra_vulkan_gpu_work *work)
{
	struct gpu_batch *batch = recent_add(&log->batches, sizeof(*batch), event->time);

	*batch =
		(struct gpu_batch){ event->time,      work->submit_ns,
				    work->start_ns,   add_capped(work->start_ns, work->duration_ns),
				    event->causes[0], ktr_process(event) };
}

static void add_submit(struct gpu_log *log, const struct ktr_event *event)
{
	struct gpu_submit *submit = recent_add(&log->submits, sizeof(*submit), event->time);

	submit->span = event->span;
	submit->zone = timeline_thread(log->timeline, event->tid)->now.zone;
	submit->tid = event->tid;
	submit->pid = ktr_process(event);
}

static void add_label(struct gpu_log *log, const struct ktr_event *event, uint64_t key)
{
	struct gpu_submit *submit;
	uint64_t budget = LOOK_BACK;
	size_t at = 0;

	for_each_recent_before(&log->submits, submit, event->time, &budget) {
		if (submit->tid != event->tid || submit->span != event->causes[0])
			continue;
		while (at < SUBMIT_LABELS && submit->labels[at] && submit->labels[at] != key)
			at++;
		if (at < SUBMIT_LABELS)
			submit->labels[at] = key;
		return;
	}
}

/* When there are too many, a newcomer takes the place of the one that has done least. */
static struct gpu_program *program_of(struct gpu_use *use,
				      const struct katra_client_payload *client)
{
	struct gpu_program *least = use->programs;

	for (size_t i = 0; i < use->program_count; i++) {
		if (use->programs[i].pid == client->pid &&
		    use->programs[i].device == client->device_id)
			return &use->programs[i];
		if (use->programs[i].busy_ns < least->busy_ns)
			least = &use->programs[i];
	}
	if (use->program_count < GPU_PROGRAMS_MAX)
		least = &use->programs[use->program_count++];
	else if (least->busy_ns >= client->busy_ns)
		return NULL;
	*least = (struct gpu_program){ client->pid, client->device_id };
	return least;
}

static void add_sample(struct gpu_log *log, const struct ktr_event *event,
		       const struct katra_client_payload *client)
{
	struct gpu_sample *sample = recent_add(&log->samples, sizeof(*sample), event->time);
	struct gpu_program *program = is_reported(log, event) ? program_of(log->use, client) : NULL;

	sample->use = *client;
	if (!program)
		return;
	snprintf(program->name, sizeof(program->name), "%s",
		 dictionary_text(log->timeline->dictionary, client->program) ?: "process");
	program->busy_ns = add_capped(program->busy_ns, client->busy_ns);
	program->video_bytes = MAX(program->video_bytes, client->video_kib * 1024ULL);
}

static void add_news(struct gpu_log *log, struct display_news news)
{
	*(struct display_news *)recent_add(&log->news, sizeof(news), news.time) = news;
}

static void kernel_event(struct gpu_log *log, const struct ktr_event *event)
{
	const struct katra_raw_vblank *vblank = KTR_VIEW(event, RAW, raw.vblank);

	if (event->kind == KATRA_KIND_GPU_JOB && event->payload_type == KATRA_PAYLOAD_JOB)
		add_job(log, event, &event->payload->as_job);
	else if (event->kind == KATRA_KIND_GPU_MOVE && event->payload_type == KATRA_PAYLOAD_RAW)
		add_move(log, event, &event->payload->raw.move);
	else if (event->kind == KATRA_KIND_VBLANK && vblank)
		add_news(log, (struct display_news){ event->time, event->time - vblank->age_ns,
						     vblank->crtc });
}

static void program_event(struct gpu_log *log, const struct ktr_event *event)
{
	const struct katra_shown_payload *shown = KTR_PAYLOAD(event, SHOWN, shown);

	if (event->kind == KATRA_KIND_VK_QUEUE_SUBMIT && event->phase == KATRA_PHASE_BEGIN)
		add_submit(log, event);
	else if (event->kind == KATRA_KIND_VK_SUBMIT_LABEL &&
		 event->payload_type == KATRA_PAYLOAD_NAMED)
		add_label(log, event, event->payload->as_named.key);
	else if (event->kind == KATRA_KIND_VK_GPU_WORK &&
		 event->payload_type == KATRA_PAYLOAD_VULKAN)
		add_batch(log, event, &event->payload->vulkan.gpu_work);
	else if (event->kind == KATRA_KIND_FRAME_SHOWN && shown && shown->shown_ns)
		add_news(log, (struct display_news){ event->time, shown->shown_ns, shown->frame,
						     ktr_process(event) });
	else if (heaps_want(event->kind))
		heaps_event(&log->heaps, event, is_reported(log, event) ? log->use : NULL);
}

void gpu_log_event(struct gpu_log *log, const struct ktr_event *event)
{
	*log->budget += BUDGET_PER_EVENT;
	if (event->origin == KTR_FROM_KERNEL)
		kernel_event(log, event);
	else if (event->origin == KTR_FROM_USER)
		program_event(log, event);
	else if (event->kind == KATRA_KIND_GPU_CLIENT &&
		 event->payload_type == KATRA_PAYLOAD_CLIENT)
		add_sample(log, event, &event->payload->as_client);
}

static int by_busy_time(const void *left, const void *right)
{
	const struct gpu_program *a = left, *b = right;

	return ORDER(b->busy_ns, a->busy_ns) ?:
		       ORDER(a->pid, b->pid) ?:
					       ORDER(a->device, b->device);
}

void gpu_log_finish(struct gpu_log *log)
{
	qsort(log->use->programs, log->use->program_count, sizeof(struct gpu_program),
	      by_busy_time);
	free(log->jobs.ring);
	free(log->batches.ring);
	free(log->submits.ring);
	free(log->moves.ring);
	free(log->samples.ring);
	free(log->news.ring);
	map_clear(&log->rings, free);
	heaps_free(&log->heaps);
}
