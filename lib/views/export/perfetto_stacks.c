// SPDX-License-Identifier: MIT
/* Samples as Perfetto's own profiler writes them, from which its viewer draws flame graphs. */
#include <string.h>

#include "util/mix.h"
#include "views/export/describe.h"
#include "views/export/perfetto.h"

#define SEQUENCE_NEEDS_STATE 2
#define MODE_USER 2

/* About 25 MiB. What is forgotten is written again, under a new id. */
#define REMEMBERED_MAX 250000

void perfetto_forget_stacks(struct perfetto_stacks *stacks)
{
	map_clear(&stacks->modules, free);
	map_clear(&stacks->functions, free);
	map_clear(&stacks->frames, free);
	map_clear(&stacks->stacks, free);
}

/* Returns whether @key is new. */
static bool take_id(struct perfetto_stacks *stacks, struct map *map, uint64_t key, uint64_t *id)
{
	uint64_t *known = map_get_or_add(map, key, sizeof(*known));
	bool is_new = !*known;

	if (is_new)
		*known = ++stacks->last_id;
	*id = *known;
	return is_new;
}

static void write_needing_state(struct viewer *viewer, Pf__Packet *packet)
{
	packet->has_sequence_flags = true;
	packet->sequence_flags = SEQUENCE_NEEDS_STATE;
	perfetto_write(viewer, packet);
}

static void write_interned(struct viewer *viewer, Pf__Interned *interned)
{
	Pf__Packet packet = PF__PACKET__INIT;

	packet.interned = interned;
	write_needing_state(viewer, &packet);
}

static uint64_t module_id(struct viewer *viewer, struct perfetto_stacks *stacks,
			  const struct ktr_module *module)
{
	Pf__Text path = PF__TEXT__INIT, build = PF__TEXT__INIT;
	Pf__Interned interned = PF__INTERNED__INIT;
	Pf__Mapping mapping = PF__MAPPING__INIT;

	if (!take_id(stacks, &stacks->modules, (uintptr_t)module, &mapping.id))
		return mapping.id;
	mapping.path = path.id = ++stacks->last_id;
	mapping.build_id = build.id = ++stacks->last_id;
	/* The importer puts a slash before it. */
	path.text =
		perfetto_text(viewer, module ? module->path + (*module->path == '/') : "unknown");
	build.text = perfetto_text(viewer, module ? module->id : "");
	interned.path = &path;
	interned.build_id = &build;
	interned.mapping = &mapping;
	write_interned(viewer, &interned);
	return mapping.id;
}

static uint64_t frame_id(struct viewer *viewer, struct perfetto_stacks *stacks,
			 const struct ktr_frame *frame)
{
	uint64_t identity =
		mix(mix((uintptr_t)frame->module, frame->offset), (uintptr_t)frame->function);
	Pf__Interned interned = PF__INTERNED__INIT;
	Pf__Frame message = PF__FRAME__INIT;
	Pf__Text function = PF__TEXT__INIT;
	char *name;

	if (!take_id(stacks, &stacks->frames, identity, &message.id))
		return message.id;
	message.mapping = module_id(viewer, stacks, frame->module);
	message.offset = frame->offset;
	name = describe_frame(frame);
	if (take_id(stacks, &stacks->functions, katra_hash(name, strlen(name)), &function.id)) {
		function.text = perfetto_text(viewer, name);
		interned.function = &function;
	}
	message.function = function.id;
	interned.frame = &message;
	write_interned(viewer, &interned);
	free(name);
	return message.id;
}

static uint64_t stack_id(struct viewer *viewer, struct perfetto_stacks *stacks,
			 const struct cpu_sample *sample)
{
	Pf__Interned interned = PF__INTERNED__INIT;
	Pf__Stack message = PF__STACK__INIT;
	size_t count = sample->stack->count;

	if (!take_id(stacks, &stacks->stacks, sample->key, &message.id))
		return message.id;
	message.n_frames = count;
	message.frames = xcalloc(count, sizeof(*message.frames));
	for (size_t i = 0; i < count; i++)
		message.frames[i] = frame_id(viewer, stacks, &sample->stack->frames[count - 1 - i]);
	interned.stack = &message;
	write_interned(viewer, &interned);
	free(message.frames);
	return message.id;
}

void perfetto_write_sample(struct viewer *viewer, struct perfetto_stacks *stacks,
			   const struct cpu_sample *sample)
{
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Sample message = PF__SAMPLE__INIT;

	if (stacks->stacks.count + stacks->frames.count > REMEMBERED_MAX)
		perfetto_forget_stacks(stacks);
	message.cpu = sample->cpu;
	message.pid = sample->pid;
	message.tid = sample->tid;
	message.mode = MODE_USER;
	message.stack = stack_id(viewer, stacks, sample);
	packet.sample = &message;
	packet.has_timestamp = true;
	packet.timestamp = sample->time;
	write_needing_state(viewer, &packet);
}
