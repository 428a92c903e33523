// SPDX-License-Identifier: MIT
/* Decides where each event of a trace goes. docs/developers/export.md lists the tracks. */
#include <string.h>

#include "views/export/cpus.h"
#include "views/export/describe.h"
#include "views/export/export.h"
#include "views/export/frames.h"
#include "views/export/gpu.h"
#include "views/export/spans.h"
#include "trace/names.h"
#include "util/text.h"

/* The viewers hold times as signed numbers, and a program can put any in a payload. */
#define LATEST_TIME ((uint64_t)INT64_MAX / 2)

/* Under the limit by enough for what a range adds: the tracks, and slices that reach into it. */
#define SMALLER_BYTES (EXPORT_VIEWER_LIMIT * 4 / 5)

struct exporter {
	struct tracks tracks;
	struct spans *spans;
	struct cpus *cpus;
	struct gpu_tracks gpu;
};

static const struct track *process_track(struct exporter *exporter, const struct ktr_event *event)
{
	return tracks_process(&exporter->tracks, ktr_process(event));
}

/* Completes @slice from @event, and adds it to the lanes of this name. */
static void add_slice(struct exporter *exporter, const struct ktr_event *event,
		      const struct track *parent, const char *lanes, struct slice slice)
{
	struct arguments arguments = {};
	uint64_t flows[2];

	describe_arguments(&arguments, exporter->tracks.reader, event, NULL);
	if (event->tid != KATRA_TID_IDLE && event->tid != KATRA_TID_OTHER)
		add_number(&arguments, "tid", ARGUMENT_UNSIGNED, event->tid);
	slice.category = ktr_event_name(event->kind, event->call);
	slice.name = slice.name ?: slice.category;
	slice.arguments = &arguments;
	slice.flows_in = flows;
	/* Its cause is written after it, so a tie would lose the flow. */
	slice.flows_in_count =
		spans_link_causes(exporter->spans, event, MAX(slice.start, 1) - 1, flows);
	tracks_add_slice(&exporter->tracks, parent, lanes, &slice);
}

static struct slice ending_at(const struct ktr_event *event, uint64_t duration, const char *name)
{
	duration = MIN(duration, event->time);
	return (struct slice){ .start = event->time - duration,
			       .duration = duration,
			       .name = name };
}

static bool add_block_request(struct exporter *exporter, const struct ktr_event *event)
{
	static const char *const operations[] = { "read", "write", "flush", "discard", "other" };
	const struct katra_block_payload *block = KTR_PAYLOAD(event, BLOCK, block);
	const struct track *group;
	const char *disk;
	char name[96];

	if (!block)
		return false;
	group = tracks_group(&exporter->tracks, "Block I/O");
	disk = ktr_string(exporter->tracks.reader, block->disk) ?: "disk";
	snprintf(name, sizeof(name), "%s %s", operations[MIN(block->op, KATRA_BLOCK_OTHER)],
		 format_bytes(block->bytes).text);
	add_slice(exporter, event, group, disk, ending_at(event, block->latency_ns, name));
	snprintf(name, sizeof(name), "%.64s queue depth", disk);
	tracks_add_value(&exporter->tracks, group, name, UNIT_COUNT, event->time,
			 block->queue_depth);
	return true;
}

static bool add_fault(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_fault_payload *fault = KTR_PAYLOAD(event, FAULT, fault);

	if (fault)
		add_slice(exporter, event, process_track(exporter, event), "Page faults",
			  ending_at(event, fault->duration_ns,
				    fault->flags & KATRA_FAULT_MAJOR ? "major fault" :
								       "minor fault"));
	return fault;
}

/* Not on the thread's own track, whose spans a slice of a burst may cut across. */
static bool add_slow_call(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_calls_payload *calls = KTR_PAYLOAD(event, CALLS, calls);
	char thread[KATRA_COMM_SIZE + 1], lanes[64];

	if (!calls)
		return false;
	tracks_thread_name(&exporter->tracks, event->tid, thread);
	snprintf(lanes, sizeof(lanes), "%s %u (slow calls)", thread, event->tid);
	add_slice(exporter, event, process_track(exporter, event), lanes,
		  ending_at(event, calls->duration_ns,
			    describe_name(exporter->tracks.reader, event)));
	return true;
}

static bool add_sum(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_sum_payload *sum = KTR_PAYLOAD(event, SUM, sum);
	char thread[KATRA_COMM_SIZE + 1], lanes[64];
	struct ktr_event last = *event;

	if (!sum)
		return false;
	last.time = excess(event->time, sum->age_ns);
	last.tid = KATRA_TID_IDLE; /* the payload names the thread */
	tracks_thread_name(&exporter->tracks, sum->tid, thread);
	snprintf(lanes, sizeof(lanes), "%s %u (sums)", thread, sum->tid);
	add_slice(exporter, &last, process_track(exporter, event), lanes,
		  ending_at(&last, sum->duration_ns, NULL));
	return true;
}

static void add_sample(struct exporter *exporter, const struct ktr_event *event,
		       const struct ktr_stack *stack)
{
	const struct track *thread =
		tracks_thread(&exporter->tracks, ktr_process(event), event->tid);

	if (thread->kind == TRACK_THREAD)
		viewer_sample(exporter->tracks.viewer,
			      &(struct cpu_sample){ event->time, thread->pid, thread->tid,
						    event->cpu == KTR_NO_CPU ? 0 : event->cpu,
						    event->payload->as_named.key, stack });
}

static void add_wait(struct exporter *exporter, const struct ktr_event *event,
		     const struct ktr_stack *stack)
{
	struct slice slice = ending_at(event, event->payload->as_named.value, "wait");
	char thread[KATRA_COMM_SIZE + 1], lanes[64];
	struct arguments arguments = {};
	byte_vector text = { 0 };

	for (size_t i = 0; i < stack->count; i++) {
		char *name = describe_frame(&stack->frames[i]);

		bytes_append(&text, name, strlen(name));
		*vector_add(&text) = i + 1 < stack->count ? '\n' : 0;
		free(name);
	}
	add_text(&arguments, "stack", (char *)text.items);
	slice.category = ktr_event_name(event->kind, event->call);
	slice.arguments = &arguments;
	tracks_thread_name(&exporter->tracks, event->tid, thread);
	snprintf(lanes, sizeof(lanes), "%s %u (waits)", thread, event->tid);
	tracks_add_slice(&exporter->tracks, process_track(exporter, event), lanes, &slice);
	free(text.items);
}

static bool add_stack(struct exporter *exporter, const struct ktr_event *event)
{
	const struct ktr_stack *stack = event_stack(ktr_dictionary(exporter->tracks.reader), event);

	if (stack && stack->count)
		(event->kind == KATRA_KIND_STACK_SAMPLE ? add_sample : add_wait)(exporter, event,
										 stack);
	return true;
}

static bool add_gpu_work(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_vulkan_gpu_work *work = KTR_VIEW(event, VULKAN, vulkan.gpu_work);
	char queue[48];

	if (!work || !work->start_ns || work->start_ns > LATEST_TIME ||
	    work->duration_ns > LATEST_TIME)
		return false;
	snprintf(queue, sizeof(queue), "GPU queue %llu", event->resource.id);
	add_slice(exporter, event, process_track(exporter, event), queue,
		  (struct slice){ .start = work->start_ns, .duration = work->duration_ns });
	return true;
}

static bool add_loss(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);
	char name[64];

	if (!loss || event->origin == KTR_FROM_USER)
		return false;
	snprintf(name, sizeof(name), "events lost: %s", format_count(loss->count).text);
	add_slice(exporter, event, tracks_group(&exporter->tracks, "Recording"), "Lost events",
		  (struct slice){ .start = event->time,
				  .duration = MIN(loss->duration_ns, LATEST_TIME),
				  .name = name,
				  .colour = "terrible" });
	if (loss->lane != KATRA_LANE_USER && loss->reason != KATRA_LOSS_UNTRACKED)
		cpus_forget(exporter->cpus, event->cpu, event->time);
	return true;
}

static bool add_control(struct exporter *exporter, const struct ktr_event *event)
{
	if (event->origin == KTR_FROM_USER)
		return false;
	add_slice(exporter, event, tracks_group(&exporter->tracks, "Recording"), "Control",
		  (struct slice){ .start = event->time, .instant = true });
	if (event->kind == KATRA_KIND_PAUSE || event->kind == KATRA_KIND_CLOCK_EPOCH)
		cpus_forget(exporter->cpus, KTR_NO_CPU, event->time);
	return true;
}

static void add_value(struct exporter *exporter, const struct ktr_event *event, const char *name,
		      enum track_unit unit, uint64_t value)
{
	tracks_add_value(&exporter->tracks, process_track(exporter, event), name, unit, event->time,
			 (int64_t)value);
}

static void add_heap_usage(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_vulkan_heap_usage *heap = &event->payload->vulkan.heap_usage;
	const char *const names[] = { "usage", "budget", "allocated" };
	const uint64_t values[] = { heap->usage, heap->budget, heap->allocated };
	char name[96];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		bool no_budget = i == 1 && !heap->budget;

		snprintf(name, sizeof(name), "GPU %llu heap %llu %s", event->resource.id,
			 heap->index, names[i]);
		if (!no_budget)
			add_value(exporter, event, name, UNIT_BYTES, MIN(values[i], INT64_MAX));
	}
}

static void add_gpu_counter(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_gpu_payload *gpu = &event->payload->as_gpu;
	enum track_unit unit =
		gpu->counter == KATRA_GPU_UTILIZATION_PERCENT ? UNIT_PERCENT : UNIT_NS;
	char name[96];

	snprintf(name, sizeof(name), "%s, queue %llu", ktr_event_name(event->kind, event->call),
		 event->resource.id);
	add_value(exporter, event, name,
		  gpu->counter <= KATRA_GPU_UTILIZATION_PERCENT ? unit : UNIT_NONE, gpu->value);
}

static bool add_frequency(struct exporter *exporter, const struct ktr_event *event)
{
	const struct katra_raw_frequency *frequency = KTR_VIEW(event, RAW, raw.frequency);
	char name[48];

	if (!frequency)
		return false;
	snprintf(name, sizeof(name), "CPU %llu frequency", frequency->cpu);
	tracks_add_value(&exporter->tracks, tracks_group(&exporter->tracks, "CPU frequency"), name,
			 UNIT_KHZ, event->time, (int64_t)frequency->khz);
	return true;
}

static enum track_unit unit_of(const char *field)
{
	if (strstr(field, "bytes") || !strcmp(field, "size") || !strcmp(field, "length"))
		return UNIT_BYTES;
	return strstr(field, "_ns") ? UNIT_NS : UNIT_NONE;
}

static bool add_field_counters(struct exporter *exporter, const struct ktr_event *event)
{
	const struct ktr_field *fields;
	size_t count = ktr_payload_fields(event->payload_type, &fields);
	char name[96];

	for (size_t i = 0; i < count; i++) {
		if (fields[i].format != KTR_FORMAT_UNSIGNED &&
		    fields[i].format != KTR_FORMAT_SIGNED)
			continue;
		snprintf(name, sizeof(name), "%s %s", ktr_event_name(event->kind, event->call),
			 fields[i].name);
		add_value(exporter, event, name, unit_of(fields[i].name),
			  ktr_field_value(&fields[i], event->payload));
	}
	return count;
}

static bool add_counter(struct exporter *exporter, const struct ktr_event *event)
{
	if (event->payload_type == KATRA_PAYLOAD_NAMED)
		add_value(exporter, event, describe_name(exporter->tracks.reader, event), UNIT_NONE,
			  event->payload->as_named.value);
	else if (event->payload_type == KATRA_PAYLOAD_GPU)
		add_gpu_counter(exporter, event);
	else if (event->payload_type == KATRA_PAYLOAD_VULKAN &&
		 event->kind == KATRA_KIND_VK_HEAP_USAGE)
		add_heap_usage(exporter, event);
	else
		return add_field_counters(exporter, event);
	return true;
}

/* Returns false for an event that belongs on its thread's own track. */
static bool add_special(struct exporter *exporter, const struct ktr_event *event)
{
	switch (event->kind) {
	case KATRA_KIND_CONTEXT_SWITCH:
		return cpus_add_switch(exporter->cpus, event);
	case KATRA_KIND_SCHEDULER_WAKEUP:
		return cpus_add_wakeup(exporter->cpus, event);
	case KATRA_KIND_BLOCK_IO:
		return add_block_request(exporter, event);
	case KATRA_KIND_PAGE_FAULT:
		return add_fault(exporter, event);
	case KATRA_KIND_SLOW_CALL:
		return add_slow_call(exporter, event);
	case KATRA_KIND_READ_SUM:
	case KATRA_KIND_WRITE_SUM:
		return add_sum(exporter, event);
	case KATRA_KIND_STACK_SAMPLE:
	case KATRA_KIND_WAIT_STACK:
		return add_stack(exporter, event);
	case KATRA_KIND_VK_GPU_WORK:
		return add_gpu_work(exporter, event);
	case KATRA_KIND_GPU_JOB:
	case KATRA_KIND_GPU_MOVE:
	case KATRA_KIND_VBLANK:
	case KATRA_KIND_GPU_CLIENT:
		return export_gpu_event(&exporter->gpu, &exporter->tracks, event);
	case KATRA_KIND_CPU_FREQUENCY:
		return add_frequency(exporter, event);
	case KATRA_KIND_LOST:
		return add_loss(exporter, event);
	case KATRA_KIND_PAUSE:
	case KATRA_KIND_RESUME:
	case KATRA_KIND_SNAPSHOT:
	case KATRA_KIND_CLOCK_EPOCH:
		return add_control(exporter, event);
	case KATRA_KIND_TASK_NAME:
		return true;
	default:
		return event->phase == KATRA_PHASE_COUNTER && add_counter(exporter, event);
	}
}

static void add_events(struct exporter *exporter, struct ktr_reader *reader, FILE *out)
{
	const struct ktr_event *event;

	for (size_t i = 0; (event = ktr_open_span(reader, i)); i++)
		spans_add(exporter->spans, event);
	while (!ferror_unlocked(out) && (event = ktr_next(reader))) {
		bool pairs = event->phase == KATRA_PHASE_BEGIN || event->phase == KATRA_PHASE_END;

		if (pairs || !add_special(exporter, event))
			spans_add(exporter->spans, event);
	}
}

static struct time_range exported_time(const struct ktr_summary *summary,
				       const struct time_range *range)
{
	uint64_t from = MAX(summary->start_ns, range ? range->from : 0);
	uint64_t to = MIN(summary->end_ns, range ? range->to : UINT64_MAX);

	return (struct time_range){ from, MAX(from, to) };
}

int export_tracks(FILE *out, struct ktr_reader *reader, const struct export_options *options,
		  struct export_outcome *outcome, struct error *error)
{
	const struct ktr_summary *summary = ktr_summary(reader);
	struct bulk *bulk = bulk_new(exported_time(summary, options->range));
	const struct viewer_options viewer_options = {
		.format = options->format,
		.axis = VIEWER_NS,
		.start = summary->start_ns,
		.kernel_release = ktr_property(reader, "kernel_release"),
		.range = options->range,
		.compress = options->compress,
		.bulk = bulk,
	};
	struct exporter exporter = { .tracks = { viewer_new(out, &viewer_options), reader } };
	uint64_t worst_hitch = export_frames(&exporter.tracks);

	ktr_seek(reader, 0);
	exporter.spans = spans_new(&exporter.tracks);
	exporter.cpus = cpus_new(&exporter.tracks);
	add_events(&exporter, reader, out);
	cpus_finish(exporter.cpus, summary->end_ns);
	spans_finish(exporter.spans, summary->end_ns);
	gpu_tracks_free(&exporter.gpu);
	tracks_finish(&exporter.tracks);
	*outcome = (struct export_outcome){
		.bytes = bulk->total,
		.smaller = bulk_range_around(bulk, worst_hitch, SMALLER_BYTES),
		.around_hitch = worst_hitch,
	};
	free(bulk);
	return viewer_finish(exporter.tracks.viewer, error);
}
