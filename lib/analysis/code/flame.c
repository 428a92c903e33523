// SPDX-License-Identifier: MIT
#include "analysis/code/flame.h"

#include "analysis/code/names.h"

#define FLAMES_MAX 400
#define DEPTH_MAX 96

/* A narrower box could not be seen. */
#define VISIBLE(total_ns) ((total_ns) / 200)

/* A stack's frame at @depth, counting from the outermost; and its function, 0 beyond the last. */
static size_t index_at(const struct weight *weight, size_t depth)
{
	return weight->stack->count - 1 - depth;
}

static uint64_t id_at(const struct weight *weight, size_t depth)
{
	return depth < weight->stack->count ? function_id(weight->stack, index_at(weight, depth)) :
					      0;
}

/* A game's offsets can be looked up. Those of a driver or of libc only make the graph tall. */
static bool is_foreign(const struct ktr_frame *frame)
{
	return !frame->function && kind_of_frame(frame) != CODE_GAME;
}

/* A copy, in which each run of such frames in one file is a single frame. */
static struct ktr_stack *fold(const struct ktr_stack *stack)
{
	struct ktr_stack *folded =
		xcalloc(1, sizeof(*folded) + stack->count * sizeof(struct ktr_frame));
	struct ktr_frame *frames = (struct ktr_frame *)(folded + 1);

	for (size_t i = 0; i < stack->count; i++) {
		const struct ktr_frame *frame = &stack->frames[i];

		if (!is_foreign(frame))
			frames[folded->count++] = *frame;
		else if (!i || frame[-1].function || frame[-1].module != frame->module)
			frames[folded->count++] = (struct ktr_frame){ frame->module };
	}
	folded->frames = frames;
	return folded;
}

static int by_path(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;
	int order = 0;

	for (size_t depth = 0; !order && depth < MAX(a->stack->count, b->stack->count); depth++)
		order = ORDER(id_at(a, depth), id_at(b, depth));
	return order;
}

struct branch {
	const struct weight *first, *end; /* the stacks that are alike up to its depth */
};

/* Takes the next function off @branch, and adds its box if that is wide enough. */
static struct branch take_box(struct branch *branch, size_t depth, double least_ns,
			      struct code *code)
{
	struct branch box = { branch->first, branch->first };
	uint64_t id = id_at(box.first, depth);
	double ns = 0, normal_ns = 0;
	size_t index;
	char *name;

	for (; box.end < branch->end && id_at(box.end, depth) == id; box.end++) {
		ns += box.end->ns;
		normal_ns += box.end->normal_ns;
	}
	branch->first = box.end;
	if (!id || ns <= least_ns)
		return (struct branch){ 0 };
	index = index_at(box.first, depth);
	name = name_of_code(box.first->stack, index,
			    !index || is_foreign(&box.first->stack->frames[index]));
	*vector_add(&code->flames) = (struct flame){ name, to_ns(ns), to_ns(normal_ns), depth };
	return box;
}

void gather_flames(const weight_vector *weights, struct code *code)
{
	struct branch branches[DEPTH_MAX];
	weight_vector sorted;
	double total = 0;
	size_t depth = 0;

	vector_copy(&sorted, weights);
	for (size_t i = 0; i < sorted.count; i++) {
		sorted.items[i].stack = fold(sorted.items[i].stack);
		total += sorted.items[i].ns;
	}
	vector_sort(&sorted, by_path);
	branches[0] = (struct branch){ sorted.items, sorted.items + sorted.count };
	while (code->flames.count < FLAMES_MAX && (depth || branches[0].first < branches[0].end)) {
		struct branch box;

		if (branches[depth].first == branches[depth].end) {
			depth--;
			continue;
		}
		box = take_box(&branches[depth], depth, VISIBLE(total), code);
		if (box.first && depth + 1 < DEPTH_MAX)
			branches[++depth] = box;
	}
	for (size_t i = 0; i < sorted.count; i++)
		free((void *)sorted.items[i].stack);
	free(sorted.items);
}
