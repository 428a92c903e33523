/* SPDX-License-Identifier: GPL-2.0 */
/* The GPU's jobs, the moves of its memory, and the display's vblanks. */
#ifndef _KATRA_GPU_H
#define _KATRA_GPU_H

#include <linux/siphash.h>

#include "event.h"
#include "late.h"

struct katra_gpu {
	struct katra_late late;
	struct katra_inflight *jobs;	/* by their fences */
	siphash_key_t secret;		/* turns addresses into ids */
	bool used;			/* by a target. Until then, others' use touches none. */
};

extern const struct katra_late_probe katra_job_queued, katra_job_run, katra_job_done,
	katra_amdgpu_move, katra_xe_move, katra_vblank;

/* With interrupts off: the id under which the current task's use of the GPU appears. */
u32 katra_gpu_user(struct katra_session *session, const struct katra_task *entry);

/* In any context: the current task has the contents of a buffer copied. */
void katra_write_move(struct katra_session *session, enum katra_gpu_place from,
		      enum katra_gpu_place to);

#endif /* _KATRA_GPU_H */
