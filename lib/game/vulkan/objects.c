// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "layer.h"

/* Describing a large game at once would make a hitch, and overflow the lane. */
#define OBJECTS_PER_CALL 1024

static const struct {
	enum katra_domain domain;
	unsigned int kind; /* of the description, or 0 */
} types[OBJECT_TYPES] = {
	[OBJECT_DEVICE] = { KATRA_DOMAIN_DEVICE },
	[OBJECT_QUEUE] = { KATRA_DOMAIN_QUEUE },
	[OBJECT_SWAPCHAIN] = { KATRA_DOMAIN_SWAPCHAIN, CALL(VK_SWAPCHAIN, OTHER) },
	[OBJECT_MEMORY] = { KATRA_DOMAIN_MEMORY, CALL(VK_MEMORY, OTHER) },
	[OBJECT_BUFFER] = { KATRA_DOMAIN_BUFFER, CALL(VK_OBJECT, OBJECT_CREATE) },
	[OBJECT_IMAGE] = { KATRA_DOMAIN_IMAGE, CALL(VK_OBJECT, OBJECT_CREATE) },
	[OBJECT_PIPELINE] = { KATRA_DOMAIN_PIPELINE },
};

static struct katra_resource resource_of(const struct object *object)
{
	return (struct katra_resource){ .id = object->id, .domain = types[object->type].domain };
}

static void free_object(void *entry)
{
	struct object *object = entry;

	free(object->name);
	free(object);
}

static void send_name(const struct object *object)
{
	emit_named(KIND(VK_NAME), KATRA_PHASE_INSTANT, 0, resource_of(object), object->name, 0);
}

static void send_destroy(struct katra_resource resource)
{
	emit_payload(KIND(VK_DESTROY), resource, 0, KATRA_PAYLOAD_NONE, NULL);
}

static bool is_current(const struct object *object, uint32_t session)
{
	return object->known_to == session && !object->stale;
}

static void send_description(struct object *object, uint32_t session)
{
	if (types[object->type].kind)
		emit_values(types[object->type].kind, resource_of(object), 0, &object->description);
	if (object->name || (object->known_to == session && object->stale))
		send_name(object);
	object->known_to = session;
	object->stale = false;
}

/* An object may outlive its memory, whose handle may then be another allocation's. */
static void send_binding(struct device *device, const struct object *object,
			 const struct binding *binding, uint32_t session)
{
	struct table *table = &device->objects.tables[OBJECT_MEMORY];
	struct object *memory;

	pthread_mutex_lock(&table->lock);
	memory = table_get_locked(table, binding->memory_handle);
	if (memory && memory->id == binding->memory_id) {
		if (!is_current(memory, session))
			send_description(memory, session);
		emit_values(CALL(VK_BIND, OTHER), resource_of(object), 0,
			    VIEW(bind, .memory = memory->id, .offset = binding->offset,
				 .size = binding->size));
	}
	pthread_mutex_unlock(&table->lock);
}

static void send_object(struct device *device, struct object *object, uint32_t session)
{
	send_description(object, session);
	for (uint32_t i = 0; i < object->planes; i++)
		if (object->bindings[i].memory_id)
			send_binding(device, object, &object->bindings[i], session);
}

static void note_missed(struct objects *objects)
{
	__atomic_store_n(&objects->missed, true, __ATOMIC_RELEASE);
}

/*
 * Deals with a change to @object, whose table is locked. Returns true if the recording knew all
 * the rest, and the caller is to send the change alone.
 */
static bool changed(struct device *device, struct object *object)
{
	uint32_t session;

	if (!recording()) {
		object->stale = true;
		note_missed(&device->objects);
		return false;
	}
	session = katra_session();
	if (is_current(object, session))
		return true;
	send_object(device, object, session);
	return false;
}

static void flush_destroyed(struct objects *objects, uint32_t session)
{
	while (objects->destroyed) {
		struct object *object = (struct object *)objects->destroyed;

		objects->destroyed = object->entry.next;
		if (session && object->known_to == session)
			send_destroy(resource_of(object));
		free_object(object);
	}
}

static void start_over(struct device *device, uint32_t session)
{
	struct objects *objects = &device->objects;
	const VkPhysicalDeviceProperties *gpu = &device->properties;

	if (objects->session != session)
		emit_named(KIND(VK_DEVICE), KATRA_PHASE_INSTANT, 0, RESOURCE(DEVICE, device->id),
			   gpu->deviceName, (uint64_t)gpu->vendorID << 32 | gpu->deviceID);
	heaps_describe(device);
	flush_destroyed(objects, session);
	objects->session = session;
	objects->next_type = 0;
	objects->next_bucket = 0;
}

/* Returns whether it reached the end of the table. */
static bool send_table(struct device *device, struct table *table, int *budget)
{
	struct objects *objects = &device->objects;
	bool done;

	pthread_mutex_lock(&table->lock);
	while (*budget > 0 && objects->next_bucket < table->size) {
		struct entry *entry = table->buckets[objects->next_bucket++];

		for (; entry; entry = entry->next, --*budget)
			if (!is_current((struct object *)entry, objects->session))
				send_object(device, (struct object *)entry, objects->session);
	}
	done = objects->next_bucket == table->size;
	pthread_mutex_unlock(&table->lock);
	return done;
}

void objects_catch_up(struct device *device)
{
	struct objects *objects = &device->objects;
	int budget = OBJECTS_PER_CALL;
	uint32_t session;

	if (!recording())
		return;
	session = katra_session();
	if (load_acquire(&objects->complete_for) == session && !load_acquire(&objects->missed))
		return;

	pthread_mutex_lock(&objects->lock);
	store_release(&objects->complete_for, 0);
	if (__atomic_exchange_n(&objects->missed, false, __ATOMIC_ACQ_REL) ||
	    objects->session != session)
		start_over(device, session);
	while (objects->next_type < OBJECT_TYPES &&
	       send_table(device, &objects->tables[objects->next_type], &budget)) {
		objects->next_type++;
		objects->next_bucket = 0;
	}
	if (objects->next_type == OBJECT_TYPES)
		store_release(&objects->complete_for, session);
	pthread_mutex_unlock(&objects->lock);
}

void objects_init(struct device *device)
{
	for (int i = 0; i < OBJECT_TYPES; i++)
		table_init(&device->objects.tables[i]);
	pthread_mutex_init(&device->objects.lock, NULL);
}

void objects_destroy(struct device *device)
{
	struct objects *objects = &device->objects;

	if (recording() && objects->session == katra_session())
		send_destroy(RESOURCE(DEVICE, device->id));
	flush_destroyed(objects, 0);
	for (int i = 0; i < OBJECT_TYPES; i++)
		table_destroy(&objects->tables[i], free_object);
	pthread_mutex_destroy(&objects->lock);
}

uint64_t object_new_id(void)
{
	static uint64_t last __attribute__((aligned(8)));

	return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

struct object *object_new(enum object_type type, uint64_t id, uint32_t planes)
{
	struct object *object = calloc(1, sizeof(*object) + planes * sizeof(struct binding));

	if (object) {
		object->type = type;
		object->id = id;
		object->planes = planes;
	}
	return object;
}

void object_add(struct device *device, struct object *object, uint64_t handle)
{
	struct table *table = &device->objects.tables[object->type];

	objects_catch_up(device);
	object->entry.handle = handle;
	table_add(table, &object->entry);
	pthread_mutex_lock(&table->lock);
	changed(device, object);
	pthread_mutex_unlock(&table->lock);
}

void object_remove(struct device *device, enum object_type type, uint64_t handle)
{
	struct objects *objects = &device->objects;
	struct object *object;

	objects_catch_up(device);
	object = table_remove(&objects->tables[type], handle);
	if (!object)
		return;
	if (!object->known_to) {
		free_object(object);
	} else if (recording()) {
		if (object->known_to == katra_session())
			send_destroy(resource_of(object));
		free_object(object);
	} else {
		pthread_mutex_lock(&objects->lock);
		object->entry.next = objects->destroyed;
		objects->destroyed = &object->entry;
		note_missed(objects);
		pthread_mutex_unlock(&objects->lock);
	}
}

struct object *object_get(struct device *device, enum object_type type, uint64_t handle)
{
	return table_get(&device->objects.tables[type], handle);
}

struct katra_resource object_resource(struct device *device, enum object_type type, uint64_t handle)
{
	struct object *object = object_get(device, type, handle);

	return object ? resource_of(object) : NO_RESOURCE;
}

void object_bind(struct device *device, struct object *object, uint32_t plane,
		 struct binding binding)
{
	struct table *table = &device->objects.tables[object->type];

	objects_catch_up(device);
	pthread_mutex_lock(&table->lock);
	object->bindings[plane] = binding;
	if (changed(device, object))
		send_binding(device, object, &binding, object->known_to);
	pthread_mutex_unlock(&table->lock);
}

void object_name(struct device *device, enum object_type type, uint64_t handle, const char *name)
{
	struct table *table = &device->objects.tables[type];
	struct object *object;

	objects_catch_up(device);
	pthread_mutex_lock(&table->lock);
	object = table_get_locked(table, handle);
	if (object) {
		free(object->name);
		object->name = name && *name ? strndup(name, KATRA_STRING_MAX) : NULL;
		if (changed(device, object))
			send_name(object);
	}
	pthread_mutex_unlock(&table->lock);
}
