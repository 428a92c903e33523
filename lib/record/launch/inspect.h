/* SPDX-License-Identifier: MIT */
/* What /proc tells of whether a process draws, and whether its frames can reach a session. */
#ifndef KATRA_RECORD_INSPECT_H
#define KATRA_RECORD_INSPECT_H

#include "record/launch/family.h"
#include "record/session/session.h"

/* Finds its census facts. Returns false for a process that is in the middle of an exec or exit. */
bool inspect(const struct relative *process, const struct session *session, uint32_t *facts);

#endif
