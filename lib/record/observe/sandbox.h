/* SPDX-License-Identifier: MIT */
/* Finds a recorded process of another pid namespace, which knows only its id in there. */
#ifndef KATRA_RECORD_OBSERVE_SANDBOX_H
#define KATRA_RECORD_OBSERVE_SANDBOX_H

#include "record/observe/procfs.h"

/* Fills @pids with the processes of other namespaces that have mapped the file @ring_name. */
void sandboxed_processes(const char *ring_name, id_vector *pids);

#endif
