// SPDX-License-Identifier: MIT
#include "analysis/blame/profile.h"

#include <string.h>

#include "analysis/blame/evidence.h"

#define SUMS_MAX 16384

static uint64_t thread_key(enum cause cause, uint32_t tid)
{
	return (uint64_t)tid << 8 | cause;
}

static uint64_t object_key(enum cause cause, uint32_t tid, uint64_t object)
{
	return ~(thread_key(cause, tid) + object * 0x9e3779b97f4a7c15ULL);
}

static void add(struct profile *profile, uint64_t key, uint64_t ns)
{
	uint64_t *sum = map_get(&profile->sums, key);

	if (!sum && profile->sums.count < SUMS_MAX)
		sum = map_get_or_add(&profile->sums, key, sizeof(*sum));
	if (sum)
		*sum += ns;
}

static void add_step(void *profile, const struct path_step *step)
{
	struct portion portions[PORTIONS_MAX];
	uint32_t tid = step_blamed_tid(step);

	add(profile, thread_key(step->cause, tid), step->end - step->start);
	for (size_t i = divide_step(step, portions); i--;)
		add(profile, object_key(step->cause, tid, portions[i].object), portions[i].ns);
}

void profile_update(const struct inquiry *inquiry)
{
	struct profile *profile = inquiry->profile;
	uint64_t heads[NORMAL_WALKS] = { 0 };

	for (size_t i = 0; i < inquiry->walkable_count; i++)
		heads[i] = inquiry->walkable[i]->route.head;
	if (!inquiry->walkable_count || !memcmp(heads, profile->heads, sizeof(heads)))
		return;
	profile_free(profile);
	memcpy(profile->heads, heads, sizeof(heads));
	profile->count = inquiry->walkable_count;
	for (size_t i = 0; i < profile->count; i++)
		walk(inquiry->timeline, &inquiry->walkable[i]->route, inquiry->budget, add_step,
		     profile);
}

static uint64_t mean_of(const struct profile *profile, uint64_t key)
{
	const uint64_t *sum = map_get(&profile->sums, key);

	return sum ? *sum / profile->count : 0;
}

uint64_t profile_of_thread(const struct profile *profile, enum cause cause, uint32_t tid)
{
	return mean_of(profile, thread_key(cause, tid));
}

uint64_t profile_of_object(const struct profile *profile, enum cause cause, uint32_t tid,
			   uint64_t object)
{
	return mean_of(profile, object_key(cause, tid, object));
}

void profile_free(struct profile *profile)
{
	map_clear(&profile->sums, free);
}
