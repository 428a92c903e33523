/* SPDX-License-Identifier: MIT */
/* What the name of an output promises about its format. Case does not matter. */
#ifndef KATRA_TOOLS_SUFFIX_H
#define KATRA_TOOLS_SUFFIX_H

#include <stdbool.h>

/* What follows the last dot of the file's name; "" if it has none. */
const char *suffix_of(const char *path);

/* Whether programs will take a file with this suffix for a format that is not plain text. */
bool suffix_names_format(const char *suffix);

#endif
