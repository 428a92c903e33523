/* SPDX-License-Identifier: MIT */
/*
 * A device's live objects. They are kept whether or not anything records, so that a recording
 * which starts late, or resumes, can be told what it missed.
 *
 * Lock order: objects.lock, a buffer or image table, the memory table.
 */
#ifndef KATRA_VULKAN_OBJECTS_H
#define KATRA_VULKAN_OBJECTS_H

#include <katra.h>

#include "table.h"

#define MAX_PLANES 4

struct device;

/* In the order in which they are described: memory comes before what is bound to it. */
enum object_type {
	OBJECT_DEVICE,
	OBJECT_QUEUE,
	OBJECT_SWAPCHAIN,
	OBJECT_MEMORY,
	OBJECT_BUFFER,
	OBJECT_IMAGE,
	OBJECT_PIPELINE,
	OBJECT_TYPES,
};

struct binding {
	uint64_t memory_handle, memory_id;
	uint64_t offset, size;
};

struct object {
	struct entry entry;
	enum object_type type;
	uint64_t id;
	union katra_vulkan_view description;
	union {
		struct katra_present_payload next_present; /* swapchain */
		uint64_t hash; /* pipeline */
		bool host_visible; /* buffer */
	};

	/* Under the table's lock. */
	uint32_t known_to; /* the last session that was told of it */
	bool stale; /* it has changed since */
	char *name;
	uint32_t planes;
	struct binding bindings[];
};

struct objects {
	struct table tables[OBJECT_TYPES];
	uint32_t complete_for; /* atomic; the session that knows everything, or 0 */
	bool missed; /* atomic; something changed while nothing was recording */

	pthread_mutex_t lock;
	uint32_t session; /* that is being told */
	enum object_type next_type;
	size_t next_bucket;
	struct entry *destroyed; /* while nothing was recording, and known to some session */
};

void objects_init(struct device *device);
void objects_destroy(struct device *device);

/* Tells the recording some of what it does not know yet. It goes before any other event. */
void objects_catch_up(struct device *device);

uint64_t object_new_id(void);

/* Returns NULL when out of memory: the object then goes unrecorded. */
struct object *object_new(enum object_type type, uint64_t id, uint32_t planes);
void object_add(struct device *device, struct object *object, uint64_t handle);

/* Comes before the driver's destroy, after which another thread may be given the same handle. */
void object_remove(struct device *device, enum object_type type, uint64_t handle);

struct object *object_get(struct device *device, enum object_type type, uint64_t handle);
struct katra_resource object_resource(struct device *device, enum object_type type,
				      uint64_t handle);
void object_bind(struct device *device, struct object *object, uint32_t plane,
		 struct binding binding);
void object_name(struct device *device, enum object_type type, uint64_t handle, const char *name);

#endif
