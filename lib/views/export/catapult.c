// SPDX-License-Identifier: MIT
/* Catapult's JSON. Its scheduling is one string of ftrace text, gathered aside until the end. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "views/export/backend.h"
#include "util/alloc.h"
#include "util/json.h"

struct catapult {
	struct viewer base;
	struct json_writer json;
	FILE *ftrace;
	int ftrace_errno;
};

struct ftrace_name {
	char text[KATRA_COMM_SIZE + 1];
};

static struct catapult *catapult_of(struct viewer *viewer)
{
	return (struct catapult *)viewer;
}

static struct json_writer *json_of(struct viewer *viewer)
{
	return &catapult_of(viewer)->json;
}

static void put_time(struct viewer *viewer, const char *key, uint64_t time)
{
	if (viewer->options.axis == VIEWER_BYTES)
		json_put_uint(json_of(viewer), key, time);
	else
		json_put_thousandths(json_of(viewer), key, time);
}

/* Leaves the object open. */
static struct json_writer *begin_event(struct viewer *viewer, const struct track *track,
				       const char *phase, const char *name)
{
	struct json_writer *json = json_of(viewer);

	json_break_line(json);
	json_begin_object(json, NULL);
	json_put_text(json, "ph", phase);
	JSON_PUT_MEMBER(json, track, pid);
	JSON_PUT_MEMBER(json, track, tid);
	json_put_text(json, "name", name);
	return json;
}

static void end_args_and_event(struct json_writer *json)
{
	json_end_object(json);
	json_end_object(json);
}

static bool poses_as_process(const struct track *track)
{
	return track->kind == TRACK_PROCESS || track->kind == TRACK_GROUP;
}

static void name_task(struct viewer *viewer, const struct track *track, const char *name)
{
	struct track named = *track;
	struct json_writer *json;

	/* Any other tid would make the importers invent a thread. */
	if (poses_as_process(track))
		named.tid = track->pid;
	json = begin_event(viewer, &named, "M",
			   poses_as_process(track) ? "process_name" : "thread_name");
	json_begin_object(json, "args");
	json_put_text(json, "name", name);
	end_args_and_event(json);
}

static void add_track(struct viewer *viewer, const struct track *track, const char *name)
{
	struct json_writer *json;

	if (track->kind != TRACK_GROUP && track->kind != TRACK_SLICES)
		return;
	name_task(viewer, track, name);
	json = begin_event(viewer, track, "M",
			   track->kind == TRACK_GROUP ? "process_sort_index" : "thread_sort_index");
	json_begin_object(json, "args");
	json_put_uint(json, "sort_index", track->id);
	end_args_and_event(json);
}

static void put_number_as_text(struct json_writer *json, const char *name,
			       const struct argument *argument)
{
	char text[sizeof("-9223372036854775808")];

	if (argument->type == ARGUMENT_HEX)
		snprintf(text, sizeof(text), "0x%" PRIx64, argument->number);
	else if (argument->type == ARGUMENT_SIGNED)
		snprintf(text, sizeof(text), "%" PRId64, (int64_t)argument->number);
	else
		snprintf(text, sizeof(text), "%" PRIu64, argument->number);
	json_put_text(json, name, text);
}

static void put_argument(struct json_writer *json, const struct argument *argument)
{
	/* The viewer holds numbers as doubles, so one that it would round goes as text. */
	const uint64_t exact = 1ULL << 53;
	const char *name = argument->name;
	char longer[64];

	if (argument->of_end) {
		snprintf(longer, sizeof(longer), ARGUMENT_OF_END "%s", name);
		name = longer;
	}
	if (argument->type == ARGUMENT_TEXT)
		json_put_text(json, name, argument->text);
	else if (argument->type == ARGUMENT_SIGNED && argument->number + exact <= 2 * exact)
		json_put_int(json, name, (int64_t)argument->number);
	else if (argument->type != ARGUMENT_HEX && argument->number <= exact)
		json_put_uint(json, name, argument->number);
	else
		put_number_as_text(json, name, argument);
}

/*
 * The viewers tie a flow to a slice by its time. At the very start Catapult may take the slice that
 * ends there, and much later Perfetto takes a child.
 */
static void write_flow(struct viewer *viewer, const struct track *track, bool incoming,
		       const struct slice *slice, uint64_t id)
{
	struct json_writer *json = begin_event(viewer, track, incoming ? "f" : "s", "cause");

	put_time(viewer, "ts", slice->start + (slice->duration > 1));
	json_put_text(json, "cat", "flow");
	json_put_uint(json, "id", id);
	if (incoming)
		json_put_text(json, "bp", "e");
	json_end_object(json);
}

static void write_slice(struct viewer *viewer, const struct track *track, const struct slice *slice)
{
	/* A flow needs a slice, so an instant that has one is a slice without length. */
	bool instant = slice->instant && !slice->flows_in_count && !slice->flows_out_count;
	struct json_writer *json = begin_event(viewer, track, instant ? "i" : "X", slice->name);

	put_time(viewer, "ts", slice->start);
	if (instant)
		json_put_text(json, "s", "t");
	else
		put_time(viewer, "dur", slice->duration);
	if (slice->colour)
		json_put_text(json, "cname", slice->colour);
	json_put_text(json, "cat", slice->category);
	json_begin_object(json, "args");
	for (size_t i = 0; slice->arguments && i < slice->arguments->count; i++)
		put_argument(json, &slice->arguments->items[i]);
	end_args_and_event(json);
	for (size_t i = 0; i < slice->flows_in_count; i++)
		write_flow(viewer, track, true, slice, slice->flows_in[i]);
	for (size_t i = 0; i < slice->flows_out_count; i++)
		write_flow(viewer, track, false, slice, slice->flows_out[i]);
}

static void write_counter(struct viewer *viewer, const struct track *track, const char *name,
			  uint64_t time, int64_t value)
{
	struct track process = { .pid = track->pid, .tid = track->pid };
	struct json_writer *json = begin_event(viewer, &process, "C", name);

	put_time(viewer, "ts", time);
	json_begin_object(json, "args");
	json_put_int(json, track_unit_name(track->unit) ?: "value", value);
	end_args_and_event(json);
}

/* The importers split these lines at spaces and punctuation, and they go into JSON unescaped. */
static struct ftrace_name ftrace_name(const struct sched_task *task)
{
	struct ftrace_name name = { "" };

	for (size_t i = 0; task->name[i]; i++) {
		unsigned char letter = task->name[i];

		name.text[i] = isalnum(letter) || strchr("./:+-", letter) ? letter : '_';
	}
	return name;
}

/* Perfetto reads the time as a double and truncates it; 0.3 ns more keeps the last digit. */
static void begin_line(FILE *out, const struct sched_task *task, unsigned int cpu, uint64_t time)
{
	fprintf(out, "%16s-%u [%03u] d..2 %llu.%09llu3: ", ftrace_name(task).text, task->tid, cpu,
		time / NS_PER_S, time % NS_PER_S);
}

static FILE *ftrace_of(struct viewer *viewer)
{
	struct catapult *catapult = catapult_of(viewer);

	if (!catapult->ftrace && !catapult->ftrace_errno) {
		catapult->ftrace = tmpfile();
		catapult->ftrace_errno = catapult->ftrace ? 0 : errno;
	}
	return catapult->ftrace;
}

static void write_switch(struct viewer *viewer, const struct sched_switch *change)
{
	/* Catapult knows neither parked nor idle, which are kinds of sleep. */
	static const char *const states[] = { "R", "S", "D", "T", "t", "X", "Z", "S", "S" };
	FILE *out = ftrace_of(viewer);

	if (!out)
		return;
	begin_line(out, &change->prev, change->cpu, change->time);
	fprintf(out,
		"sched_switch: prev_comm=%s prev_pid=%u prev_prio=%u prev_state=%s ==> "
		"next_comm=%s next_pid=%u next_prio=%u\\n",
		ftrace_name(&change->prev).text, change->prev.tid, change->prev.priority,
		change->preempted ? "R+" : states[change->state], ftrace_name(&change->next).text,
		change->next.tid, change->next.priority);
}

/* Perfetto reads only the first of these, and Catapult only the second. */
static void write_wakeup(struct viewer *viewer, const struct sched_wakeup *wakeup)
{
	static const char *const events[] = { "sched_waking", "sched_wakeup" };
	FILE *out = ftrace_of(viewer);

	for (size_t i = 0; out && i < ARRAY_SIZE(events); i++) {
		begin_line(out, &wakeup->waker, wakeup->cpu, wakeup->time);
		fprintf(out, "%s: comm=%s pid=%u prio=%u target_cpu=%03u\\n", events[i],
			ftrace_name(&wakeup->woken).text, wakeup->woken.tid, wakeup->woken.priority,
			wakeup->target_cpu);
	}
}

/* Catapult refuses ftrace text that does not say how its clock relates to the events'. */
static int append_ftrace(struct viewer *viewer, FILE *ftrace)
{
	char buffer[1 << 16];
	size_t length;

	if (fflush(ftrace) || ferror(ftrace) || fseek(ftrace, 0, SEEK_SET))
		return errno ?: EIO;
	json_break_line(json_of(viewer));
	/* yajl takes a string only in one piece, and this one can be larger than memory. */
	fputs("\"# tracer: nop\\n", json_put_verbatim(json_of(viewer), "systemTraceEvents"));
	begin_line(viewer->out, &(struct sched_task){ .name = "swapper" }, 0,
		   viewer->options.start);
	fprintf(viewer->out,
		"tracing_mark_write: trace_event_clock_sync: parent_ts=%llu.%09llu3\\n",
		viewer->options.start / NS_PER_S, viewer->options.start % NS_PER_S);
	while ((length = fread(buffer, 1, sizeof(buffer), ftrace)))
		fwrite(buffer, 1, length, viewer->out);
	fputc('"', viewer->out);
	return ferror(ftrace) ? errno : 0;
}

static int finish(struct viewer *viewer, struct error *error)
{
	struct catapult *catapult = catapult_of(viewer);
	int cause = catapult->ftrace_errno;

	json_break_line(&catapult->json);
	json_end_array(&catapult->json);
	if (catapult->ftrace) {
		cause = append_ftrace(viewer, catapult->ftrace);
		fclose(catapult->ftrace);
	}
	json_end_document(&catapult->json);
	free(catapult);
	if (cause)
		return fail(
			error,
			"cannot gather the scheduler's events in /tmp: %s; make room there, or use -f perfetto",
			strerror(cause));
	return 0;
}

struct viewer *catapult_new(struct viewer base)
{
	static const struct viewer_ops ops = {
		.finish = finish,
		.add_track = add_track,
		.name_task = name_task,
		.slice = write_slice,
		.counter = write_counter,
		.sched_switch = write_switch,
		.sched_wakeup = write_wakeup,
	};
	struct catapult *catapult = xcalloc(1, sizeof(*catapult));

	catapult->base = base;
	catapult->base.ops = &ops;
	json_begin_document(&catapult->json, base.out, JSON_COMPACT);
	json_begin_array(&catapult->json, "traceEvents");
	return &catapult->base;
}
