// SPDX-License-Identifier: MIT
/* katra status: the sessions that this user may see. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <katra/ioctl.h>

#include "cli.h"
#include "record/control/sessions.h"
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

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static void print_json_program(const struct program *program)
{
	printf("{\"pid\": %u, \"name\": ", program->pid);
	print_json_string(stdout, program->name);
	putchar('}');
}

static void print_json_posting(const struct posting *posting)
{
	printf("\"events\": %" PRIu64 ", \"events_per_s\": %.0f, \"frames\": %" PRIu64
	       ", \"frames_per_s\": %.1f, \"flight_ns\": %" PRIu64
	       ", \"snapshots\": %u, \"output\": ",
	       posting->events, posting->events_per_s, posting->frames, posting->frames_per_s,
	       posting->window_ns, posting->snapshots);
	print_json_string(stdout, posting->output.text);
}

static void print_json_session(const struct live_session *session)
{
	const struct program *program = session_program(session);
	const struct vitals *vitals = &session->vitals;

	printf("{\"id\": %u, \"uid\": %u, \"recorder_pid\": %u, \"state\": \"%s\", \"kernel\": %s, "
	       "\"system_wide\": %s, \"age_ns\": %" PRIu64 ", \"program\": ",
	       vitals->id, session->uid, session->recorder, state_name(session),
	       json_bool(vitals->kernel), json_bool(vitals->system_wide), vitals->age_ns);
	if (program)
		print_json_program(program);
	printf("%s, \"targets\": [", program ? "" : "null");
	for (size_t i = 0; i < session->nr_targets; i++) {
		fputs(i ? ", " : "", stdout);
		print_json_program(&session->targets[i]);
	}
	printf("], \"bytes_per_s\": %.0f, \"lane_fill\": %.3f, \"lost\": %" PRIu64 ", ",
	       vitals->bytes_per_s, (double)vitals->fill / 1024, vitals->lost);
	if (session->board >= 0)
		print_json_posting(&session->posting);
	else
		fputs("\"events\": null, \"events_per_s\": null, \"frames\": null, \"frames_per_s\": "
		      "null, \"flight_ns\": null, \"snapshots\": null, \"output\": null",
		      stdout);
	putchar('}');
}

static void print_json(const session_list *list)
{
	fputs("{\"sessions\": [", stdout);
	for (size_t i = 0; i < list->count; i++) {
		fputs(i ? ", " : "", stdout);
		print_json_session(&list->items[i]);
	}
	puts("]}");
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
	puts(session->vitals.kernel ? "" : ", no kernel data");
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
