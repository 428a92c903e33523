// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "views/export/perfetto.h"
#include "views/export/wire.h"
#include "util/alloc.h"
#include "util/text.h"

#define CLOCK_ID_MONOTONIC 3
#define CLOCK_ID_BOOTTIME 6
#define SEQUENCE_STARTS 1
#define ORDER_BY_RANK 3
#define OLDEST_KERNEL "6.1"

/* Gives an optional field a value. */
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

char *perfetto_text(struct viewer *viewer, const char *text)
{
	char *copy, *to;
	uint32_t code;
	int length;

	if (utf8_valid(text, strlen(text)))
		return (char *)text;
	copy = xcalloc(strlen(text) + 1, 3);
	for (to = copy; *text; text += length ?: 1) {
		length = utf8_decode(text, &code);
		to = mempcpy(to, length ? text : "\xef\xbf\xbd", length ?: 3);
	}
	*vector_add(&perfetto_of(viewer)->repaired) = copy;
	return copy;
}

void perfetto_end_packet(struct perfetto *perfetto, uint64_t time, size_t first_byte)
{
	if (perfetto->base.options.bulk)
		bulk_add(perfetto->base.options.bulk, time, perfetto->packets.count - first_byte);
	if (perfetto->packets.count >= BLOCK_SIZE_WANTED)
		blocks_write(perfetto->blocks, &perfetto->packets);
	while (perfetto->repaired.count)
		free(perfetto->repaired.items[--perfetto->repaired.count]);
}

void perfetto_write(struct viewer *viewer, Pf__Packet *packet)
{
	const Pf__KernelEvents *kernel = packet->kernel_events;
	struct perfetto *perfetto = perfetto_of(viewer);
	byte_vector *out = &perfetto->packets;
	size_t first_byte = out->count, start = wire_open(out, TRACE_PACKET), size;

	packet->sequence = PERFETTO_SEQUENCE;
	size = pf__packet__get_packed_size(packet);
	vector_reserve(out, out->count + size);
	out->count += pf__packet__pack(packet, out->items + out->count);
	wire_close(out, start);
	perfetto_end_packet(perfetto, kernel ? kernel->event->timestamp : packet->timestamp,
			    first_byte);
}

/* Scheduler events always count as BOOTTIME, so that clock is declared equal to ours. */
static void write_clocks(struct viewer *viewer)
{
	Pf__Clock monotonic = PF__CLOCK__INIT, boottime = PF__CLOCK__INIT;
	Pf__Clock *both[] = { &monotonic, &boottime };
	Pf__Clocks clocks = PF__CLOCKS__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	clocks.primary = monotonic.id = CLOCK_ID_MONOTONIC;
	boottime.id = CLOCK_ID_BOOTTIME;
	monotonic.timestamp = boottime.timestamp = viewer->options.start;
	clocks.clocks = both;
	clocks.n_clocks = ARRAY_SIZE(both);
	packet.clocks = &clocks;
	SET(packet, sequence_flags, SEQUENCE_STARTS);
	perfetto_write(viewer, &packet);
}

/* Without a release, the importer takes task states to be numbered as in Linux 4.4. */
static void write_system(struct viewer *viewer)
{
	Pf__Kernel kernel = PF__KERNEL__INIT;
	Pf__System system = PF__SYSTEM__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	kernel.name = "Linux";
	kernel.release = perfetto_text(viewer, viewer->options.kernel_release ?: OLDEST_KERNEL);
	system.kernel = &kernel;
	packet.system = &system;
	perfetto_write(viewer, &packet);
}

static void describe_counter(Pf__Counter *counter, enum track_unit unit)
{
	static const uint32_t known[] = { [UNIT_NS] = 1, [UNIT_COUNT] = 2, [UNIT_BYTES] = 3 };

	if (unit < ARRAY_SIZE(known) && known[unit])
		SET(*counter, unit, known[unit]);
	else
		counter->unit_name = (char *)track_unit_name(unit);
}

static void add_track(struct viewer *viewer, const struct track *track, const char *name)
{
	Pf__Counter counter = PF__COUNTER__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Track message = PF__TRACK__INIT;
	Pf__Task task = PF__TASK__INIT;

	message.id = track->id;
	task.pid = track->pid;
	if (track->kind == TRACK_PROCESS) {
		message.process = &task;
	} else if (track->kind == TRACK_THREAD) {
		SET(task, tid, track->tid);
		message.thread = &task;
	} else {
		message.name = perfetto_text(viewer, name);
		message.has_parent = track->parent != 0;
		message.parent = track->parent;
		SET(message, rank, track->id);
	}
	if (track->kind == TRACK_GROUP)
		SET(message, child_order, ORDER_BY_RANK);
	if (track->kind == TRACK_COUNTER) {
		describe_counter(&counter, track->unit);
		message.counter = &counter;
	}
	if (viewer->options.axis == VIEWER_BYTES)
		message.description = "The axis is the offset: 1 ns is 1 byte, and 1 ms is 1 MB.";
	packet.track = &message;
	perfetto_write(viewer, &packet);
}

static void name_task(struct viewer *viewer, const struct track *track, const char *name)
{
	Pf__ProcessName process = PF__PROCESS_NAME__INIT;
	Pf__ThreadName thread = PF__THREAD_NAME__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Names names = PF__NAMES__INIT;

	process.pid = thread.pid = track->pid;
	process.name = thread.name = perfetto_text(viewer, name);
	thread.tid = track->tid;
	if (track->kind == TRACK_PROCESS)
		names.process = &process;
	else
		names.thread = &thread;
	packet.names = &names;
	SET(packet, timestamp, viewer->options.start);
	perfetto_write(viewer, &packet);
}

static void write_kernel_event(struct viewer *viewer, uint32_t cpu, Pf__KernelEvent *event)
{
	Pf__KernelEvents events = PF__KERNEL_EVENTS__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	events.cpu = cpu;
	events.event = event;
	packet.kernel_events = &events;
	perfetto_write(viewer, &packet);
}

/* As the tracepoint reports it: 0 for runnable, then a bit for each state, then preempted. */
static int64_t reported_state(const struct sched_switch *change)
{
	if (change->preempted)
		return 1 << KATRA_STATE_IDLE;
	return change->state ? 1 << (change->state - 1) : 0;
}

static void write_switch(struct viewer *viewer, const struct sched_switch *change)
{
	Pf__BlockedReason reason = PF__BLOCKED_REASON__INIT;
	Pf__KernelEvent event = PF__KERNEL_EVENT__INIT;
	Pf__Switch message = PF__SWITCH__INIT;

	message.prev_name = perfetto_text(viewer, change->prev.name);
	message.prev_tid = change->prev.tid;
	message.prev_priority = change->prev.priority;
	message.prev_state = reported_state(change);
	message.next_name = perfetto_text(viewer, change->next.name);
	message.next_tid = change->next.tid;
	message.next_priority = change->next.priority;
	event.timestamp = change->time;
	event.tid = change->prev.tid;
	event.sched_switch = &message;
	write_kernel_event(viewer, change->cpu, &event);
	if (change->state != KATRA_STATE_UNINTERRUPTIBLE || change->preempted)
		return;
	reason.tid = change->prev.tid;
	reason.io_wait = change->io_wait;
	event.tid = change->next.tid;
	event.sched_switch = NULL;
	event.blocked_reason = &reason;
	write_kernel_event(viewer, change->cpu, &event);
}

static void write_wakeup(struct viewer *viewer, const struct sched_wakeup *wakeup)
{
	Pf__KernelEvent event = PF__KERNEL_EVENT__INIT;
	Pf__Waking waking = PF__WAKING__INIT;

	waking.name = perfetto_text(viewer, wakeup->woken.name);
	waking.tid = wakeup->woken.tid;
	waking.priority = wakeup->woken.priority;
	waking.cpu = wakeup->target_cpu;
	event.timestamp = wakeup->time;
	event.tid = wakeup->waker.tid;
	event.waking = &waking;
	write_kernel_event(viewer, wakeup->cpu, &event);
}

static void write_sample(struct viewer *viewer, const struct cpu_sample *sample)
{
	perfetto_write_sample(viewer, &perfetto_of(viewer)->stacks, sample);
}

static int finish(struct viewer *viewer, struct error *error)
{
	struct perfetto *perfetto = perfetto_of(viewer);

	perfetto_forget_stacks(&perfetto->stacks);
	blocks_write(perfetto->blocks, &perfetto->packets);
	blocks_finish(perfetto->blocks);
	free(perfetto->packets.items);
	free(perfetto->repaired.items);
	free(perfetto);
	return 0;
}

struct viewer *perfetto_new(struct viewer base)
{
	static const struct viewer_ops ops = {
		.finish = finish,
		.add_track = add_track,
		.name_task = name_task,
		.slice = perfetto_write_slice,
		.counter = perfetto_write_counter,
		.sched_switch = write_switch,
		.sched_wakeup = write_wakeup,
		.sample = write_sample,
	};
	struct perfetto *perfetto = xcalloc(1, sizeof(*perfetto));

	perfetto->base = base;
	perfetto->base.ops = &ops;
	perfetto->blocks = blocks_new(base.out, base.options.compress);
	if (base.options.axis == VIEWER_NS) {
		write_clocks(&perfetto->base);
		write_system(&perfetto->base);
	}
	return &perfetto->base;
}
