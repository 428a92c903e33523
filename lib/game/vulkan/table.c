// SPDX-License-Identifier: MIT
#include "table.h"

#include <stdlib.h>

static size_t bucket_of(uint64_t handle, size_t size)
{
	return (handle * 0x9e3779b97f4a7c15ULL >> 32) & (size - 1);
}

static void free_buckets(struct table *table)
{
	if (table->buckets != &table->first)
		free(table->buckets);
}

static void grow(struct table *table)
{
	size_t size = table->size * 4;
	struct entry **buckets = calloc(size, sizeof(struct entry *));

	if (!buckets)
		return;
	for (size_t i = 0; i < table->size; i++) {
		for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
			struct entry **head = &buckets[bucket_of(entry->handle, size)];

			next = entry->next;
			entry->next = *head;
			*head = entry;
		}
	}
	free_buckets(table);
	table->buckets = buckets;
	table->size = size;
}

static struct entry **link_to(struct table *table, uint64_t handle)
{
	struct entry **link = &table->buckets[bucket_of(handle, table->size)];

	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	return link;
}

void table_init(struct table *table)
{
	*table = (struct table){ .buckets = &table->first, .size = 1 };
	pthread_mutex_init(&table->lock, NULL);
}

void table_destroy(struct table *table, void (*free_entry)(void *))
{
	for (size_t i = 0; i < table->size; i++) {
		for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			free_entry(entry);
		}
	}
	free_buckets(table);
	pthread_mutex_destroy(&table->lock);
}

void table_add(struct table *table, struct entry *entry)
{
	struct entry **head;

	pthread_mutex_lock(&table->lock);
	if (table->count > table->size)
		grow(table);
	head = &table->buckets[bucket_of(entry->handle, table->size)];
	entry->next = *head;
	*head = entry;
	__atomic_store_n(&table->count, table->count + 1, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&table->lock);
}

void *table_get_locked(struct table *table, uint64_t handle)
{
	return *link_to(table, handle);
}

void *table_get(struct table *table, uint64_t handle)
{
	struct entry *entry;

	/* Whoever added this handle did so before the program could pass it to us. */
	if (!__atomic_load_n(&table->count, __ATOMIC_RELAXED))
		return NULL;
	pthread_mutex_lock(&table->lock);
	entry = *link_to(table, handle);
	pthread_mutex_unlock(&table->lock);
	return entry;
}

void *table_remove(struct table *table, uint64_t handle)
{
	struct entry **link, *entry;

	pthread_mutex_lock(&table->lock);
	link = link_to(table, handle);
	entry = *link;
	if (entry) {
		*link = entry->next;
		__atomic_store_n(&table->count, table->count - 1, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&table->lock);
	return entry;
}
