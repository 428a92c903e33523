/* SPDX-License-Identifier: MIT */
/*
 * One short line about the latest hitch, for an overlay to show in the game. It is made of numbers
 * and of katra's own words only, since the overlay reads it through a shell.
 */
#ifndef KATRA_VIEWS_LIVE_TICKER_H
#define KATRA_VIEWS_LIVE_TICKER_H

#include "analysis/result.h"

#define TICKER_SECONDS 60
#define TICKER_BYTES 96

/* Empty when zeroed. */
struct ticker {
	uint64_t duration_ns; /* of the hitch that is shown; 0 for none */
	uint64_t shown_second;
	enum cause cause;
	struct ticker_second {
		uint64_t second;
		uint32_t hitches[CAUSE_COUNT];
	} seconds[TICKER_SECONDS];
};

struct ticker_line {
	char text[TICKER_BYTES];
};

void ticker_add(struct ticker *ticker, const struct hitch *hitch);

/* It ends in a newline. */
struct ticker_line ticker_line(const struct ticker *ticker, uint64_t now_ns);

/* Whether @text is all of such a line. */
bool is_ticker_line(const char *text);

#endif
