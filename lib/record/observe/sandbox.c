// SPDX-License-Identifier: MIT
#include "record/observe/sandbox.h"

#include <stdio.h>

#include "util/files.h"

void sandboxed_processes(const char *ring_name, id_vector *pids)
{
	size_t kept = 0;

	proc_list(0, pids);
	for (size_t i = 0; i < pids->count; i++) {
		bool foreign;
		char path[32];

		snprintf(path, sizeof(path), "/proc/%u/maps", pids->items[i]);
		if (proc_is_foreign(pids->items[i], &foreign) && foreign &&
		    has_line(path, "", ring_name))
			pids->items[kept++] = pids->items[i];
	}
	pids->count = kept;
}
