/* SPDX-License-Identifier: MIT */
/* Handles to the layer's own structures, which embed their entry. Adding one cannot fail. */
#ifndef KATRA_VULKAN_TABLE_H
#define KATRA_VULKAN_TABLE_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

struct entry {
	struct entry *next;
	uint64_t handle;
};

struct table {
	pthread_mutex_t lock;
	struct entry **buckets;
	struct entry *first; /* the only bucket, until there is memory for more */
	size_t size; /* a power of two; growing never moves an entry to an earlier bucket */
	size_t count;
};

void table_init(struct table *table);
void table_destroy(struct table *table, void (*free_entry)(void *));

/* These take the lock. Vulkan's own rules keep an entry alive while a call uses its handle. */
void table_add(struct table *table, struct entry *entry);
void *table_get(struct table *table, uint64_t handle);
void *table_remove(struct table *table, uint64_t handle);

void *table_get_locked(struct table *table, uint64_t handle);

#endif
