/* SPDX-License-Identifier: MIT */
/* Small questions about this machine. */
#ifndef KATRA_DOCTOR_SYSTEM_H
#define KATRA_DOCTOR_SYSTEM_H

#include <stdbool.h>

#include "util/macros.h"

enum family {
	FAMILY_DEBIAN,
	FAMILY_FEDORA,
	FAMILY_ARCH,
	FAMILY_SUSE,
	FAMILY_READ_ONLY, /* SteamOS, Bazzite and others whose updates replace the whole system */
	FAMILY_OTHER,
};

/* Of the distribution, by os-release. In a Flatpak it is the host's. */
enum family system_family(void);

/* Whether this copy of katra is one that make dist built. */
bool came_as_archive(void);

/* What `uname -r` prints. */
const char *kernel_release(void);

/* Whether the running kernel was built with it, as its modules must be too. */
bool kernel_needs_clang(void);

bool path_exists(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
