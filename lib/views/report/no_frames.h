/* SPDX-License-Identifier: MIT */
/* The words for why a recording has no frames. */
#ifndef KATRA_REPORT_NO_FRAMES_H
#define KATRA_REPORT_NO_FRAMES_H

#include "trace/census.h"

/* Returned by value. It is short enough to be part of an error, and safe for a terminal. */
struct no_frames {
	char text[900];
};

/* The likely reason, what to do about it, and which programs ran. */
struct no_frames explain_no_frames(const struct census *census);

#endif
