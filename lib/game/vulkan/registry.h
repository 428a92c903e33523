/* SPDX-License-Identifier: MIT */
/*
 * From a dispatchable handle to the layer's instance or device. Every call starts here, so a
 * look-up takes no lock: slots are used again, but never freed.
 */
#ifndef KATRA_VULKAN_REGISTRY_H
#define KATRA_VULKAN_REGISTRY_H

#include "util/macros.h"

struct registry_slot {
	struct registry_slot *next;
	const void *key;
	void *value;
};

extern struct registry_slot *registry;

/* A device shares the loader's table with its queues and command buffers. */
static inline const void *dispatch_key(const void *handle)
{
	return *(const void *const *)handle;
}

static inline struct registry_slot *registry_find(const void *key)
{
	struct registry_slot *slot = load_acquire(&registry);

	while (slot && load_acquire(&slot->key) != key)
		slot = slot->next;
	return slot;
}

static inline void *registry_get(const void *handle)
{
	struct registry_slot *slot = registry_find(dispatch_key(handle));

	return slot ? slot->value : NULL;
}

/* Comes before the object is made, as nothing may fail afterwards. NULL means out of memory. */
struct registry_slot *registry_reserve(void *value);
void registry_publish(struct registry_slot *slot, const void *handle);
void registry_release(struct registry_slot *slot);

#endif
