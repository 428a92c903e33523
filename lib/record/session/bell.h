/* SPDX-License-Identifier: MIT */
/*
 * How programs wake the recorder without the module. They ring a futex, for which they need no
 * descriptor. The recorder waits for other things too, so a thread passes the ring on to poll().
 */
#ifndef KATRA_RECORD_SESSION_BELL_H
#define KATRA_RECORD_SESSION_BELL_H

#include "record/session/session.h"

/* Sets the session's alarms. Returns NULL if a limit stands in the way. */
struct bell *bell_new(struct session *session);
void bell_free(struct bell *bell);

/* As session_ops.arm. The thread starts at the first call, after a command has been forked. */
bool bell_arm(struct bell *bell);

/* For the recorder's own threads. @bell may be NULL. */
void bell_ring(struct bell *bell);

/* Whether there is a program that does not ring. In any thread; @bell may be NULL. */
bool bell_is_ignored(const struct bell *bell);

#endif
