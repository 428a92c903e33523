/* SPDX-License-Identifier: MIT */
/*
 * How the critical path runs through wineserver. In each of these, the thread at the end of @step's
 * chain is wineserver, and @caller is the wait whose call it serves, or NULL.
 */
#ifndef KATRA_ANALYSIS_WINE_PATH_H
#define KATRA_ANALYSIS_WINE_PATH_H

#include "analysis/path/step.h"

/* Sets the cause of @step, and who is blamed for it. */
void wineserver_classify(struct path_step *step, const struct interval *caller);

/* Whether the path ends at this wait, whoever woke wineserver from it. */
bool wineserver_ends_path(const struct path_step *step, const struct interval *caller);

/* Whether this wait stands for all of wineserver's earlier time too. */
bool wineserver_wait_reaches_back(const struct path_step *step, const struct interval *caller);

#endif
