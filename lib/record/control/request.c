// SPDX-License-Identifier: MIT
/* Asking a recorder for a snapshot or a stop, and waiting for its answer. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "record/control/netlink.h"
#include "util/clock.h"

#define PATIENCE_S 30
#define POLL_US 10000

/* Returns 0 or an errno. */
static int send_request(const struct live_session *session, enum board_request request)
{
	if (!session->on_netlink)
		return board_ask(session->board, request) ? 0 : errno;
	return netlink_command(request == REQUEST_STOP ? KATRA_CMD_STOP : KATRA_CMD_SNAPSHOT,
			       session->vitals.id);
}

/* Brings the posting up to date, and says whether the recorder has more to come. */
static bool still_going(struct live_session *session)
{
	bool held;

	if (session->board < 0)
		return !netlink_command(KATRA_CMD_GET, session->vitals.id);
	/* In this order, the posting of a recorder that has gone is its last. */
	held = board_holder(session->board) >= 0;
	board_read(session->board, &session->posting);
	return held && !session->posting.ended;
}

static int report(const struct outcome *outcome, const char **file, struct error *error)
{
	if (outcome->failed)
		return fail(error, "%s", outcome->text);
	*file = outcome->text;
	return 0;
}

static int await(struct live_session *session, enum board_request request, const char **file,
		 struct error *error)
{
	uint64_t deadline = monotonic_ns() + PATIENCE_S * NS_PER_S;
	const struct posting *posting = &session->posting;
	uint32_t begun = posting->begun, id = session->vitals.id;

	for (bool going = true; going; usleep(POLL_US)) {
		going = still_going(session);
		if (request == REQUEST_SNAPSHOT && posting->answered > begun)
			return report(&posting->answer, file, error);
		if (going && monotonic_ns() > deadline)
			return fail(
				error,
				"session %u has not answered in %d s: its recorder (pid %u) may be suspended; the request stands",
				id, PATIENCE_S, session->recorder);
	}
	if (request == REQUEST_SNAPSHOT)
		return fail(error, "cannot take a snapshot: session %u ended first", id);
	if (session->board < 0)
		return 0;
	if (!posting->ended)
		return fail(error, "the recorder of session %u died before it finished", id);
	return posting->window_ns ? 0 : report(&posting->output, file, error);
}

int session_request(struct live_session *session, enum board_request request, const char **file,
		    struct error *error)
{
	bool has_board = session->board >= 0;
	int cause;

	*file = NULL;
	if (request == REQUEST_SNAPSHOT && has_board && !session->posting.window_ns)
		return fail(
			error,
			"cannot take a snapshot: session %u is not a flight recording, and all of it goes to %s; start one with `katra record --flight 30`",
			session->vitals.id, session->posting.output.text);
	cause = send_request(session, request);
	/* A session that has just ended may still be writing. */
	if (cause && cause != ESRCH)
		return fail(error, "cannot reach session %u: %s", session->vitals.id,
			    strerror(cause));
	if (request == REQUEST_SNAPSHOT && !has_board && !cause)
		return 0;
	return await(session, request, file, error);
}
