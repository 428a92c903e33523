// SPDX-License-Identifier: GPL-2.0
/* No part of this source is ever reported as missing: its driver may yet be loaded. */
#include <linux/random.h>
#include <linux/slab.h>

#include "gpu.h"
#include "probes.h"

/* A job's end comes first, so that no job is noted whose end goes unseen. */
static const struct katra_late_probe *const probes[] = {
	&katra_job_done, &katra_job_run, &katra_job_queued,
	&katra_amdgpu_move, &katra_xe_move, &katra_vblank, NULL
};

static_assert(ARRAY_SIZE(probes) <= KATRA_LATE_PROBES);

/* Drivers submit from threads of their own, whose names say little: send the process's too. */
u32 katra_gpu_user(struct katra_session *session, const struct katra_task *entry)
{
	struct task_struct *leader;
	u32 tid;

	if (entry)
		return entry->tid;
	if (!in_task())
		return KATRA_TID_IDLE;
	tid = katra_bystander(session, current);
	if (tid == KATRA_TID_OTHER || !pid_alive(current))
		return tid;
	leader = READ_ONCE(current->group_leader);
	if (leader != current && !katra_targets_find(&session->targets, leader))
		katra_bystander(session, leader);
	return tid;
}

void katra_write_move(struct katra_session *session, enum katra_gpu_place from,
		      enum katra_gpu_place to)
{
	union katra_raw_view view = { .move = { .from = from, .to = to } };
	struct katra_task *entry;
	unsigned long flags;

	if (!READ_ONCE(session->recording))
		return;
	local_irq_save(flags);
	entry = in_task() ? katra_recorded(session, current) : NULL;
	if (entry || READ_ONCE(session->gpu->used))
		katra_write(session, KATRA_INSTANT_WORD(GPU_MOVE, RAW, 0, sizeof(view)),
			    katra_gpu_user(session, entry), &view);
	local_irq_restore(flags);
}

static void free_gpu(struct katra_session *session)
{
	kvfree(session->gpu->jobs);
	kfree(session->gpu);
}

static int start_gpu(struct katra_session *session)
{
	struct katra_gpu *gpu = kzalloc(sizeof(*gpu), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!gpu)
		return -ENOMEM;
	session->gpu = gpu;
	get_random_bytes(&gpu->secret, sizeof(gpu->secret));
	gpu->jobs = katra_inflight_new();
	ret = gpu->jobs ? katra_late_attach(&gpu->late, session, probes) : -ENOMEM;
	if (ret)
		free_gpu(session);
	return ret;
}

static void stop_gpu(struct katra_session *session)
{
	katra_late_detach(&session->gpu->late);
	free_gpu(session);
}

const struct katra_source katra_gpu_source = {
	.name = "gpu",
	.groups = KATRA_GROUP_GPU,
	.start = start_gpu,
	.stop = stop_gpu,
};
