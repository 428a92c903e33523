/* SPDX-License-Identifier: MIT */
/* The clauses that the GPU and the display add to a hitch's sentence. Some name its culprit. */
#ifndef KATRA_ANALYSIS_GPU_WORDS_H
#define KATRA_ANALYSIS_GPU_WORDS_H

#include "analysis/blame/sentence.h"
#include "analysis/gpu/division.h"

/* "blender (812)", for the process of a job's thread. */
struct short_text gpu_user_name(const struct timeline *timeline, uint32_t pid, uint32_t tid);

/* @submit may be NULL. The frame began at @start. */
void say_own_work(struct sentence *sentence, const struct division *division,
		  const struct gpu_submit *submit, uint64_t start);
void say_moves(struct sentence *sentence, const struct gpu_log *log, uint64_t ns, uint64_t start,
	       uint64_t end, uint64_t *budget);
void say_rival(struct sentence *sentence, const struct rival *rival, bool beside);
void say_sampled_rival(struct sentence *sentence, const struct katra_client_payload *use);
void say_heap(struct sentence *sentence, const struct heap_level *level, bool fresh);

/* Of the frame that was held, and of one that came after it. */
void say_held(struct sentence *sentence, const struct held *held, uint64_t presented, bool dropped);
void say_held_earlier(struct sentence *sentence, const struct held *held);

#endif
