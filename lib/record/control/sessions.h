/* SPDX-License-Identifier: MIT */
/* Finds the sessions that this user may reach, with the module or without, and steers them. */
#ifndef KATRA_CONTROL_SESSIONS_H
#define KATRA_CONTROL_SESSIONS_H

#include <katra/netlink.h>

#include "record/control/board.h"
#include "util/alloc.h"

struct live_session {
	struct vitals vitals;
	uint32_t uid;
	uint32_t recorder; /* its pid, or 0 */
	struct program targets[KATRA_GENL_TARGETS_MAX];
	size_t nr_targets;

	bool on_netlink;
	uint32_t written; /* bytes, free-running */

	int board; /* an fd, or -1 if the recorder has no board within reach */
	struct posting posting; /* zero without one */
};

typedef VECTOR(struct live_session) session_list;

/* After a failure, too, the list needs sessions_free(). */
int sessions_find(session_list *list, struct error *error);
void sessions_free(session_list *list);

/* Gives a rate to the sessions that have no board, which takes a moment if there are any. */
int sessions_measure(session_list *list, struct error *error);

/* The one with @name, which is an id or a program's name. If that is NULL, the user's only one. */
struct live_session *sessions_choose(const session_list *list, const char *name,
				     struct error *error);

/* The process that presents frames, else the command, else the first target; or NULL. */
const struct program *session_program(const struct live_session *session);

/* Makes the request and waits until it is done. *@file is what was written, or NULL if unknown. */
int session_request(struct live_session *session, enum board_request request, const char **file,
		    struct error *error);

#endif
