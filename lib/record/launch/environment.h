/* SPDX-License-Identifier: MIT */
/* The environment in which a game loads katra's shims. */
#ifndef KATRA_RECORD_LAUNCH_ENVIRONMENT_H
#define KATRA_RECORD_LAUNCH_ENVIRONMENT_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

/*
 * Adds the shims for @groups to this process's environment, keeping what the user had there.
 * @variable is the NAME=VALUE by which they find their session. With KATRA_IDLE=1 they wait
 * for one, and @groups are those that it may want.
 */
int environment_prepare(const char *variable, uint32_t groups, struct error *error);

/* They are left out of a build that has no 32-bit compiler. */
bool environment_has_32_bit_shims(void);

#endif
