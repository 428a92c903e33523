// SPDX-License-Identifier: MIT
/* Catapult's JSON. Its scheduling is one string of ftrace text, gathered aside until the end. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "views/export/backend.h"
#include "util/alloc.h"
#include "util/text.h"

struct catapult {
	struct viewer base;
	bool has_events;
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

static void print_time(struct viewer *viewer, const char *key, uint64_t time)
{
	if (viewer->options.axis == VIEWER_BYTES)
		fprintf(viewer->out, ",\"%s\":%" PRIu64, key, time);
	else
		fprintf(viewer->out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, time / 1000,
			time % 1000);
}

/* Leaves the object open. */
static void begin_event(struct viewer *viewer, const struct track *track, char phase,
			const char *name)
{
	struct catapult *catapult = catapult_of(viewer);

	fprintf(viewer->out, "%s{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"name\":",
		catapult->has_events ? ",\n" : "", phase, track->pid, track->tid);
	print_json_string(viewer->out, name);
	catapult->has_events = true;
}

static bool poses_as_process(const struct track *track)
{
	return track->kind == TRACK_PROCESS || track->kind == TRACK_GROUP;
}

static void name_task(struct viewer *viewer, const struct track *track, const char *name)
{
	struct track named = *track;

	/* Any other tid would make the importers invent a thread. */
	if (poses_as_process(track))
		named.tid = track->pid;
	begin_event(viewer, &named, 'M', poses_as_process(track) ? "process_name" : "thread_name");
	fputs(",\"args\":{\"name\":", viewer->out);
	print_json_string(viewer->out, name);
	fputs("}}", viewer->out);
}

static void add_track(struct viewer *viewer, const struct track *track, const char *name)
{
	if (track->kind != TRACK_GROUP && track->kind != TRACK_SLICES)
		return;
	name_task(viewer, track, name);
	begin_event(viewer, track, 'M',
		    track->kind == TRACK_GROUP ? "process_sort_index" : "thread_sort_index");
	fprintf(viewer->out, ",\"args\":{\"sort_index\":%u}}", track->id);
}

static void print_argument(FILE *out, const struct argument *argument)
{
	/* The viewer holds numbers as doubles, so one that it would round goes as text. */
	const uint64_t exact = 1ULL << 53;
	int64_t value = (int64_t)argument->number;

	fprintf(out, "\"%s\":", argument->name);
	if (argument->type == ARGUMENT_TEXT)
		print_json_string(out, argument->text);
	else if (argument->type == ARGUMENT_HEX)
		fprintf(out, "\"0x%" PRIx64 "\"", argument->number);
	else if (argument->type == ARGUMENT_SIGNED)
		fprintf(out, argument->number + exact <= 2 * exact ? "%" PRId64 : "\"%" PRId64 "\"",
			value);
	else
		fprintf(out, argument->number <= exact ? "%" PRIu64 : "\"%" PRIu64 "\"",
			argument->number);
}

/*
 * The viewers tie a flow to a slice by its time. At the very start Catapult may take the slice that
 * ends there, and much later Perfetto takes a child.
 */
static void write_flow(struct viewer *viewer, const struct track *track, char phase,
		       const struct slice *slice, uint64_t id)
{
	begin_event(viewer, track, phase, "cause");
	print_time(viewer, "ts", slice->start + (slice->duration > 1));
	fprintf(viewer->out, ",\"cat\":\"flow\",\"id\":%" PRIu64 "%s}", id,
		phase == 'f' ? ",\"bp\":\"e\"" : "");
}

static void write_slice(struct viewer *viewer, const struct track *track, const struct slice *slice)
{
	/* A flow needs a slice, so an instant that has one is a slice without length. */
	bool instant = slice->instant && !slice->flows_in_count && !slice->flows_out_count;
	FILE *out = viewer->out;

	begin_event(viewer, track, instant ? 'i' : 'X', slice->name);
	print_time(viewer, "ts", slice->start);
	if (instant)
		fputs(",\"s\":\"t\"", out);
	else
		print_time(viewer, "dur", slice->duration);
	if (slice->colour)
		fprintf(out, ",\"cname\":\"%s\"", slice->colour);
	fprintf(out, ",\"cat\":\"%s\",\"args\":{", slice->category);
	for (size_t i = 0; slice->arguments && i < slice->arguments->count; i++) {
		if (i)
			fputc(',', out);
		print_argument(out, &slice->arguments->items[i]);
	}
	fputs("}}", out);
	for (size_t i = 0; i < slice->flows_in_count; i++)
		write_flow(viewer, track, 'f', slice, slice->flows_in[i]);
	for (size_t i = 0; i < slice->flows_out_count; i++)
		write_flow(viewer, track, 's', slice, slice->flows_out[i]);
}

static void write_counter(struct viewer *viewer, const struct track *track, const char *name,
			  uint64_t time, int64_t value)
{
	struct track process = { .pid = track->pid, .tid = track->pid };

	begin_event(viewer, &process, 'C', name);
	print_time(viewer, "ts", time);
	fprintf(viewer->out, ",\"args\":{\"%s\":%" PRId64 "}}",
		track_unit_name(track->unit) ?: "value", value);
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
	fputs(",\n\"systemTraceEvents\":\"# tracer: nop\\n", viewer->out);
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

	fputs("\n]", viewer->out);
	if (catapult->ftrace) {
		cause = append_ftrace(viewer, catapult->ftrace);
		fclose(catapult->ftrace);
	}
	fputs("}\n", viewer->out);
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
	fputs("{\"traceEvents\":[\n", base.out);
	return &catapult->base;
}
