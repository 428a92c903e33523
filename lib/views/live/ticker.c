// SPDX-License-Identifier: MIT
#include "views/live/ticker.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CALM "no hitch in the last minute\n"

/* A hitch stays for this long, so that it can be read, unless a longer one comes. */
#define HOLD_SECONDS 5

void ticker_add(struct ticker *ticker, const struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;
	uint64_t second = (frame->start_ns + frame->duration_ns) / NS_PER_S;
	struct ticker_second *slot = &ticker->seconds[second % TICKER_SECONDS];

	if (slot->second != second)
		*slot = (struct ticker_second){ second };
	slot->hitches[hitch->cause]++;
	if (frame_felt_ns(frame) > ticker->duration_ns ||
	    second >= ticker->shown_second + HOLD_SECONDS) {
		ticker->duration_ns = frame_felt_ns(frame);
		ticker->cause = hitch->cause;
		ticker->shown_second = second;
	}
}

struct ticker_line ticker_line(const struct ticker *ticker, uint64_t now_ns)
{
	struct ticker_line line = { CALM };
	uint64_t hitches = 0;

	for (size_t i = 0; i < TICKER_SECONDS; i++)
		if (ticker->seconds[i].second + TICKER_SECONDS > now_ns / NS_PER_S)
			hitches += ticker->seconds[i].hitches[ticker->cause];
	if (hitches)
		snprintf(line.text, sizeof(line.text),
			 "%.0f ms: %s (%" PRIu64 " in the last minute)\n",
			 (double)ticker->duration_ns / NS_PER_MS, cause_title(ticker->cause),
			 hitches);
	return line;
}

bool is_ticker_line(const char *text)
{
	return !strcmp(text, CALM) || (strchr(text, '\n') == strrchr(text, '\n') &&
				       !fnmatch("[0-9]* ms: * in the last minute)\n", text, 0));
}
