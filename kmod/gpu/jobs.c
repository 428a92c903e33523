// SPDX-License-Identifier: GPL-2.0
/*
 * The jobs of the DRM scheduler, which amdgpu, xe, nouveau and most ARM drivers use. A job is
 * queued by its submitter, handed to the hardware by a worker, and done in an interrupt. It makes
 * one record, at the end. In its entry, `time` is the first of these and `detail` the second.
 */
#include <drm/gpu_scheduler.h>

#include "gpu.h"

#define RING_NAME_MAX 32

static void remember(struct katra_session *session, const struct drm_sched_fence *fence,
		     struct katra_request *job)
{
	/* An entry that is replaced was that of a job which was killed before it ran. */
	if (katra_inflight_add(session->gpu->jobs, fence, job) == KATRA_INFLIGHT_EVICTED)
		atomic_add(job->of_target, &session->untracked);
}

static void note_queued(struct katra_session *session, const struct drm_sched_fence *fence)
{
	bool recording = READ_ONCE(session->recording);
	struct katra_task *entry = recording && in_task() ? katra_recorded(session, current) : NULL;
	struct katra_gpu *gpu = session->gpu;
	struct katra_request job = { .of_target = entry };

	if (entry && !READ_ONCE(gpu->used))
		WRITE_ONCE(gpu->used, true);
	if (!recording || !READ_ONCE(gpu->used)) {
		/* This job must not pass for a killed one that had the same address. */
		katra_inflight_take(gpu->jobs, fence, &job);
		return;
	}
	job.tid = katra_gpu_user(session, entry);
	job.time = katra_now(session);
	remember(session, fence, &job);
}

static void probe_queued(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	unsigned long flags;

	local_irq_save(flags);
	note_queued(data, job->s_fence);
	local_irq_restore(flags);
}

static struct katra_request recall(struct katra_session *session,
				   const struct drm_sched_fence *fence, u64 now)
{
	struct katra_request job = { .time = now, .tid = KATRA_TID_IDLE };

	katra_inflight_take(session->gpu->jobs, fence, &job);
	job.detail = job.detail ?: now;
	return job;
}

static void probe_run(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	struct katra_session *session = data;
	struct katra_request noted;
	unsigned long flags;

	if (!READ_ONCE(session->gpu->used))
		return;
	local_irq_save(flags);
	noted = recall(session, job->s_fence, katra_now(session));
	remember(session, job->s_fence, &noted);
	local_irq_restore(flags);
}

static u32 id_of(const struct katra_session *session, const void *address)
{
	return siphash_1u64((unsigned long)address, &session->gpu->secret);
}

/* The first releases of amdxdna name each ring "hwctx.PID.N", and the process may be anybody's. */
static const char *name_of(const struct drm_gpu_scheduler *ring)
{
	if (!ring->name || !*ring->name)
		return "ring";
	return str_has_prefix(ring->name, "hwctx.") ? "hwctx" : ring->name;
}

static void write_job(struct katra_session *session, const struct drm_gpu_scheduler *ring,
		      const struct katra_request *job, u64 now)
{
	struct katra_job_payload payload = {
		.latency_ns = katra_elapsed(session, job->time, now),
		.on_ring_ns = katra_elapsed(session, job->detail, now),
		.ring_id = id_of(session, ring),
		.device_id = id_of(session, ring->dev),
	};
	char name[RING_NAME_MAX];

	strscpy(name, name_of(ring), sizeof(name));
	payload.ring = katra_hash(name, strlen(name));
	katra_write_string(session, name, payload.ring);
	katra_write_at(session, now, KATRA_INSTANT_WORD(GPU_JOB, JOB, 0, sizeof(payload)), job->tid,
		       &payload);
}

static void probe_done(void *data, struct drm_sched_fence *fence)
{
	struct katra_session *session = data;
	struct katra_request job;
	unsigned long flags;
	u64 now;

	if (!READ_ONCE(session->gpu->used))
		return;
	local_irq_save(flags);
	now = katra_now(session);
	job = recall(session, fence, now);
	if (READ_ONCE(session->recording))
		write_job(session, fence->sched, &job, now);
	local_irq_restore(flags);
}

/* They were renamed in Linux 6.17, and kept their prototypes. */
#define JOB_PROBE(name, old_name, probe) \
	{ .names = { name, old_name }, .function = probe, .module = "gpu_sched" }

const struct katra_late_probe katra_job_queued =
	JOB_PROBE("drm_sched_job_queue", "drm_sched_job", probe_queued);
const struct katra_late_probe katra_job_run =
	JOB_PROBE("drm_sched_job_run", "drm_run_job", probe_run);
const struct katra_late_probe katra_job_done =
	JOB_PROBE("drm_sched_job_done", "drm_sched_process_job", probe_done);
