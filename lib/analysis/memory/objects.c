// SPDX-License-Identifier: MIT
#include "analysis/memory/objects.h"

#include "analysis/memory/replay.h"

/* A device has the most: its heaps, their usage and its memory types. */
#define FACTS_MAX 128
#define DOMAINS (KATRA_DOMAIN_DEVICE + 1)

struct object {
	VECTOR(struct saved) facts;
};

struct process {
	struct map objects[DOMAINS];
};

static void free_object(void *value)
{
	struct object *object = value;

	if (!object)
		return;
	for (size_t i = 0; i < object->facts.count; i++)
		saved_free(&object->facts.items[i]);
	free(object->facts.items);
	free(object);
}

static void free_process(void *value)
{
	struct process *process = value;

	for (size_t i = 0; process && i < DOMAINS; i++)
		map_clear(&process->objects[i], free_object);
	free(process);
}

static bool replaces(const struct ktr_event *event, const struct saved *old)
{
	const union katra_vulkan_view *now = &event->payload->vulkan, *then = &old->payload.vulkan;

	if (event->kind != old->event.kind)
		return false;
	if (event->kind == KATRA_KIND_VK_BIND)
		return now->bind.memory == then->bind.memory &&
		       now->bind.offset == then->bind.offset;
	/* A device has several heaps and memory types. Each of their views begins with an index. */
	return event->resource.domain != KATRA_DOMAIN_DEVICE ||
	       event->payload_type != KATRA_PAYLOAD_VULKAN || now->heap.index == then->heap.index;
}

static void add_fact(struct object *object, struct saved fact, const struct ktr_event *event)
{
	for (size_t i = 0; i < object->facts.count; i++) {
		struct saved *old = &object->facts.items[i];

		if (replaces(event, old)) {
			saved_free(old);
			*old = fact;
			return;
		}
	}
	if (object->facts.count == FACTS_MAX) {
		saved_free(&fact);
		return;
	}
	/* Most objects have two or three, and a game has very many objects. */
	object->facts.items =
		xreallocarray(object->facts.items, object->facts.count + 1, sizeof(struct saved));
	object->facts.items[object->facts.count++] = fact;
}

bool objects_want(unsigned int kind)
{
	struct ktr_event named = { .kind = kind, .payload_type = KATRA_PAYLOAD_NAMED };
	struct ktr_event vulkan = { .kind = kind, .payload_type = KATRA_PAYLOAD_VULKAN };

	return replay_wants(&named) || replay_wants(&vulkan) || kind == KATRA_KIND_VK_SWAPCHAIN;
}

void objects_event(struct objects *objects, struct ktr_reader *reader,
		   const struct ktr_event *event)
{
	uint32_t domain = event->resource.domain, pid = ktr_process(event);
	struct process *process;
	struct object *object;
	struct saved fact;

	if (event->kind == KATRA_KIND_TASK_EXEC) {
		process = map_remove(&objects->processes, pid);
		for (size_t i = 0; process && i < DOMAINS; i++)
			objects->count -= process->objects[i].count;
		free_process(process);
		return;
	}
	if ((!replay_wants(event) && event->kind != KATRA_KIND_VK_SWAPCHAIN) || domain >= DOMAINS ||
	    domain == KATRA_DOMAIN_PIPELINE)
		return;
	process = map_get_or_add(&objects->processes, pid, sizeof(*process));
	if (event->kind == KATRA_KIND_VK_DESTROY) {
		object = map_remove(&process->objects[domain], event->resource.id);
		objects->count -= !!object;
		free_object(object);
		/* A device's end is kept, since it takes its memory with it. */
		if (domain != KATRA_DOMAIN_DEVICE)
			return;
	}
	if (!map_get(&process->objects[domain], event->resource.id)) {
		if (objects->limit && objects->count >= objects->limit) {
			objects->refused++;
			return;
		}
		objects->count++;
	}
	fact = save_event(reader, event);
	fact.order = objects->order++;
	object = map_get_or_add(&process->objects[domain], event->resource.id, sizeof(*object));
	add_fact(object, fact, event);
}

typedef VECTOR(struct saved *) fact_list;

static void list_facts(const struct process *process, struct object *object, fact_list *list)
{
	for (size_t i = 0; i < object->facts.count; i++) {
		struct saved *fact = &object->facts.items[i];

		if (fact->event.kind != KATRA_KIND_VK_BIND ||
		    map_get(&process->objects[KATRA_DOMAIN_MEMORY],
			    fact->payload.vulkan.bind.memory))
			*vector_add(list) = fact;
	}
}

static int by_order(const void *left, const void *right)
{
	const struct saved *const *a = left, *const *b = right;

	return ORDER((*a)->order, (*b)->order);
}

void objects_visit(const struct objects *objects, saved_visitor *visit, void *context)
{
	fact_list list = { 0 };

	map_for_each(&objects->processes, slot) {
		const struct process *process = slot->value;

		for (size_t domain = 0; domain < DOMAINS; domain++)
			map_for_each(&process->objects[domain], each)
				list_facts(process, each->value, &list);
	}
	vector_sort(&list, by_order);
	for (size_t i = 0; i < list.count; i++)
		visit(context, list.items[i]);
	free(list.items);
}

void objects_free(struct objects *objects)
{
	map_clear(&objects->processes, free_process);
	objects->count = 0;
}
