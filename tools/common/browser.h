/* SPDX-License-Identifier: MIT */
#ifndef KATRA_TOOLS_BROWSER_H
#define KATRA_TOOLS_BROWSER_H

#include "util/error.h"

/* Has the desktop show a page. */
int show_in_browser(const char *path, struct error *error);

#endif
