// SPDX-License-Identifier: MIT
/* A recording from its start to its end. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/launch/environment.h"
#include "record/drain/properties.h"
#include "record/launch/sudo.h"
#include "record/observe/observer.h"
#include "../common/steam.h"
#include "code/symbols/held.h"
#include "commentary.h"
#include "record/output/latest.h"
#include "util/clock.h"

/* Leaves the session unopened if it is to do without the module; @why_not then says why. */
static int open_kernel_session(struct recording *recording, struct error *why_not,
			       struct error *error)
{
	const struct record_options *options = recording->options;
	struct katra_hello hello;
	int fd;

	if (options->kernel == KERNEL_UNUSED)
		return 0;
	fd = device_open(&hello, why_not);
	if (fd >= 0)
		return session_open_device(&recording->session, fd, &options->session, error);
	if (options->pid || options->session.system_wide)
		return fail(error, "%s needs the module: %s", options->pid ? "-p" : "-a",
			    why_not->text);
	return options->kernel == KERNEL_REQUIRED ? fail(error, "%s", why_not->text) : 0;
}

static int open_shared_session(struct recording *recording, const struct error *no_module,
			       struct error *error)
{
	struct session *session = &recording->session;
	struct error no_better = { 0 };

	if (session_open_shared(session, &recording->options->session, error))
		return -1;
	observer_open(session, recording->options->source, &no_better);
	if (no_module->text[0])
		notice("recording without the module, with %s: %s", source_words(session->source),
		       no_module->text);
	if (no_better.text[0])
		notice("%s, so katra will explain less; see `katra doctor`", no_better.text);
	if (session->warning)
		notice("%s", session->warning);
	return 0;
}

static void tell_observers_news(struct recording *recording)
{
	struct observer *observer = recording->session.observer;
	const char *news = observer ? observer_take_news(observer) : NULL;

	if (!news)
		return;
	progress_clear(&recording->progress);
	notice("%s", news);
}

/* Ctrl-Z stops the recorder together with the game, so it must see the game stopped first. */
static void obey_stop(struct recording *recording)
{
	if (!child_stop_is_pending())
		return;
	if (recording->session.observer) {
		child_await_stop(&recording->child);
		recording->session.observer_ops->catch_up(recording->session.observer, true);
	}
	child_allow_stop(true);
	child_allow_stop(false);
}

static int start_subject(struct recording *recording, struct error *error)
{
	const struct record_options *options = recording->options;
	struct session *session = &recording->session;
	struct child *child = &recording->child;

	if ((options->pid && session_target(session, options->pid, error)) ||
	    session->ops->start(session, error))
		return -1;
	if (session->missing_sources[0])
		notice("this kernel cannot report %s, so a hitch from there may stay unexplained; "
		       "the rest is recorded",
		       session->missing_sources);
	follow_start(recording);
	if (!options->argv)
		return 0;
	if (environment_prepare(session->variable, session->options.groups, error))
		return -1;
	child->pid = launch(session, options->argv, &child->inheritance, error);
	child->running = child->pid > 0;
	if (child->running || child->pid == LAUNCH_BAD_COMMAND)
		steam_guard_command(NULL);
	return child->running ? 0 : -1;
}

static void pass_chunk(void *context, struct ktr_chunk *chunk)
{
	struct recording *recording = context;

	feed_add(recording->feed, chunk);
	commentary_wake(recording);
	recording->keeper->sink(recording, chunk);
}

static int start(struct recording *recording, struct error *error)
{
	const struct record_options *options = recording->options;

	recording->session.held = held_new();
	recorder_init(&recording->recorder, &recording->session, pass_chunk, recording);
	watch_start(&recording->watch, &recording->recorder.drain, options->hitch_ns);
	post_start(recording);
	if (start_subject(recording, error)) {
		recording->recorder.sink = NULL;
		recorder_finish(&recording->recorder);
		feed_end(recording->feed);
		post_end(recording, error);
		follow_free(&recording->follow);
		held_free(recording->session.held);
		return -1;
	}
	recording->posting.command.pid = options->pid ?: recording->child.pid;
	recording->properties = properties_describe(
		&recording->session, options->argv ?: (char *[]){ options->subject, NULL });
	feed_describe(recording->feed, recording->properties);
	recording->keeper->start(recording);
	latest_set(recording->properties, options->path, NULL);
	commentary_start(recording);
	progress_init(&recording->progress, options->quiet);
	return 0;
}

static void ask_snapshot(struct recording *recording, const char *trigger)
{
	if (recording->keeper->ask_snapshot)
		recording->keeper->ask_snapshot(recording, trigger);
}

/* Passes on requests for a snapshot, and returns whether there is one to stop. */
static bool take_requests(struct recording *recording, bool draining)
{
	const struct katra_stats *stats = &recording->recorder.stats;
	unsigned int left = board_take_requests(&recording->board);
	bool signalled = recording->child.snapshot_signalled;

	if (stats->snapshot_requests != recording->snapshot_requests)
		ask_snapshot(recording, "a request");
	/* These have not been through the session, which marks its own. */
	if (signalled || left & 1U << REQUEST_SNAPSHOT) {
		if (draining)
			drain_note(&recording->recorder.drain, KATRA_KIND_SNAPSHOT);
		ask_snapshot(recording, signalled ? "SIGUSR1" : "a request");
	}
	recording->snapshot_requests = stats->snapshot_requests;
	recording->child.snapshot_signalled = false;
	return stats->stop_requests || left & 1U << REQUEST_STOP;
}

static bool subject_has_ended(struct recording *recording)
{
	const struct record_options *options = recording->options;

	if (options->argv)
		return !recording->child.running && !follow_goes_on(recording);
	if (options->session.system_wide)
		return options->pid && kill(options->pid, 0) && errno == ESRCH;
	return !recording->recorder.stats.tasks;
}

static bool time_is_up(const struct recording *recording)
{
	uint64_t duration = recording->options->duration_ns;

	return child_time_is_up(&recording->child) ||
	       (duration && monotonic_ns() >= recording->recorder.started_ns + duration);
}

/* Without the module, no event tells that a launcher's game has crashed. */
static void take_orphans_crash(struct recording *recording)
{
	if (recording->child.crashed_orphan)
		recording->watch.crashed = recording->child.crashed_orphan;
	recording->child.crashed_orphan = 0;
}

/* That of timeout(1), when it had to end its command. */
#define STATUS_TIMED_OUT 124

/* A wrapper tells of its game's death by its status. */
static void watch_silence(struct recording *recording, bool last)
{
	const struct child *child = &recording->child;
	struct overdue *overdue = &recording->watch.overdue;

	overdue->killed =
		(!child->running && (child->status > 128 || child->status == STATUS_TIMED_OUT)) ||
		(uint32_t)child->killed == overdue->pid;
	if (child->deadline_ns && !overdue->dismissed_ns)
		overdue->dismissed_ns = monotonic_ns();
	watch_step(&recording->watch, last);
}

/* When something is due that no signal and no alarm of the session announces. */
static uint64_t next_turn_ns(const struct recording *recording)
{
	uint64_t duration = recording->options->duration_ns, time = follow_next_ns(recording);

	if (recording->child.signal_fd < 0)
		return 0;
	if (duration)
		time = MIN(time, recording->recorder.started_ns + duration);
	if (recording->child.deadline_ns)
		time = MIN(time, recording->child.deadline_ns);
	if (recording->keeper->next_step_ns)
		time = MIN(time, recording->keeper->next_step_ns(recording));
	return MIN(time, watch_next_ns(&recording->watch));
}

static void drain_to_the_end(struct recording *recording)
{
	do {
		recorder_step(&recording->recorder);
		watch_silence(recording, false);
		if (take_requests(recording, true) || !recording->keeper->step(recording))
			break;
		tell_observers_news(recording);
		follow_update(recording);
		post_update(recording);
		progress_update(recording);
		recorder_sleep(&recording->recorder, recording->child.signal_fd,
			       next_turn_ns(recording));
		child_wait(&recording->child, 0);
		obey_stop(recording);
		take_orphans_crash(recording);
	} while (!subject_has_ended(recording) && !time_is_up(recording));

	child_allow_stop(true);
	recorder_step(&recording->recorder);
	watch_silence(recording, true);
	recorder_finish(&recording->recorder);
	feed_end(recording->feed);
	watch_finish(&recording->watch);
	take_requests(recording, false);
	progress_clear(&recording->progress);
	follow_finish(recording);
}

static int finish(struct recording *recording)
{
	struct child *child = &recording->child;
	struct error error;
	int result = recording->keeper->finish(recording, &error);

	if (result)
		failure(&error);
	commentary_finish(recording);
	held_free(recording->session.held);
	session_close(&recording->session);
	post_end(recording, result ? &error : NULL);
	properties_free(recording->properties);
	follow_free(&recording->follow);

	if (child->running && (child_time_is_up(child) || !recording->options->quiet))
		notice("%s (pid %d) is still running, and no longer recorded%s",
		       recording->options->argv[0], child->pid,
		       child_time_is_up(child) ? "" : "; waiting for it to exit");
	/* Whoever started the game through katra is waiting for the game. */
	while (child->running && !child_time_is_up(child))
		child_wait(child, NS_PER_S);
	return child->status ?: result ? EXIT_FAILURE : EXIT_SUCCESS;
}

int record(const struct record_options *options)
{
	struct recording recording = {
		.options = options,
		.keeper = options->window_ns ? &flight_keeper : &file_keeper,
	};
	struct error why_not = { 0 }, error;

	/* No file is touched as root: the module is all that needs it. */
	if (open_kernel_session(&recording, &why_not, &error) ||
	    sudo_leave(recording.session.has_module && options->argv, &error) ||
	    recording.keeper->open(&recording, &error))
		goto close;
	if (options->live_path && line_check(options->live_path, options->path, &error))
		goto undo;
	child_take_signals(&recording.child);
	if ((!recording.session.has_module && open_shared_session(&recording, &why_not, &error)) ||
	    start(&recording, &error))
		goto undo;
	drain_to_the_end(&recording);
	return finish(&recording);

undo:
	recording.keeper->undo(&recording);
close:
	session_close(&recording.session);
	return failure(&error);
}
