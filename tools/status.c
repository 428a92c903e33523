// SPDX-License-Identifier: MIT
/* katra status: the sessions that this user may see. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <katra/ioctl.h>

#include "cli.h"
#include "record/control/sessions.h"
#include "util/json.h"
#include "util/text.h"

static const char *state_name(const struct live_session *session)
{
	static const char *const names[] = {
		[KATRA_SESSION_CREATED] = "starting",
		[KATRA_SESSION_RUNNING] = "recording",
		[KATRA_SESSION_PAUSED] = "paused",
		[KATRA_SESSION_STOPPED] = "ending",
	};

	return session->vitals.state < ARRAY_SIZE(names) ? names[session->vitals.state] : "unknown";
}

static void put_program(struct json_writer *json, const char *key, const struct program *program)
{
	if (!program) {
		json_put_null(json, key);
		return;
	}
	json_begin_object(json, key);
	JSON_PUT_MEMBER(json, program, pid);
	json_put_text(json, "name", program->name);
	json_end_object(json);
}

static void put_posting(struct json_writer *json, const struct posting *posting)
{
	JSON_PUT_MEMBER(json, posting, events);
	json_put_number(json, "events_per_s", "%.0f", posting->events_per_s);
	JSON_PUT_MEMBER(json, posting, frames);
	json_put_number(json, "frames_per_s", "%.1f", posting->frames_per_s);
	json_put_uint(json, "flight_ns", posting->window_ns);
	JSON_PUT_MEMBER(json, posting, snapshots);
	json_put_text(json, "output", posting->output.text);
}

static void put_unknown_posting(struct json_writer *json)
{
	static const char *const keys[] = {
		"events",    "events_per_s", "frames", "frames_per_s",
		"flight_ns", "snapshots",    "output",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_put_null(json, keys[i]);
}

static void put_session(struct json_writer *json, const struct live_session *session)
{
	const struct vitals *vitals = &session->vitals;

	JSON_PUT_MEMBER(json, vitals, id);
	JSON_PUT_MEMBER(json, session, uid);
	json_put_uint(json, "recorder_pid", session->recorder);
	json_put_text(json, "state", state_name(session));
	json_put_bool(json, "kernel", vitals->kernel);
	json_put_bool(json, "system_wide", vitals->system_wide);
	JSON_PUT_MEMBER(json, vitals, age_ns);
	put_program(json, "program", session_program(session));
	json_begin_array(json, "targets");
	for (size_t i = 0; i < session->nr_targets; i++)
		put_program(json, NULL, &session->targets[i]);
	json_end_array(json);
	json_put_number(json, "bytes_per_s", "%.0f", vitals->bytes_per_s);
	json_put_number(json, "lane_fill", "%.3f", (double)vitals->fill / 1024);
	JSON_PUT_MEMBER(json, vitals, lost);
	if (session->board >= 0)
		put_posting(json, &session->posting);
	else
		put_unknown_posting(json);
}

static void print_json(const session_list *list)
{
	struct json_writer json;

	json_begin_document(&json, stdout, JSON_SPACED);
	JSON_PUT_OBJECTS(&json, "sessions", *list, put_session);
	json_end_document(&json);
}

static void print_program(const struct program *program)
{
	print_text(stdout, program->name);
	printf(" (%u)", program->pid);
}

static void print_heading(const struct live_session *session)
{
	const struct program *program = session_program(session);
	uint64_t seconds = session->vitals.age_ns / NS_PER_S;

	printf("session %u: ", session->vitals.id);
	if (program)
		print_program(program);
	if (session->vitals.system_wide)
		printf("%sthe whole system", program ? " and " : "");
	else if (!program)
		fputs("no program", stdout);
	printf(", %s, %" PRIu64 ":%02u", state_name(session), seconds / 60,
	       (unsigned int)(seconds % 60));
	if (session->uid != geteuid())
		printf(", user %u", session->uid);
	puts(session->vitals.kernel ? "" : ", without the module");
}

static void print_output(const struct posting *posting)
{
	if (posting->window_ns)
		printf("  flight    the last %s; %u snapshot%s beside ",
		       format_duration(posting->window_ns).text, posting->snapshots,
		       posting->snapshots == 1 ? "" : "s");
	else
		fputs("  file      ", stdout);
	print_text(stdout, posting->output.text);
	putchar('\n');
}

static void print_session(const struct live_session *session)
{
	const struct posting *posting = &session->posting;
	const struct vitals *vitals = &session->vitals;

	print_heading(session);
	if (session->nr_targets > 1) {
		for (size_t i = 0; i < session->nr_targets; i++) {
			fputs(!i ? "  programs  " : i % 3 ? ", " : ",\n            ", stdout);
			print_program(&session->targets[i]);
		}
		putchar('\n');
	}
	fputs("  rate      ", stdout);
	if (session->board >= 0)
		printf("%.1f frames/s, %s events/s, ", posting->frames_per_s,
		       format_count((uint64_t)posting->events_per_s).text);
	printf("%s/s\n", format_bytes((uint64_t)vitals->bytes_per_s).text);
	printf("  lanes     %.0f%% full, %s events lost\n", (double)vitals->fill * 100 / 1024,
	       format_count(vitals->lost).text);
	if (session->board >= 0)
		print_output(posting);
}

static void print_sessions(const session_list *list)
{
	if (!list->count)
		puts("no session; start one with `katra record`");
	for (size_t i = 0; i < list->count; i++) {
		fputs(i ? "\n" : "", stdout);
		print_session(&list->items[i]);
	}
}

static int show(bool json, const char *before, struct error *error)
{
	session_list list;
	int result = sessions_find(&list, error) ?: sessions_measure(&list, error);

	if (!result) {
		fputs(before, stdout);
		(json ? print_json : print_sessions)(&list);
	}
	sessions_free(&list);
	return result;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "watch", no_argument, NULL, 'w' },
		{},
	};
	bool json = false, watch = false;
	const char *between = "";
	struct error error;
	int option;

	while ((option = next_option(argc, argv, "w", options)) != -1)
		*(option == 'j' ? &json : &watch) = true;
	if (optind < argc)
		usage_error("'%s' is not expected: every session is listed", argv[optind]);
	for (;;) {
		if (show(json, between, &error))
			return failure(&error);
		if (!watch || fflush(stdout))
			return EXIT_SUCCESS;
		if (!json)
			between = isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n";
		sleep(1);
	}
}

const struct command status_command = {
	.name = "status",
	.summary = "list the recordings that are running",
	.usage = "[--json] [--watch]",
	.help = "Lists your sessions, with their programs, rates, lane fill and losses. Root sees everyone's.\n"
		"\n"
		"  --json        one JSON object, on one line\n"
		"  -w, --watch   again every second, until interrupted\n",
	.run = run,
};
