// SPDX-License-Identifier: MIT
#include "analysis/code/weights.h"

#include <string.h>

#define STACKS_MAX 8192

/* Each stack costs the budget as much as this many intervals. */
#define STACK_COST 16

struct scale {
	const struct inquiry *inquiry;
	enum cause cause;
	uint32_t tid;
	const struct ktr_thread *thread;
	struct map places; /* each stack's index among the weights */
	weight_vector weights;
};

/* The threads of a pool share a name, and any of them may have the job in a normal frame. */
static bool is_of_thread(const struct scale *scale, const struct sample *sample, bool normal)
{
	const struct ktr_thread *other;

	if (!scale->tid || sample->tid == scale->tid)
		return scale->tid || !sample->wait;
	other = normal ? dictionary_thread(scale->inquiry->timeline->dictionary, sample->tid) :
			 NULL;
	return other && scale->thread && !memcmp(other->name, scale->thread->name, KATRA_COMM_SIZE);
}

static struct weight *weight_of(struct scale *scale, uint64_t key)
{
	size_t *place = map_get(&scale->places, key);
	const struct ktr_stack *stack;

	if (place)
		return &scale->weights.items[*place];
	if (scale->weights.count == STACKS_MAX || !spend(scale->inquiry->budget, STACK_COST))
		return NULL;
	stack = dictionary_stack(scale->inquiry->timeline->dictionary, key);
	if (!stack || !stack->count)
		return NULL;
	place = map_get_or_add(&scale->places, key, sizeof(*place));
	*place = scale->weights.count;
	*vector_add(&scale->weights) = (struct weight){ stack };
	return &scale->weights.items[*place];
}

/* Counts the stacks from @start to @end as those of @frames frames. */
static void add_stacks(struct scale *scale, const struct route *route, uint64_t end, double frames,
		       bool normal)
{
	const struct samples *samples = &scale->inquiry->timeline->samples;
	uint64_t first = samples_after(samples, route->start), last = samples_after(samples, end);

	if (!spend(scale->inquiry->budget, (last - first) / STACK_COST))
		return;
	for (uint64_t i = first; i < last; i++) {
		const struct sample *sample = sample_at(samples, i);
		struct weight *weight;

		if (!sample->path_ns || sample->cause != scale->cause ||
		    sample->presenter != route->tid || !is_of_thread(scale, sample, normal))
			continue;
		weight = weight_of(scale, sample->key);
		if (weight && normal)
			weight->normal_ns += (double)sample->path_ns / frames;
		if (!weight || normal)
			continue;
		weight->ns += (double)sample->path_ns / frames;
		weight->tid = sample->tid;
		weight->samples++;
		weight->exact |= sample->wait;
	}
}

weight_vector weigh_stacks(const struct inquiry *inquiry, const struct walked_frame *frame,
			   enum cause cause, uint32_t tid)
{
	struct scale scale = { inquiry, cause, tid,
			       dictionary_thread(inquiry->timeline->dictionary, tid) };
	const struct route *route = inquiry->alike_count ? &inquiry->alike : &frame->route;

	/* The stack of a freeze's last wait comes only with the kill that ends it. */
	add_stacks(&scale, route, frame->frame.unfinished ? UINT64_MAX : route->end,
		   (double)MAX(inquiry->alike_count, 1), false);
	for (size_t i = 0;
	     scale.weights.count && is_compared(inquiry, frame) && i < inquiry->normal_count; i++)
		add_stacks(&scale, &inquiry->normal[i]->route, inquiry->normal[i]->route.end,
			   (double)inquiry->normal_count, true);
	map_clear(&scale.places, free);
	return scale.weights;
}

uint64_t function_id(const struct ktr_stack *stack, size_t index)
{
	const struct ktr_frame *frame = &stack->frames[index];
	const char *file = frame->module ? frame->module->name : "";
	uint64_t id = katra_hash(file, strlen(file)) * 31;

	if (frame->function)
		return id + katra_hash(frame->function, strlen(frame->function));
	return index && frame->module ? id + frame->offset + 1 : id;
}
