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
	FAMILY_STEAMOS,
	FAMILY_OTHER,
};

/* Of the distribution, by /etc/os-release. */
enum family system_family(void);

/* What `uname -r` prints. */
const char *kernel_release(void);

bool path_exists(const char *format, ...) PRINTF_LIKE(1, 2);

/* Whether a line of the file starts with @start and holds @text. */
bool has_line(const char *path, const char *start, const char *text);

/* @text as one word of a shell command. The caller frees it. */
char *shell_word(const char *text);

#endif
