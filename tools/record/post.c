// SPDX-License-Identifier: MIT
/* Keeps the board up to date, for `katra status`, `katra snapshot` and `katra stop`. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record.h"
#include "util/clock.h"
#include "util/files.h"

#define POST_NS (250 * NS_PER_MS)

/* A process that has gone keeps the name that it had. */
void name_program(struct program *program)
{
	char path[32], name[sizeof(program->name)] = "";

	snprintf(path, sizeof(path), "/proc/%u/comm", program->pid);
	if (program->pid && read_line(path, name, sizeof(name)))
		memcpy(program->name, name, sizeof(name));
}

/* The reader is in another folder, so a path is made absolute. */
void set_outcome(struct outcome *outcome, const char *path, const struct error *error)
{
	char *whole = error ? NULL : absolute_path(path);

	outcome->failed = error != NULL;
	snprintf(outcome->text, sizeof(outcome->text), "%s", error ? error->text : whole);
	free(whole);
}

static struct sample take_sample(const struct recording *recording)
{
	const struct recorder *recorder = &recording->recorder;
	struct sample sample = { .time_ns = monotonic_ns(),
				 .frames = watch_frames(&recording->watch) };
	const struct drain *drain = &recorder->drain;

	for (size_t kind = 0; kind < ARRAY_SIZE(drain->kinds); kind++)
		sample.events += kind == KATRA_KIND_STRING ? 0 : drain->kinds[kind];
	for (size_t i = 0; i < drain->nr_lanes; i++)
		sample.bytes += drain->lanes[i].tail;
	return sample;
}

/* Over the last one to two seconds. */
static void measure(struct recording *recording)
{
	struct sample now = take_sample(recording), *then = recording->samples;
	struct posting *posting = &recording->posting;
	double seconds;

	if (now.time_ns >= then[1].time_ns + NS_PER_S) {
		then[0] = then[1];
		then[1] = now;
	}
	seconds = (double)MAX(now.time_ns - then->time_ns, POST_NS) / NS_PER_S;
	posting->events = now.events;
	posting->frames = now.frames;
	posting->events_per_s = (double)(now.events - then->events) / seconds;
	/* The count starts again at a program's first Vulkan present. */
	posting->frames_per_s = (double)(now.frames - MIN(then->frames, now.frames)) / seconds;
	posting->vitals.bytes_per_s = (now.bytes - then->bytes) / seconds;
	posting->vitals.age_ns = now.time_ns - recording->recorder.started_ns;
	recording->posted_ns = now.time_ns;
}

/* One that has gone before it could be named does not replace the last. */
static void post_presenter(struct recording *recording)
{
	struct program presenter = { .pid = recording->watch.presenter };

	name_program(&presenter);
	if (presenter.name[0])
		recording->posting.presenter = presenter;
}

void post_now(struct recording *recording)
{
	board_post(&recording->board, &recording->posting);
}

void post_update(struct recording *recording)
{
	const struct recorder *recorder = &recording->recorder;
	struct posting *posting = &recording->posting;

	recording->fill = MAX(recording->fill, recorder->drain.fill);
	if (monotonic_ns() < recording->posted_ns + POST_NS)
		return;
	measure(recording);
	posting->vitals.state = recorder->stats.state;
	posting->vitals.lost = recorder->totals.lost;
	posting->vitals.fill = recording->fill;
	recording->fill = 0;
	post_presenter(recording);
	name_program(&posting->command);
	post_now(recording);
}

void post_start(struct recording *recording)
{
	const struct record_options *options = recording->options;
	struct posting *posting = &recording->posting;
	struct error error;

	posting->vitals = (struct vitals){
		.id = recording->session.id,
		.kernel = recording->session.has_module,
		.system_wide = options->session.system_wide,
	};
	posting->window_ns = options->window_ns;
	set_outcome(&posting->output, options->path, NULL);
	recording->samples[0].time_ns = recording->recorder.started_ns;
	recording->samples[1].time_ns = recording->recorder.started_ns;
	if (board_create(&recording->board, &error))
		notice("katra status, watch, snapshot and stop %s: %s",
		       recording->session.has_module ? "will tell less" :
						       "will not find this recording",
		       error.text);
	recording->feed = feed_new(recording->board.fd);
	post_now(recording);
}

void post_end(struct recording *recording, const struct error *error)
{
	if (error)
		set_outcome(&recording->posting.output, NULL, error);
	recording->posting.ended = true;
	post_now(recording);
	board_remove(&recording->board);
}
