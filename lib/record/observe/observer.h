/* SPDX-License-Identifier: MIT */
/*
 * The kernel's side of a session without the module. A thread of the recorder takes what perf
 * events and /proc tell an ordinary user, and writes it as the module would have.
 */
#ifndef KATRA_RECORD_OBSERVE_OBSERVER_H
#define KATRA_RECORD_OBSERVE_OBSERVER_H

#include <sys/types.h>

#include "record/session/session.h"

/* The highest kernel.perf_event_paranoid that allows an ordinary user's perf events. */
#define PARANOID_MOST 2
#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"

/* The best source that this user has without the module. @why_not says what bars a better one. */
enum source observer_probe(struct error *why_not);

/*
 * Sets the session's source, to @most or less, and its observer unless that is SOURCE_NONE. If it
 * is less, @why_not says why.
 */
void observer_open(struct session *session, enum source most, struct error *why_not);

/* Starts on the command, between its fork and its exec. This may lower the session's source. */
void observer_start(struct observer *observer, pid_t pid);

/* What a limit has cost the recording so far, or NULL. Each is told once. */
const char *observer_take_news(struct observer *observer);

/* Which process presents, for the pressure in its cgroup. */
void observer_set_presenter(struct observer *observer, uint32_t pid);

#endif
