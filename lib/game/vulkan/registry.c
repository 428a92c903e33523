// SPDX-License-Identifier: MIT
#include "registry.h"

#include <pthread.h>
#include <stdlib.h>

struct registry_slot *registry;

static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;

struct registry_slot *registry_reserve(void *value)
{
	struct registry_slot *slot;

	pthread_mutex_lock(&writers);
	slot = registry_find(NULL);
	if (!slot) {
		slot = calloc(1, sizeof(*slot));
		if (slot) {
			slot->next = registry;
			store_release(&registry, slot);
		}
	}
	if (slot) {
		slot->value = value;
		/* No handle has this key, and the slot no longer looks free. */
		store_release(&slot->key, slot);
	}
	pthread_mutex_unlock(&writers);
	return slot;
}

void registry_publish(struct registry_slot *slot, const void *handle)
{
	store_release(&slot->key, dispatch_key(handle));
}

void registry_release(struct registry_slot *slot)
{
	store_release(&slot->key, NULL);
}
