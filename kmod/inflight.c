// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/minmax.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "inflight.h"

#define BUCKET_BITS 9
#define WAYS 14

struct bucket {
	raw_spinlock_t lock;	/* for the bucket */
	u16 used;		/* a bit for each way */
	const void *keys[WAYS];
	struct katra_request requests[WAYS];
};

struct katra_inflight {
	struct bucket buckets[BIT(BUCKET_BITS)];
};

struct katra_inflight *katra_inflight_new(void)
{
	struct katra_inflight *table = kvzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);
	int i;

	for (i = 0; table && i < ARRAY_SIZE(table->buckets); i++)
		raw_spin_lock_init(&table->buckets[i].lock);
	return table;
}

static int find(const struct bucket *bucket, const void *key)
{
	unsigned long used;

	for (used = bucket->used; used; used &= used - 1) {
		if (bucket->keys[__ffs(used)] == key)
			return __ffs(used);
	}
	return -1;
}

/* Other tasks' requests give way to a target's, and then older ones to newer. */
static bool worth_less(const struct katra_request *a, const struct katra_request *b)
{
	return a->of_target != b->of_target ? b->of_target : a->time < b->time;
}

static int find_victim(const struct bucket *bucket, const struct katra_request *request)
{
	int way, victim = -1;

	for (way = 0; way < WAYS; way++) {
		if (worth_less(&bucket->requests[way], request)) {
			request = &bucket->requests[way];
			victim = way;
		}
	}
	return victim;
}

enum katra_inflight_result katra_inflight_add(struct katra_inflight *table, const void *key,
					      struct katra_request *request)
{
	struct bucket *bucket = &table->buckets[hash_ptr(key, BUCKET_BITS)];
	enum katra_inflight_result result = KATRA_INFLIGHT_REPLACED;
	int way;

	raw_spin_lock(&bucket->lock);
	way = find(bucket, key);
	if (way < 0 && bucket->used != GENMASK(WAYS - 1, 0)) {
		result = KATRA_INFLIGHT_ADDED;
		way = ffz(bucket->used);
	} else if (way < 0) {
		result = KATRA_INFLIGHT_EVICTED;
		way = find_victim(bucket, request);
	}
	if (way >= 0) {
		WRITE_ONCE(bucket->used, bucket->used | BIT(way));
		bucket->keys[way] = key;
		swap(bucket->requests[way], *request);
	}
	raw_spin_unlock(&bucket->lock);
	return result;
}

bool katra_inflight_take(struct katra_inflight *table, const void *key,
			 struct katra_request *request)
{
	struct bucket *bucket = &table->buckets[hash_ptr(key, BUCKET_BITS)];
	int way;

	/* A request's submission happens before its completion, so this cannot miss it. */
	if (!READ_ONCE(bucket->used))
		return false;

	raw_spin_lock(&bucket->lock);
	way = find(bucket, key);
	if (way >= 0) {
		WRITE_ONCE(bucket->used, bucket->used & ~BIT(way));
		*request = bucket->requests[way];
	}
	raw_spin_unlock(&bucket->lock);
	return way >= 0;
}
