/* SPDX-License-Identifier: MIT */
/* Under sudo, root only opens the session. Everything after that is done as the invoking user. */
#ifndef KATRA_RECORD_LAUNCH_SUDO_H
#define KATRA_RECORD_LAUNCH_SUDO_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

/* Whether this process is root on behalf of another user, and which. */
bool sudo_user(uid_t *uid);

/*
 * Becomes that user for good, if there is one: ids, groups and environment. With @with_device,
 * this process and its children can open /dev/katra even if the user otherwise cannot.
 * Call it before there is a second thread.
 */
int sudo_leave(bool with_device, struct error *error);

#endif
