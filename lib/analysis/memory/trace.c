// SPDX-License-Identifier: MIT
/* One pass over a trace finds the process and the moment, and a second replays up to it. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/memory/replay.h"
#include "analysis/memory/sources.h"
#include "trace/frame.h"
#include "util/text.h"

struct place {
	uint64_t events; /* read up to here; 0 for nowhere */
	uint64_t time;
	uint64_t frame;
};

struct frame_run {
	uint64_t presents;
	uint64_t first_frame;
	struct place wanted, last;
};

struct process {
	uint32_t pid;
	struct replay replay;
	uint64_t peak_held, peak_bound;
	struct place peak;
	struct map swapchains; /* of struct frame_run */
	bool presented;
	bool peak_awaits_frame;
};

static void free_process(void *context)
{
	struct process *process = context;

	replay_clear(&process->replay);
	map_clear(&process->swapchains, free);
	free(process);
}

static bool is_present(const struct ktr_event *event)
{
	return frame_source_of(event) && event->payload_type == KATRA_PAYLOAD_PRESENT;
}

static void note_present(struct process *process, const struct ktr_event *event, struct place here,
			 uint64_t wanted)
{
	uint64_t key = event->resource.id << 8 | frame_source_of(event);
	struct frame_run *run = map_get(&process->swapchains, key);

	here.frame = event->payload->as_present.frame;
	if (!run) {
		run = xcalloc(1, sizeof(*run));
		run->first_frame = here.frame;
		map_put(&process->swapchains, key, run);
	}
	run->presents++;
	run->last = here;
	if (here.frame == wanted && !run->wanted.events)
		run->wanted = here;
	if (process->peak_awaits_frame)
		process->peak.frame = here.frame;
	process->peak_awaits_frame = false;
	process->presented = true;
}

/* Of equal moments the last counts, so that the bindings and names that follow are in it. */
static void note_change(struct process *process, unsigned int kind, struct place here)
{
	const struct replay *replay = &process->replay;

	if (kind == KATRA_KIND_VK_DESTROY ||
	    (kind == KATRA_KIND_VK_HEAP_USAGE && !process->peak_awaits_frame))
		return;
	if (!replay->held_bytes || (ORDER(replay->held_bytes, process->peak_held) ?:
					    ORDER(replay->bound_bytes, process->peak_bound)) < 0)
		return;
	process->peak_held = replay->held_bytes;
	process->peak_bound = replay->bound_bytes;
	process->peak = here;
	process->peak_awaits_frame = true;
}

static void survey(struct ktr_reader *reader, struct map *processes, uint64_t wanted_frame)
{
	const struct ktr_event *event;

	for (uint64_t events = 1; (event = ktr_next(reader)); events++) {
		struct place here = { events, event->time };
		struct process *process;

		if (!is_present(event) && !replay_wants(event))
			continue;
		process = map_get_or_add(processes, ktr_process(event), sizeof(*process));
		process->pid = ktr_process(event);
		if (is_present(event)) {
			note_present(process, event, here, wanted_frame);
		} else {
			replay_event(&process->replay, reader, event);
			note_change(process, event->kind, here);
		}
	}
}

static const struct process *choose_process(const struct map *processes, uint32_t pid,
					    struct mem_map *map)
{
	const struct process *best = NULL;
	size_t count = 0;

	map_for_each(processes, slot) {
		const struct process *process = slot->value;

		if (!process->peak.events || (pid && process->pid != pid))
			continue;
		count++;
		if (!best || (ORDER(process->peak_held, best->peak_held) ?:
				      ORDER(best->pid, process->pid)) > 0)
			best = process;
	}
	if (count > 1)
		mem_warn(
			map,
			"%s has %zu processes with GPU memory; this is %u, which held the most; --pid chooses another",
			map->path, count, best->pid);
	return best;
}

/* Of the swapchains, that with the most frames; with @having, among those that have the frame. */
static const struct frame_run *longest_run(const struct process *process, bool having)
{
	const struct frame_run *best = NULL;

	map_for_each(&process->swapchains, slot) {
		const struct frame_run *run = slot->value;

		if ((!having || run->wanted.events) &&
		    (!best || (ORDER(run->presents, best->presents) ?:
				       ORDER(run->last.events, best->last.events)) > 0))
			best = run;
	}
	return best;
}

static int choose_place(const struct process *process, const struct mem_moment *moment,
			const char *path, struct place *place, struct error *error)
{
	const struct frame_run *longest = longest_run(process, false),
			       *having = longest_run(process, true);

	if (moment->kind == MEM_AT_PEAK)
		*place = process->peak;
	else if (!longest)
		return fail(
			error,
			"cannot find a frame in %s: the program presented none; leave out --frame to see the peak",
			path);
	else if (moment->kind == MEM_AT_LAST_FRAME)
		*place = longest->last;
	else if (having)
		*place = having->wanted;
	else
		return fail(error,
			    "cannot find frame %" PRIu64 " in %s: its frames are %" PRIu64
			    " to %" PRIu64,
			    moment->frame, path, longest->first_frame, longest->last.frame);
	return 0;
}

static void name_moment(struct mem_map *map, struct ktr_reader *reader,
			const struct process *process, const struct mem_moment *moment,
			const struct place *place)
{
	const struct ktr_thread *thread = ktr_thread(reader, process->pid);
	const char *when = mem_format(map, "frame %" PRIu64, place->frame);

	if (moment->kind == MEM_AT_PEAK && process->peak_awaits_frame)
		when = process->presented ? "the peak, after the last frame" : "the peak";
	else if (moment->kind == MEM_AT_PEAK)
		when = mem_format(map, "the peak, in %s", when);
	map->source = mem_format(map, "%.*s (%u)", KATRA_COMM_SIZE,
				 thread && *thread->name ? thread->name : "process", process->pid);
	map->moment = mem_format(map, "at %s, %s into the trace", when,
				 format_duration(place->time - ktr_summary(reader)->start_ns).text);
}

static void replay_until(struct ktr_reader *reader, uint32_t pid, const struct place *place,
			 struct mem_map *map)
{
	const struct ktr_event *event;
	struct replay replay = {};
	uint64_t lost = 0;

	ktr_seek(reader, 0);
	for (uint64_t events = 0; events < place->events && (event = ktr_next(reader)); events++) {
		const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);

		if (loss && event->origin != KTR_FROM_USER && loss->lane != KATRA_LANE_KERNEL)
			lost += loss->count;
		if (ktr_process(event) == pid && replay_wants(event))
			replay_event(&replay, reader, event);
	}
	if (lost)
		mem_warn(
			map,
			"%s lost %s events before this moment, so allocations may be missing or stale",
			map->path, format_count(lost).text);
	if (!ktr_summary(reader)->complete)
		mem_warn(map, "%s is incomplete: it is still being written, or its end is missing",
			 map->path);
	replay_build(&replay, map);
	replay_clear(&replay);
}

static int read_trace(struct ktr_reader *reader, struct map *processes,
		      const struct mem_moment *moment, struct mem_map *map, struct error *error)
{
	const struct process *process;
	struct place place;

	survey(reader, processes, moment->frame);
	process = choose_process(processes, moment->pid, map);
	if (!process && moment->pid)
		return fail(error, "cannot map %s: process %u allocates no GPU memory in it",
			    map->path, moment->pid);
	if (!process)
		return fail(
			error,
			"cannot map %s: it has no Vulkan memory allocations; record a Vulkan program with the vulkan events on",
			map->path);
	if (choose_place(process, moment, map->path, &place, error))
		return -1;
	replay_until(reader, process->pid, &place, map);
	name_moment(map, reader, process, moment, &place);
	return mem_finish(map, error);
}

struct mem_map *mem_read_trace(int fd, const char *path, const struct mem_moment *moment,
			       struct error *error)
{
	struct ktr_reader *reader = ktr_open_fd(fd, path, error);
	struct map processes = {};
	struct mem_map *map;

	if (!reader)
		return NULL;
	map = mem_new(path);
	if (read_trace(reader, &processes, moment, map, error)) {
		mem_free(map);
		map = NULL;
	}
	map_clear(&processes, free_process);
	ktr_close(reader);
	return map;
}
