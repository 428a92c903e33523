// SPDX-License-Identifier: MIT
#include "analysis/code/growth.h"

/* A function accounts for the growth if this much of it lies in the function or its callees. */
#define ACCOUNTS 0.6

struct function {
	double ns, growth_ns; /* with its callees */
	double vote_ns; /* the growth of the stacks in which it is the one to name */
	uint64_t samples;
	bool exact;
	const struct weight *seen; /* the last stack that counted, since it may call itself */
};

static struct function *function_at(struct map *functions, const struct ktr_stack *stack,
				    size_t index)
{
	return map_get_or_add(functions, function_id(stack, index), sizeof(struct function));
}

static double sum_functions(struct map *functions, const weight_vector *weights)
{
	double most = 0;

	for (size_t n = 0; n < weights->count; n++) {
		const struct weight *at = &weights->items[n];

		for (size_t i = 0; i < at->stack->count; i++) {
			struct function *function = function_at(functions, at->stack, i);

			if (function->seen == at)
				continue;
			function->seen = at;
			function->ns += at->ns;
			function->growth_ns += weight_growth(at);
			function->samples += at->samples;
			function->exact |= at->exact;
		}
	}
	map_for_each(functions, slot)
		most = MAX(most, ((struct function *)slot->value)->growth_ns);
	return most;
}

/* The innermost frame that grew by @least, the game's own before any other; else the count. */
static size_t lead_of(struct map *functions, const struct ktr_stack *stack, double least)
{
	size_t other = stack->count;

	for (size_t i = 0; i < stack->count; i++) {
		enum code_kind kind;

		if (function_at(functions, stack, i)->growth_ns < least)
			continue;
		kind = kind_of_frame(&stack->frames[i]);
		if (kind == CODE_GAME)
			return i;
		if (other == stack->count ||
		    (kind != CODE_BASE && kind_of_frame(&stack->frames[other]) == CODE_BASE))
			other = i;
	}
	return other;
}

/*
 * Stacks that differ only in their lines, or in the frames before @first, are one path, whose
 * growth is less a matter of chance.
 */
static double *path_growth(struct map *paths, const struct ktr_stack *stack, size_t first)
{
	uint64_t id = 0;

	for (size_t i = first; i < stack->count; i++)
		id = id * 31 + function_id(stack, i);
	return map_get_or_add(paths, id, sizeof(double));
}

/* A stack stands for the hitch if it grew, and so did its path and the functions along it. */
static double score_of(struct map *functions, struct map *paths, const struct weight *weight)
{
	double sum = 0;

	for (size_t i = 0; i < weight->stack->count; i++)
		sum += function_at(functions, weight->stack, i)->growth_ns;
	return weight_growth(weight) + *path_growth(paths, weight->stack, 0) +
	       sum / (double)weight->stack->count;
}

/* The function with most votes, then the way to it that grew most, then one of those stacks. */
static struct suspect choose(struct map *functions, const weight_vector *weights,
			     const size_t *leads)
{
	struct suspect suspect = { 0 };
	double best_vote = 0, best_way = 0, best_score = 0;
	struct map paths = { 0 }, ways = { 0 };

	for (size_t i = 0; i < weights->count; i++) {
		const struct weight *weight = &weights->items[i];

		*path_growth(&paths, weight->stack, 0) += weight_growth(weight);
		*path_growth(&ways, weight->stack, leads[i]) += weight_growth(weight);
	}
	for (size_t i = 0; i < weights->count; i++) {
		const struct weight *weight = &weights->items[i];
		const struct function *lead;
		double way, score;
		int order;

		if (leads[i] == weight->stack->count || !weight->samples)
			continue;
		lead = function_at(functions, weight->stack, leads[i]);
		way = *path_growth(&ways, weight->stack, leads[i]);
		score = score_of(functions, &paths, weight);
		order = ORDER(lead->vote_ns, best_vote) ?: ORDER(way, best_way);
		if (lead->vote_ns <= 0 || (order ?: ORDER(score, best_score)) <= 0)
			continue;
		best_vote = lead->vote_ns;
		best_way = way;
		best_score = score;
		suspect = (struct suspect){ weight->stack,   leads[i],	    leads[i],	lead->ns,
					    lead->growth_ns, lead->samples, lead->exact };
	}
	while (suspect.first &&
	       function_at(functions, suspect.stack, suspect.first - 1)->growth_ns >=
		       suspect.growth_ns / 2)
		suspect.first--;
	map_clear(&paths, free);
	map_clear(&ways, free);
	return suspect;
}

struct suspect find_suspect(const weight_vector *weights)
{
	struct map functions = { 0 };
	double least = ACCOUNTS * sum_functions(&functions, weights);
	size_t *leads = xcalloc(weights->count, sizeof(*leads));
	struct suspect suspect = { 0 };

	for (size_t i = 0; least > 0 && i < weights->count; i++) {
		const struct weight *weight = &weights->items[i];

		leads[i] = lead_of(&functions, weight->stack, least);
		if (leads[i] < weight->stack->count)
			function_at(&functions, weight->stack, leads[i])->vote_ns +=
				weight_growth(weight);
	}
	if (least > 0)
		suspect = choose(&functions, weights, leads);
	map_clear(&functions, free);
	free(leads);
	return suspect;
}

size_t own_frame(const struct ktr_stack *stack)
{
	size_t other = stack->count;

	for (size_t i = 0; i < stack->count; i++) {
		enum code_kind kind = kind_of_frame(&stack->frames[i]);

		if (kind == CODE_GAME)
			return i;
		if (kind != CODE_BASE)
			other = MIN(other, i);
	}
	return other;
}
