/* SPDX-License-Identifier: MIT */
/* The module's generic netlink family. Each call returns 0 or an errno. */
#ifndef KATRA_CONTROL_NETLINK_H
#define KATRA_CONTROL_NETLINK_H

#include "record/control/sessions.h"

/* Adds the module's sessions to @list. Without the module there are none. */
int netlink_list(session_list *list);

int netlink_command(enum katra_command command, uint32_t id);

#endif
