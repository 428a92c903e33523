/* SPDX-License-Identifier: MIT */
/* What a player pastes into a launcher, so that this copy of katra records a game. */
#ifndef KATRA_DOCTOR_LAUNCHERS_H
#define KATRA_DOCTOR_LAUNCHERS_H

#include "util/json.h"

void launchers_print(void);
void launchers_put_json(struct json_writer *json);

#endif
