// SPDX-License-Identifier: MIT
#include "analysis/engine/totals.h"

#include <string.h>

#define CALLS_MAX 4096

static struct call *new_call(struct dictionary *dictionary, const struct scope *scope)
{
	struct call *call = xcalloc(1, sizeof(*call));
	struct call_words words = scope_words(scope);

	call->name = xasprintf("%s%.*s%s", words.before, NAME_BYTES_MAX,
			       scope_name(dictionary, scope), words.after);
	call->waits = scope->kind == KATRA_KIND_SYNC_WAIT || scope->kind == KATRA_KIND_SLEEP ||
		      (scope->kind == KATRA_KIND_SUBPROCESS && scope->variant != KATRA_CALLS_FORK);
	return call;
}

/* NULL if there are too many. */
static inline struct call *find_call(struct call_totals *totals, const struct scope *scope)
{
	uint64_t key = scope_name_key(scope);
	struct call *call = map_get(&totals->calls, key);

	if (unlikely(!call) && totals->calls.count < CALLS_MAX) {
		call = new_call(totals->dictionary, scope);
		map_put(&totals->calls, key, call);
	}
	return call;
}

void call_totals_add_sum(struct call_totals *totals, const struct scope *scope,
			 const struct katra_sum_payload *sum)
{
	struct call *call = sum->count ? find_call(totals, scope) : NULL;

	if (!call)
		return;
	call->count += sum->count;
	call->summed += sum->count;
	call->total_ns = add_capped(call->total_ns, sum->total_ns);
	call->max_ns = MAX(call->max_ns, sum->longest_ns);
}

void call_totals_add(struct call_totals *totals, const struct scope *scope, uint64_t duration)
{
	struct call *call = find_call(totals, scope);

	if (!call)
		return;
	call->count++;
	call->total_ns = add_capped(call->total_ns, duration);
	call->max_ns = MAX(call->max_ns, duration);
}

static int by_total(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return ORDER(b->total_ns, a->total_ns) ?: strcmp(a->name, b->name);
}

void call_totals_finish(struct call_totals *totals, struct analysis *analysis)
{
	map_for_each(&totals->calls, slot)
		*vector_add(&analysis->calls) = *(struct call *)slot->value;
	map_clear(&totals->calls, free);
	vector_sort(&analysis->calls, by_total);
}
