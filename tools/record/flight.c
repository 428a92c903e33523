// SPDX-License-Identifier: MIT
/* Keeps the recent past in memory, and writes a snapshot of it when the triggers say so. */
#include <sys/statvfs.h>

#include "analysis/analysis.h"
#include "record/drain/properties.h"
#include "record/flight/snapshot.h"
#include "record/flight/triggers.h"
#include "record/launch/status.h"
#include "record.h"
#include "trace/file.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

/* A core dump is looked for this often, and only while no frames come. */
#define CORE_CHECK_NS (250 * NS_PER_MS)

/* A report needs some normal frames before a late one. */
#define LEAD_NS NS_PER_S

/* In a short window, a hitch's snapshot is due half a window after it. */
#define STEPS_IN_WINDOW 8

#define SOON_RULED_NS (500 * NS_PER_MS)

/* Snapshots of hitches leave this much of a disk free, for the game's saves and for a crash. */
#define RESERVE_PART 50
#define RESERVE_MAX (1ULL << 30)

struct flight {
	struct history history;
	struct triggers triggers;
	struct snapshot snapshot;
	struct trigger trigger; /* of that snapshot */
	bool writing;
	char *last_path;
	struct error last_failure;
	bool failed; /* a write has */
	uint64_t checked_ns;
	uint64_t checked_frames;
};

static int open_flight(struct recording *recording, struct error *error)
{
	const struct record_options *options = recording->options;
	struct flight *flight;

	if (snapshot_check(options->path, error))
		return -1;
	flight = xcalloc(1, sizeof(*flight));
	flight->history.window_ns = options->window_ns;
	flight->history.max_bytes = options->flight_memory;
	flight->triggers.window_ns = options->window_ns;
	recording->kept = flight;
	return 0;
}

static void free_flight(struct recording *recording)
{
	struct flight *flight = recording->kept;

	history_free(&flight->history);
	free(flight->last_path);
	free(flight);
}

/* However long a hitch or a freeze lasts, the history keeps its start while memory allows. */
static void hold_hitches(struct recording *recording)
{
	struct flight *flight = recording->kept;
	const struct trigger *waiting = &flight->triggers.waiting;
	uint64_t since_ns = watch_open_since(&recording->watch);

	if (recording->watch.worst.duration_ns)
		since_ns = MIN(since_ns, recording->watch.first_start_ns);
	if (waiting->worst.duration_ns)
		since_ns = MIN(since_ns, waiting->first_start_ns);
	flight->history.needed_since_ns =
		excess(since_ns, MIN(LEAD_NS, flight->history.window_ns / 2));
}

static void keep_chunk(void *recording, struct ktr_chunk *chunk)
{
	struct flight *flight = ((struct recording *)recording)->kept;

	hold_hitches(recording);
	history_add(&flight->history, chunk);
}

static void keep_digest(void *context, struct ktr_chunk *digest)
{
	struct recording *recording = context;

	if (recording->watch.finds_calm)
		feed_add(recording->feed, digest);
	keep_chunk(recording, digest);
}

static bool page_or_inventory_needs(unsigned int kind)
{
	return analysis_always_needs(kind) || inventory_needs(kind);
}

/* What outlasts the window comes from the chunks' digests, so that a chunk is seldom read again. */
static void start_flight(struct recording *recording)
{
	struct ktr_writer *writer = recording->recorder.drain.writer;

	/* A line in the game cannot wait until the frames around a chunk have been judged. */
	recording->watch.finds_calm = recording->options->page && !recording->options->live_path;
	ktr_writer_digest(writer,
			  recording->watch.finds_calm ? page_or_inventory_needs : inventory_needs,
			  keep_digest, recording);
	ktr_writer_limit_span(writer, HISTORY_CHUNK_NS);
	if (!recording->options->quiet)
		notice("keeping the last %s in memory; `katra snapshot` writes them to a file",
		       format_duration(recording->options->window_ns).text);
}

static void ask_snapshot(struct recording *recording, const char *trigger)
{
	struct flight *flight = recording->kept;

	triggers_request(&flight->triggers, trigger);
}

static void answer(struct recording *recording, const char *path, const struct error *error)
{
	struct flight *flight = recording->kept;

	/* A game that hitches all the time would otherwise fill the terminal with one complaint. */
	if (error && strcmp(error->text, flight->last_failure.text) != 0) {
		progress_clear(&recording->progress);
		failure(error);
	}
	flight->last_failure = error ? *error : (struct error){ 0 };
	set_outcome(&recording->posting.answer, path, error);
	recording->posting.answered = recording->posting.begun;
	post_now(recording);
}

static void tell_of(struct recording *recording, const struct snapshot *snapshot)
{
	progress_clear(&recording->progress);
	if (!recording->options->quiet)
		notice("wrote %s (%s, %s), for %s", snapshot->path,
		       format_duration(snapshot->excerpt.span_ns).text,
		       format_bytes(snapshot->bytes).text, snapshot->trigger);
	if (snapshot->excerpt.squeezed)
		notice("%s is shorter than the window; give a larger --flight-memory, or record fewer groups (--events)",
		       snapshot->path);
}

static void collect(struct recording *recording)
{
	struct flight *flight = recording->kept;
	struct snapshot *snapshot = &flight->snapshot;

	if (!flight->writing)
		return;
	snapshot_wait(snapshot);
	if (snapshot->path) {
		recording->snapshot_bytes += snapshot->bytes;
		recording->posting.snapshots++;
		free(flight->last_path);
		flight->last_path = xstrdup(snapshot->path);
		tell_of(recording, snapshot);
	}
	flight->failed |= !snapshot->path;
	answer(recording, snapshot->path, snapshot->path ? NULL : &snapshot->error);
	snapshot_free(snapshot);
	flight->writing = false;
}

/* Each recording has its own --max-size, so this is what keeps many of them from filling a disk. */
static int check_disk(const char *base, uint64_t bytes, struct error *error)
{
	char *folder = folder_of(base);
	struct statvfs disk;
	uint64_t reserve;
	int result = 0;

	if (!statvfs(folder, &disk) && disk.f_blocks) {
		reserve = MIN((uint64_t)disk.f_blocks * disk.f_frsize / RESERVE_PART, RESERVE_MAX);
		if ((uint64_t)disk.f_bavail * disk.f_frsize < reserve + bytes)
			result = fail(
				error,
				"cannot take a snapshot of a hitch: it would leave less than %s free in %s; delete old snapshots or other files",
				format_bytes(reserve).text, folder);
	}
	free(folder);
	return result;
}

/* Hitches leave a quarter of the room, so that they cannot crowd out a hotkey or a crash. */
static int check_room(const struct recording *recording, struct snapshot *snapshot,
		      struct error *error)
{
	const struct excerpt *excerpt = &snapshot->excerpt;
	const struct flight *flight = recording->kept;
	uint64_t limit = recording->options->max_size;
	uint64_t total = recording->snapshot_bytes + KTR_FILE_OVERHEAD +
			 properties_size(recording->properties) + excerpt->bytes +
			 excerpt->chunks.count * KTR_INDEX_BYTES_PER_CHUNK;
	uint64_t share = flight->trigger.hitch && recording->snapshot_bytes ? limit / 4 * 3 : limit;

	snapshot->names.room = excess(share, total);
	if (total <= share)
		return flight->trigger.hitch ? check_disk(snapshot->base, excerpt->bytes, error) :
					       0;
	return fail(
		error,
		"cannot take a snapshot%s: the snapshots would outgrow %s%s; next time give a larger --max-size",
		flight->trigger.hitch ? " of a hitch" : "",
		flight->trigger.hitch ? "their share of " : "", format_bytes(limit).text);
}

static void take_snapshot(struct recording *recording, bool last)
{
	struct flight *flight = recording->kept;
	uint64_t now = recording->recorder.sealed_ns;
	struct error error;

	recording->properties = follow_describe(recording, recording->properties);
	hold_hitches(recording);
	flight->trigger = triggers_take(&flight->triggers, now);
	flight->snapshot = (struct snapshot){
		.base = recording->options->path,
		.properties = (const char *const *)recording->properties,
		.trigger = flight->trigger.text,
		.trigger_frame_ns = flight->trigger.worst.start_ns,
		.excerpt = history_excerpt(&flight->history, now),
		.names = { .held = recording->session.held, .in_background = !last },
	};
	flight->writing = !check_room(recording, &flight->snapshot, &error);
	if (flight->writing) {
		snapshot_start(&flight->snapshot);
		return;
	}
	snapshot_free(&flight->snapshot);
	answer(recording, NULL, &error);
}

static void take_findings(struct recording *recording)
{
	struct flight *flight = recording->kept;
	struct watch *watch = &recording->watch;

	if (watch->worst.duration_ns)
		triggers_hitch(&flight->triggers, &watch->worst, watch->first_start_ns);
	if (watch->crashed)
		triggers_crash(&flight->triggers, watch->crashed, monotonic_ns());
	watch->worst = (struct long_frame){ 0 };
	watch->crashed = 0;
}

static void look_for_core_dump(struct recording *recording, uint64_t now)
{
	const uint32_t pids[] = { recording->watch.presenter, recording->posting.command.pid };
	uint64_t frames = watch_frames(&recording->watch);
	struct flight *flight = recording->kept;

	if (now < flight->checked_ns + CORE_CHECK_NS)
		return;
	for (size_t i = 0; frames == flight->checked_frames && i < ARRAY_SIZE(pids); i++)
		if (is_dumping_core(pids[i]))
			triggers_crash(&flight->triggers, pids[i], now);
	flight->checked_ns = now;
	flight->checked_frames = frames;
}

static bool step_flight(struct recording *recording)
{
	struct flight *flight = recording->kept;
	uint64_t now = monotonic_ns();

	take_findings(recording);
	look_for_core_dump(recording, now);
	if (flight->writing && snapshot_done(&flight->snapshot))
		collect(recording);
	if (flight->writing || !triggers_due(&flight->triggers, now))
		return true;

	/* Before the flush, so that whoever has not seen this yet is served by it. */
	recording->posting.begun++;
	post_now(recording);
	watch_step(&recording->watch, true);
	recorder_flush(&recording->recorder);
	take_findings(recording);
	take_snapshot(recording, false);
	return true;
}

/* A hitch is ruled on within some frames. A spell or a step is due as soon as it is. */
static bool awaits_ruling(const struct recording *recording, uint64_t now)
{
	const struct watch *watch = &recording->watch;

	return watch->hitch_ns == HITCH_AUTO && now < watch->overdue.presented_ns + SOON_RULED_NS &&
	       excess(watch->overdue.presented_ns, watch_open_since(watch)) >= SOON_RULED_NS;
}

static uint64_t next_step_ns(const struct recording *recording)
{
	const struct flight *flight = recording->kept;
	uint64_t now = monotonic_ns(), time = now + flight->history.window_ns / STEPS_IN_WINDOW;

	if (flight->writing || awaits_ruling(recording, now))
		return now;
	return triggers_pending(&flight->triggers) ? MIN(time, flight->triggers.waiting.due_ns) :
						     time;
}

static void summarise(const struct recording *recording)
{
	const struct flight *flight = recording->kept;
	unsigned int count = recording->posting.snapshots;
	char *written = count ? xasprintf("%u snapshot%s (%s)", count, count == 1 ? "" : "s",
					  format_bytes(recording->snapshot_bytes).text) :
				xstrdup("no snapshot");

	print_summary(recording, written, flight->last_path);
	free(written);
}

static int finish_flight(struct recording *recording, struct error *error)
{
	struct flight *flight = recording->kept;
	int result = 0;

	take_findings(recording);
	if (recording->child.crashed)
		triggers_crash(&flight->triggers, recording->child.pid, monotonic_ns());
	collect(recording);
	if (triggers_pending(&flight->triggers)) {
		recording->posting.begun++;
		take_snapshot(recording, true);
		collect(recording);
	}
	if (!recording->options->quiet)
		summarise(recording);
	if (flight->failed)
		result = fail(
			error,
			"the recording has ended, but not all of its snapshots could be written");
	free_flight(recording);
	return result;
}

const struct keeper flight_keeper = {
	.open = open_flight,
	.undo = free_flight,
	.start = start_flight,
	.sink = keep_chunk,
	.ask_snapshot = ask_snapshot,
	.step = step_flight,
	.next_step_ns = next_step_ns,
	.finish = finish_flight,
};
