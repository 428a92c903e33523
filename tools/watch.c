// SPDX-License-Identifier: MIT
/* katra watch: the report's analysis, run on a recording's feed. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"
#include "record/control/sessions.h"
#include "record/launch/sudo.h"
#include "record/live/follower.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"
#include "views/live/live.h"
#include "views/report/report.h"

/* For a recorder that a script has only just started. */
#define GRACE_NS NS_PER_S
#define SEARCH_US 200000
#define USUAL_ROWS 24
#define SCREEN_BYTES (64U << 10)

enum form {
	FORM_LINES,
	FORM_SCREEN,
	FORM_JSON,
};

struct watcher {
	enum form form;
	struct live_session *session;
	struct follower follower;
	struct standings standings;
	uint64_t origin_ns;
	uint64_t shown; /* the mishaps that were printed, or the frames that were drawn */
};

static void print_up_to(struct watcher *watcher, uint64_t end)
{
	while (watcher->form == FORM_LINES && watcher->shown < end)
		print_mishap(stdout, &watcher->standings, watcher->shown++, watcher->origin_ns);
}

static void show(struct watcher *watcher)
{
	const struct standings *standings = &watcher->standings;
	struct winsize window = { 0 };

	print_up_to(watcher, standings->mishaps);
	if (watcher->form == FORM_SCREEN && watcher->shown != standings->frames) {
		watcher->shown = standings->frames;
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
		draw_standings(stdout, standings, watcher->origin_ns, window.ws_row ?: USUAL_ROWS);
	}
	fflush(stdout);
}

static void take_frame(void *context, const struct frame *frame, const struct hitch *hitch)
{
	struct watcher *watcher = context;

	if (watcher->form == FORM_JSON && hitch) {
		report_hitch_json(stdout, hitch);
		fflush(stdout);
	}
	standings_add(&watcher->standings, frame, hitch);
	/* The last may be a spell that has more frames to come. */
	print_up_to(watcher, excess(watcher->standings.mishaps, 1));
}

static bool caught_up(void *context)
{
	struct watcher *watcher = context;
	struct live_session *session = watcher->session;

	show(watcher);
	if (!session->posting.presenter.pid)
		board_read(session->board, &session->posting);
	watcher->follower.names.pid = session->posting.presenter.pid;
	return !ferror(stdout) && board_holder(session->board) >= 0;
}

static void fell_behind(void *unused, uint64_t events)
{
	notice("fell behind and missed %s events, with any hitches among them; the recording is whole",
	       format_count(events).text);
}

static void analyse_feed(struct watcher *watcher, struct ktr_reader *reader)
{
	const struct analysis_options options = { .on_frame = take_frame, .context = watcher };

	if (watcher->follower.unseen)
		notice("the recording's first %s events are no longer in its feed, so this begins later",
		       format_count(watcher->follower.unseen).text);
	else
		watcher->origin_ns = ktr_summary(reader)->start_ns;
	if (watcher->form == FORM_SCREEN)
		fputs("\033[H\033[2J", stdout);
	analysis_free(analyse(reader, &options));
	watcher->shown = watcher->form == FORM_SCREEN ? UINT64_MAX : watcher->shown;
	show(watcher);
	if (watcher->form == FORM_LINES) {
		fputs(watcher->shown ? "\n" : "", stdout);
		print_standings(stdout, &watcher->standings, CAUSE_COUNT);
	}
}

static int check_session(const struct live_session *session, struct error *error)
{
	uid_t user = geteuid();

	if (session->uid != user && !(sudo_user(&user) && session->uid == user))
		return fail(error, "cannot watch session %u: only its owner, user %u, may",
			    session->vitals.id, session->uid);
	if (session->board < 0)
		return fail(
			error,
			"cannot watch session %u: its file in /dev/shm is out of reach; if it runs in a sandbox, run katra watch in there",
			session->vitals.id);
	if (!feed_look(&(struct feed_reader){ session->board }))
		return fail(
			error,
			"cannot watch session %u: it has no feed; its recorder is an older katra, or /dev/shm is full",
			session->vitals.id);
	return 0;
}

static int watch(struct live_session *session, enum form form, struct error *error)
{
	struct watcher watcher = {
		.form = form,
		.session = session,
		.follower = { caught_up, fell_behind, &watcher, .names.held = held_new() },
		.origin_ns = excess(monotonic_ns(), session->vitals.age_ns),
	};
	const struct program *program = session_program(session);
	struct ktr_reader *reader;

	notice("watching session %u%s%s", session->vitals.id,
	       program && program->name[0] ? ": " : "", program ? program->name : "");
	watcher.follower.names.pid = session->posting.presenter.pid;
	reader = follower_open(&watcher.follower, session->board);
	if (reader)
		analyse_feed(&watcher, reader);
	follower_close(&watcher.follower);
	held_free(watcher.follower.names.held);
	standings_free(&watcher.standings);
	if (watcher.follower.feed.header.ended || ferror(stdout))
		return 0;
	return fail(error, "the recorder of session %u died before it finished",
		    session->vitals.id);
}

static struct live_session *find(session_list *list, const char *name, uint64_t deadline_ns,
				 struct error *error)
{
	for (; !sessions_find(list, error); usleep(SEARCH_US)) {
		struct live_session *session = sessions_choose(list, name, error);

		if (session || monotonic_ns() > deadline_ns || (!name && list->count > 1))
			return session;
		sessions_free(list);
	}
	return NULL;
}

static int run(int argc, char **argv)
{
	static const struct option known[] = { { "json", no_argument, NULL, 'j' },
					       { "wait", no_argument, NULL, 'w' },
					       {} };
	static char buffer[SCREEN_BYTES];
	enum form form = is_capable_terminal(STDOUT_FILENO) ? FORM_SCREEN : FORM_LINES;
	uint64_t deadline_ns = monotonic_ns() + GRACE_NS;
	struct live_session *session;
	struct error error;
	session_list list;
	bool failed;

	for (int option; (option = next_option(argc, argv, "", known)) != -1;) {
		if (option == 'j')
			form = FORM_JSON;
		else
			deadline_ns = UINT64_MAX;
	}
	/* A screen goes out in one write, so that Ctrl-C leaves the terminal as it was. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	session = find(&list, optind < argc ? only_operand(argc, argv, "session") : NULL,
		       deadline_ns, &error);
	failed = !session || check_session(session, &error) || watch(session, form, &error);
	sessions_free(&list);
	return failed ? failure(&error) : EXIT_SUCCESS;
}

const struct command watch_command = {
	.name = "watch",
	.summary = "say why frames are late while the game runs",
	.usage = "[--json] [--wait] [SESSION]",
	.help = "Follows one of your recordings until it ends, and shows each hitch with its cause and\n"
		"code, under a running ranking. It begins with the hitches of the last few minutes.\n"
		"\n"
		"  --json   a line for each hitch, with the object that `katra report --json` has for it\n"
		"  --wait   if there is no such recording yet, wait for one\n"
		"\n" SESSION_HELP,
	.run = run,
};
