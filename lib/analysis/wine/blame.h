/* SPDX-License-Identifier: MIT */
/* What is said of a hitch whose path runs through wineserver, and what is in doubt then. */
#ifndef KATRA_ANALYSIS_WINE_BLAME_H
#define KATRA_ANALYSIS_WINE_BLAME_H

#include "analysis/blame/sentence.h"

void say_wineserver(struct sentence *sentence, const struct evidence *evidence);
uint32_t wineserver_doubts(const struct path_step *step);

#endif
